import { readdirSync, readFileSync, type Dirent, type Stats } from 'node:fs';
import path from 'node:path';
import { GlobQuery, globKey, splitKey, TreeQuery, type InputKind } from '../../machines/contracts/inputs.ts';
import { digest, digestOfList } from '../shared/digest.ts';
import { statOf } from '../shared/paths.ts';
import type { FileHashes } from './file-hashes.ts';
import type { Provenance } from './marks.ts';
import * as readings from './readings.ts';
import type { Reading } from './readings.ts';
import { mayHaveChanged } from './recency.ts';
import type { Holding, Summaries } from './summaries.ts';
import type { Tree } from './tree.ts';

export interface SnapshotSources {
  root: string;
  hashes: FileHashes;
  summaries: Summaries;
  readTree(): Promise<Tree>;
}

function remembered<T>(memory: Map<string, T>, key: string, compute: () => T): T {
  if (!memory.has(key)) memory.set(key, compute());
  return memory.get(key) as T;
}

/** The part of a tree that a query covers. */
export async function narrow(tree: Tree, { include, exclude }: TreeQuery): Promise<Tree> {
  if (!include && !exclude) return tree;
  const { default: picomatch } = await import('picomatch');
  const isIncluded = include ? picomatch(include, { dot: true }) : () => true;
  const isExcluded = picomatch(exclude ?? [], { dot: true });
  return new Map([...tree].filter(([name, entry]) => entry.isInstalled || (isIncluded(name) && !isExcluded(name))));
}

/** One generation's view of the workspace. Each input is looked at once, when it is first asked for. */
export class Snapshot {
  readonly generation: number;
  readonly #sources: SnapshotSources;
  readonly #readings = new Map<string, Reading>();
  readonly #globs = new Map<string, Promise<string[]>>();
  readonly #folders = new Map<string, readings.Folder | undefined>();
  /** The folders that patterns were matched in. */
  readonly #searched = new Set<string>();
  readonly #withLinks = new Set<string>();
  readonly #unseen: Required<Holding>['unseen'][] = [];
  readonly #openedAtMs = Date.now();
  #tree: Promise<Tree> | undefined;

  constructor(generation: number, sources: SnapshotSources) {
    this.generation = generation;
    this.#sources = sources;
  }

  get provenance(): Provenance {
    return { openedAtMs: this.#openedAtMs, searched: this.#searched, withLinks: this.#withLinks };
  }

  async observe(keys: string[]): Promise<Reading[]> {
    const found = new Map<string, Reading>();
    const files = new Map<string, Stats>();
    const fileKeys = new Map<string, string>();
    const folderKeys = new Map<string, string>();
    for (const key of keys) {
      if (this.#readings.has(key)) continue;
      const [kind, subject] = splitKey(key);
      if (kind === 'summary') {
        const holding = await this.#sources.summaries.read(subject, this);
        if (holding?.unseen) this.#unseen.push(holding.unseen);
        found.set(key, holding ?? readings.NOTHING);
        continue;
      }
      if (kind === 'glob' || kind === 'tree') {
        found.set(key, await this.#readQuery(kind, JSON.parse(subject)));
        continue;
      }
      const file = readings.absolute(this.#sources.root, subject);
      const stats = kind === 'file' ? statOf(file) : undefined;
      if (stats?.isFile()) {
        files.set(file, stats);
        fileKeys.set(key, file);
      } else if (kind === 'dir') {
        folderKeys.set(key, file);
      } else {
        found.set(key, this.#read(kind, file));
      }
    }
    const hashed = await this.#sources.hashes.hash(files);
    for (const [key, file] of fileKeys) found.set(key, hashed.get(file) ?? readings.NOTHING);
    // After the files, which have the stored hashes loaded where that is worth it.
    for (const [key, folder] of folderKeys) found.set(key, this.#read('dir', folder));
    this.#alignWithSummaries(found);
    // Two callers may have read the same input at once; both must see the first answer.
    for (const [key, reading] of found) if (!this.#readings.has(key)) this.#readings.set(key, reading);
    return keys.map((key) => this.#readings.get(key) ?? readings.NOTHING);
  }

  /**
   * Whether all that it has read was so at one moment. Inputs are read one after another, so where any of them is
   * newly changed, an earlier one may have changed too, and all are read again.
   */
  async isWhole(): Promise<boolean> {
    const looks = { readings: this.#readings, searched: this.#searched, tree: await this.#tree };
    if (!mayHaveChanged(this.#sources.root, looks, this.#openedAtMs)) return true;
    // Nothing rests on a summary that did not hold, and it may have been made anew since.
    const earlier = [...this.#readings].filter(([key, was]) => was !== readings.NOTHING || !key.startsWith('summary:'));
    const now = await new Snapshot(this.generation, this.#sources).observe(earlier.map(([key]) => key));
    return earlier.every(([, { digest: was }], index) => now[index]?.digest === was);
  }

  glob(query: GlobQuery): Promise<string[]> {
    return remembered(this.#globs, globKey(query), async () => {
      const { globSync } = await import('tinyglobby');
      const { include, exclude: ignore, dot, folders, containing } = query;
      const cwd = readings.absolute(this.#sources.root, query.cwd);
      const list = (folder: string, options: { withFileTypes: true }): Dirent[] => {
        this.#searched.add(folder);
        const entries = readdirSync(folder, options);
        if (entries.some((entry) => entry.isSymbolicLink())) this.#withLinks.add(folder);
        return entries;
      };
      const fs = { readdirSync: list as typeof readdirSync };
      return globSync(include, { cwd, fs, ignore, dot, onlyFiles: !folders, expandDirectories: false })
        .filter((file) => containing === undefined || readFileSync(path.resolve(cwd, file)).includes(containing))
        .sort();
    });
  }

  tree(): Promise<Tree> {
    return (this.#tree ??= this.#sources.readTree());
  }

  /** A summary that held was the first look at each of its inputs, and that look stands for the generation. */
  #alignWithSummaries(found: Map<string, Reading>): void {
    const looks = { readings: found, searched: this.#searched, tree: undefined };
    if (this.#unseen.length === 0 || !mayHaveChanged(this.#sources.root, looks, this.#openedAtMs)) return;
    for (const unseen of this.#unseen) {
      const listed = unseen();
      for (const [key, { digest: now }] of found) {
        const was = listed.get(key) ?? now;
        if (was !== now) found.set(key, { digest: was, changedAtMs: Date.now() });
      }
    }
  }

  async #readQuery(kind: 'glob' | 'tree', query: unknown): Promise<Reading> {
    const lines =
      kind === 'glob'
        ? await this.glob(GlobQuery.parse(query))
        : Array.from(await narrow(await this.tree(), TreeQuery.parse(query)), ([name, is]) => `${name} ${is.digest}`);
    return { digest: digestOfList(lines), changedAtMs: 0 };
  }

  #read(kind: Exclude<InputKind, 'glob' | 'tree' | 'summary'>, file: string): Reading {
    const { root } = this.#sources;
    try {
      switch (kind) {
        case 'file':
        case 'path':
          return readings.readPath(file);
        case 'stat':
          return readings.readStat(file);
        case 'stamp':
          return readings.readStamp(root, file);
        case 'dir':
          return this.#sources.hashes.list(file);
        case 'manifest':
          return readings.readManifest(file);
        case 'dotenv':
          return readings.readDotenv(file);
        case 'stem': {
          const folder = path.dirname(file);
          const listing = remembered(this.#folders, folder, () => readings.readFolder(root, folder));
          if (listing?.hasLinks) this.#withLinks.add(folder);
          return readings.readStem(file, listing);
        }
        case 'place':
          return { digest: digest(path.dirname(root)), changedAtMs: 0 };
        case 'env':
          throw new Error('The environment belongs to a gate, not to the workspace.');
      }
    } catch (error) {
      if (kind === 'env') throw error;
      // It changed between two system calls, or may not be read.
      return { digest: readings.UNREADABLE, changedAtMs: statOf(file, 'keep')?.ctimeMs ?? Date.now() };
    }
  }
}
