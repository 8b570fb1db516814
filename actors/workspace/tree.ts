import { lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, type Dirent, type Stats } from 'node:fs';
import path from 'node:path';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isKnownCache, isWithin } from '../../machines/policy/paths.ts';
import { digestOfList } from '../shared/digest.ts';
import { fromRoot, statOf, toPosix } from '../shared/paths.ts';
import { signatureOf } from '../shared/signature.ts';
import type { FileHashes } from './file-hashes.ts';
import { entriesOf, kindOf, type Reading } from './readings.ts';

export interface TreeEntry extends Reading {
  isFolder: boolean;
  isInstalled: boolean;
}

/** Everything in the workspace that a program could read, by POSIX path from the root. */
export type Tree = Map<string, TreeEntry>;

const EXECUTABLE = 0o100;
const UNDECODED = '\uFFFD';

export function isNestedWorktree(folder: string, entries: Dirent[]): boolean {
  const pointer = entries.find((entry) => entry.name === '.git' && entry.isFile());
  return pointer !== undefined && /\/worktrees\/[^/]+\s*$/.test(readFileSync(path.join(folder, '.git'), 'utf8'));
}

/** A name that is not UTF-8 can be reached only as bytes. */
function statsBelow(folder: Buffer, isWanted: (name: Buffer) => boolean): Stats[] {
  return readdirSync(folder, 'buffer')
    .filter(isWanted)
    .map((name) => Buffer.concat([folder, Buffer.from(path.sep), name]))
    .flatMap((file) => {
      const stats = lstatSync(file);
      return stats.isDirectory() ? [stats, ...statsBelow(file, () => true)] : [stats];
    });
}

/** One reading for all such entries of a folder. */
function readUndecoded(folder: string): Reading {
  const all = statsBelow(Buffer.from(folder), (name) => name.toString().includes(UNDECODED));
  const changedAtMs = all.reduce((latest, { ctimeMs }) => Math.max(latest, ctimeMs), 0);
  return { digest: digestOfList(all.map(signatureOf)), changedAtMs };
}

class TreeWalk {
  readonly tree: Tree = new Map();
  /** The project's own files, which count by content. Installed ones are too many, and count by signature. */
  readonly toHash = new Map<string, { name: string; stats: Stats }>();
  readonly #top: string;
  readonly #followed = new Set<string>();

  constructor(top: string) {
    this.#top = top;
  }

  folder(folder: string, name: string, stats: Stats | undefined, inInstalled: boolean): void {
    const entries = entriesOf(folder) ?? [];
    const has = (wanted: string): boolean => entries.some((entry) => entry.name === wanted);
    const isInstalled = inInstalled || path.basename(folder) === 'node_modules' || has('pyvenv.cfg');
    const isCache = has('CACHEDIR.TAG') && !has('pyvenv.cfg');
    if (folder !== this.#top && (isCache || isNestedWorktree(folder, entries))) return;
    // A runner makes node_modules for its cache alone, so that folder's being there says nothing.
    if (!isInstalled) this.#add(name, { digest: 'folder', changedAtMs: stats?.ctimeMs ?? 0 }, false, true);
    if (entries.some((entry) => entry.name.includes(UNDECODED)))
      this.#add(path.posix.join(name, UNDECODED), readUndecoded(folder), isInstalled);
    for (const entry of entries) {
      const entryName = name === '.' ? entry.name : `${name}/${entry.name}`;
      const isReport = entry.name === 'coverage' && !isInstalled && has('package.json');
      if (entry.name === '.git' || isReport || isKnownCache(entryName)) continue;
      this.#entry(`${folder}${path.sep}${entry.name}`, entryName, isInstalled);
    }
  }

  #entry(file: string, name: string, isInstalled: boolean): void {
    const stats = statOf(file, 'keep');
    if (!stats) return;
    const changedAtMs = stats.ctimeMs;
    if (stats.isDirectory()) this.folder(file, name, stats, isInstalled);
    else if (stats.isSymbolicLink()) this.#link(file, name, changedAtMs, isInstalled);
    else if (!stats.isFile()) this.#add(name, { digest: kindOf(stats), changedAtMs: 0 }, isInstalled);
    else if (isInstalled) this.#add(name, { digest: signatureOf(stats), changedAtMs }, true);
    else this.toHash.set(file, { name, stats });
  }

  #link(file: string, name: string, changedAtMs: number, isInstalled: boolean): void {
    this.#add(name, { digest: `link ${readlinkSync(file)}`, changedAtMs }, isInstalled);
    if (!statOf(file)) return;
    const target = realpathSync.native(file);
    const [from, to] = [toPosix(this.#top), toPosix(target)];
    if (isWithin(to, from) || isWithin(from, to) || this.#followed.has(target)) return;
    this.#followed.add(target);
    this.#entry(target, `${name}/.`, isInstalled || path.basename(file) === 'node_modules');
  }

  #add(name: string, reading: Reading, isInstalled: boolean, isFolder = false): void {
    this.tree.set(name, { ...reading, isInstalled, isFolder });
    if (this.tree.size + this.toHash.size > LIMITS.treeEntries) {
      throw new Error(`${this.#top} holds over ${LIMITS.treeEntries} files. Move bulk data out of the repository.`);
    }
  }
}

/** Walks from `top`, which holds the root. Git's ignore list plays no part. */
export async function readTree(root: string, top: string, hashes: FileHashes): Promise<Tree> {
  const walk = new TreeWalk(top);
  walk.folder(top, '.', statOf(top), false);
  const hashed = await hashes.hash(new Map([...walk.toHash].map(([file, { stats }]) => [file, stats])));
  for (const [file, { name, stats }] of walk.toHash) {
    const { digest, changedAtMs } = hashed.get(file) ?? { digest: '', changedAtMs: 0 };
    const mode = stats.mode & EXECUTABLE ? ' x' : '';
    walk.tree.set(name, { digest: digest + mode, changedAtMs, isInstalled: false, isFolder: false });
  }
  if (top === root) return walk.tree;
  return new Map([...walk.tree].map(([name, entry]) => [fromRoot(root, path.join(top, name)), entry]));
}
