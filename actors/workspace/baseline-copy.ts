import { constants, copyFileSync, mkdirSync, readdirSync, realpathSync, symlinkSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { COPIED_AT } from '../../machines/contracts/baseline.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { baseName, folderOf, isKnownCache, isWithin } from '../../machines/policy/paths.ts';
import { git, splitNul } from '../shared/git.ts';
import { fromRoot, statOf, toPosix } from '../shared/paths.ts';
import { listTree } from './baseline-tree.ts';

/** Made from the edited sources, or tied to their place: in the copy these would speak for the wrong tree. */
const NOT_THE_BASELINES = /^(?:dist|build|out|lib|target|coverage|\.next|\.?venv|node_modules)$/;
/** Opening a file costs about as much as copying this many bytes. */
const BYTES_PER_FILE = 32 * 1024;

class Copy {
  readonly #top: string;
  readonly #copy: string;
  #bytesLeft: number = LIMITS.baselineIgnoredBytes;

  constructor(top: string, copy: string) {
    this.#top = top;
    this.#copy = copy;
  }

  /** Each package gets its own link, so that a tool's cache beside them lands in the copy. */
  linkPackages(folder: string): void {
    if (!statOf(path.join(this.#top, folder))?.isDirectory()) return;
    mkdirSync(path.join(this.#copy, folder), { recursive: true });
    for (const entry of readdirSync(path.join(this.#top, folder))) {
      const name = `${folder}/${entry}`;
      if (isKnownCache(name) || entry === '.tmp') continue;
      if (entry.startsWith('@') || entry === '.bin') this.linkPackages(name);
      else this.#link(name);
    }
  }

  /** Copied, not linked, since a test may write to them. */
  copyIgnored(name: string): void {
    const [from, to] = [path.join(this.#top, name), path.join(this.#copy, name)];
    const stats = statOf(from, 'keep');
    if (!stats || this.#bytesLeft <= 0 || isKnownCache(name)) return;
    if (stats.isDirectory() && NOT_THE_BASELINES.test(baseName(name))) return;
    this.#bytesLeft -= BYTES_PER_FILE;
    if (stats.isDirectory() && !statOf(path.join(from, '.git'))) {
      for (const entry of readdirSync(from)) this.copyIgnored(`${name}/${entry}`);
    } else if (stats.isFile() && stats.size <= this.#bytesLeft && !statOf(to, 'keep')) {
      this.#bytesLeft -= stats.size;
      mkdirSync(path.dirname(to), { recursive: true });
      copyFileSync(from, to, constants.COPYFILE_FICLONE);
      utimesSync(to, COPIED_AT, COPIED_AT);
    }
  }

  /** A workspace member is linked to its baseline, not to the edited one. */
  #link(name: string): void {
    const [from, to] = [path.join(this.#top, name), path.join(this.#copy, name)];
    if (!statOf(from) || statOf(to, 'keep')) return;
    const target = realpathSync.native(from);
    const inTree = fromRoot(this.#top, target);
    const isMember = isWithin(toPosix(target), toPosix(this.#top)) && !inTree.split('/').includes('node_modules');
    symlinkSync(
      isMember ? path.join(this.#copy, inTree) : target,
      to,
      statOf(target)?.isDirectory() ? 'junction' : 'file',
    );
  }
}

/** Fills the empty `folder` with `tree` and what its tests need besides. Returns the copy of `top`. */
export async function copyBaseline(top: string, tree: string, folder: string, signal: AbortSignal): Promise<string> {
  // Under the same name, which a test may know.
  const copy = path.join(folder, path.basename(top));
  const options = { env: { GIT_INDEX_FILE: path.join(folder, '.index') }, signal };
  const checkOut = async (name: string, id: string): Promise<void> => {
    await git(path.join(top, name), ['read-tree', id], options);
    const prefix = `--prefix=${toPosix(path.join(copy, name))}/`;
    await git(path.join(top, name), ['checkout-index', '--all', prefix], options);
  };
  const [{ blobs, submodules }, ignored] = await Promise.all([
    listTree(top, tree),
    git(top, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'], { signal }),
  ]);
  for (const [name, commit] of new Map([['.', tree], ...submodules])) await checkOut(name, commit);

  signal.throwIfAborted();
  const files = new Copy(top, copy);
  const packages = [...blobs.keys()].filter((name) => baseName(name) === 'package.json').map(folderOf);
  for (const name of new Set(['.', ...packages])) files.linkPackages(`${name}/node_modules`);
  for (const name of splitNul(ignored)) files.copyIgnored(name.replace(/\/$/, ''));
  return copy;
}
