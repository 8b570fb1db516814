import { readFileSync, readlinkSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { FileFacts, type Changes, type FileVersions } from '../../machines/contracts/baseline.ts';
import { ABSENT, inputKey } from '../../machines/contracts/inputs.ts';
import type { Settings } from '../shared/actor.ts';
import { digest } from '../shared/digest.ts';
import { listProjectFiles } from '../shared/git.ts';
import { statOf } from '../shared/paths.ts';
import { readRecord, writeRecord } from '../shared/records.ts';
import type { FactsTask } from './baseline-facts.ts';
import { isBlob, listTree, outsideSparseCheckout, readBlobs, type TreeListing } from './baseline-tree.ts';
import type { Pool } from './pool.ts';
import { UNREADABLE } from './readings.ts';
import type { Snapshot } from './snapshot.ts';

declare const POLICY_VERSION: string;

/** Pairs of a blob's id and the digest of a file that was seen to equal it. */
const Equals = z.array(z.string());

/** Compares the work tree with a git tree, by content. The user's index, and what it assumes, play no part. */
export class Baselines {
  readonly #root: string;
  readonly #folder: string;
  readonly #pool: Pool;
  #listed: { tree: string; listing: TreeListing } | undefined;

  constructor({ root, stateFolder }: Settings, pool: Pool) {
    this.#root = root;
    this.#folder = path.join(stateFolder, 'baselines');
    this.#pool = pool;
  }

  /** Null if a file is no longer as the snapshot saw it. */
  async changes(tree: string, snapshot: Snapshot): Promise<Changes | null> {
    const [{ blobs, submodules }, present] = await Promise.all([this.#list(tree), this.#present('')]);
    for (const name of submodules.keys()) present.push(...(await this.#present(`${name}/`)));
    const baselineFiles = [...blobs.keys()];
    const seen = await this.#digests(baselineFiles, snapshot);
    const store = path.join(this.#folder, `equal.${digest(this.#root)}`);
    const known = new Set(readRecord(store, Equals));
    const equal: string[] = [];
    const added = [...new Set(present)].filter((name) => !blobs.has(name) && statOf(this.#absolute(name))?.isFile());
    const changes: Changes = { baselineFiles, added, modified: [], deleted: [] };
    for (const [name, { id, isLink }] of blobs) {
      const pair = `${id} ${seen.get(name)}`;
      const file = this.#absolute(name);
      if (!isLink && known.has(pair)) equal.push(pair);
      else if (isLink && statOf(file, 'keep')?.isSymbolicLink()) {
        if (!isBlob(readlinkSync(file, 'buffer'), id)) changes.modified.push(name);
      } else {
        const bytes = this.#read(name, seen);
        if (bytes === 'moved') return null;
        if (!bytes) changes.deleted.push(name);
        else if (isBlob(bytes, id)) equal.push(pair);
        else changes.modified.push(name);
      }
    }
    if (equal.some((pair) => !known.has(pair))) writeRecord(store, equal);
    const leftOut = changes.deleted.length > 0 ? await outsideSparseCheckout(this.#root) : new Set();
    const isHere = (name: string): boolean => !leftOut.has(name) || seen.get(name) !== ABSENT;
    return { ...changes, baselineFiles: baselineFiles.filter(isHere), deleted: changes.deleted.filter(isHere) };
  }

  /** Null as for `changes`. */
  async versions(tree: string, paths: string[], snapshot: Snapshot): Promise<FileVersions[] | null> {
    const { blobs } = await this.#list(tree);
    const seen = await this.#digests(paths, snapshot);
    const storeOf = (name: string, content: string | undefined): string =>
      path.join(this.#folder, `facts.${digest(`${POLICY_VERSION} ${name} ${content}`)}`);
    const versions: FileVersions[] = [];
    const unread: { file: FileVersions; side: 'before' | 'after'; store: string; bytes?: Buffer }[] = [];
    for (const name of paths) {
      const file: FileVersions = { path: name, before: null, after: null };
      const bytes = this.#read(name, seen);
      if (bytes === 'moved') return null;
      for (const side of ['before', 'after'] as const) {
        const content = side === 'before' ? blobs.get(name)?.id : bytes && seen.get(name);
        const store = storeOf(name, content);
        file[side] = (content && readRecord(store, FileFacts)) || null;
        if (content && !file[side]) unread.push({ file, side, store, bytes: side === 'after' ? bytes : undefined });
      }
      versions.push(file);
    }
    const old = await this.#contents(
      tree,
      unread.flatMap(({ file, bytes }) => (bytes ? [] : file.path)),
    );
    const tasks = unread.map(({ file, bytes }): FactsTask => ({
      path: file.path,
      text: String(bytes ?? old.get(file.path)),
    }));
    const facts = await this.#pool.map('factsOf', tasks);
    for (const [index, { file, side, store }] of unread.entries())
      writeRecord(store, (file[side] = facts[index] ?? null));
    return versions;
  }

  /** What a snapshot of the baseline would give for each file. */
  async digests(tree: string, paths: string[]): Promise<string[]> {
    const contents = await this.#contents(tree, paths);
    return paths.map((name) => contents.get(name)).map((bytes) => (bytes ? digest(bytes) : ABSENT));
  }

  async #contents(tree: string, paths: string[]): Promise<Map<string, Buffer | undefined>> {
    const { blobs } = await this.#list(tree);
    const contents = await readBlobs(paths.flatMap((name) => blobs.get(name) ?? []));
    return new Map(paths.map((name) => [name, contents.get(blobs.get(name)?.id ?? '')]));
  }

  async #list(tree: string): Promise<TreeListing> {
    if (this.#listed?.tree === tree) return this.#listed.listing;
    return (this.#listed = { tree, listing: await listTree(this.#root, tree) }).listing;
  }

  async #present(folder: string): Promise<string[]> {
    return (await listProjectFiles(this.#absolute(folder))).map((name) => folder + name);
  }

  async #digests(paths: string[], snapshot: Snapshot): Promise<Map<string, string | undefined>> {
    const readings = await snapshot.observe(paths.map((name) => inputKey('file', name)));
    return new Map(paths.map((name, index) => [name, readings[index]?.digest]));
  }

  /** The bytes that the snapshot saw, which are the ones that were proven. */
  #read(name: string, seen: Map<string, string | undefined>): Buffer | undefined | 'moved' {
    const file = this.#absolute(name);
    if (seen.get(name) === ABSENT) return undefined;
    const stats = statOf(file);
    if (!stats?.isFile()) return statOf(file, 'keep') ? undefined : 'moved';
    if (seen.get(name) === UNREADABLE) return Buffer.alloc(0);
    const bytes = readFileSync(file);
    return digest(bytes) === seen.get(name) ? bytes : 'moved';
  }

  #absolute(name: string): string {
    return path.join(this.#root, name);
  }
}
