import { chmod, lstat, mkdir, readdir, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { digestFile } from '../../actors/shared/digest.ts';
import { git } from '../../actors/shared/git.ts';
import { settledAtMs, signatureOf } from '../../actors/shared/signature.ts';
import type { TreeEntry } from '../../machines/contracts/team.ts';
import { folderOf } from '../../machines/policy/paths.ts';

type FileEntry = Extract<TreeEntry, { kind: 'file' }>;

/** Gives each file's content in turn. */
export type Download = (files: FileEntry[]) => AsyncIterable<[FileEntry, Buffer]>;

function foldersOf(tree: TreeEntry[]): Set<string> {
  const folders = new Set<string>();
  for (const entry of tree) {
    for (let folder = folderOf(entry.path); folder !== '.' && !folders.has(folder); folder = folderOf(folder))
      folders.add(folder);
  }
  return folders;
}

const remove = (file: string): Promise<void> => rm(file, { recursive: true, force: true });
const look = (file: string): Promise<Awaited<ReturnType<typeof lstat>> | undefined> =>
  lstat(file).catch(() => undefined);

/** A worker's own copy of a work tree. No link is ever followed in it, so nothing is written or removed outside it. */
export class Checkout {
  readonly top: string;
  readonly #hashed = new Map<string, { signature: string; digest: string }>();

  constructor(top: string) {
    this.top = top;
  }

  /** Receipts are kept in git's folder, and no repository around the worker's folder must be taken for the project's. */
  async open(): Promise<void> {
    if (await look(path.join(this.top, '.git', 'HEAD'))) return;
    await mkdir(this.top, { recursive: true });
    await git(this.top, ['init', '--quiet', '--template=']);
  }

  /** The outermost paths that are no part of the tree. */
  async strays(tree: TreeEntry[]): Promise<string[]> {
    const [files, folders] = [new Set(tree.map((entry) => entry.path)), foldersOf(tree)];
    const strays: string[] = [];
    const open = new Set(['.']);
    for (const folder of open) {
      for (const entry of await readdir(path.join(this.top, folder), { withFileTypes: true })) {
        const name = path.posix.join(folder, entry.name);
        if (entry.isDirectory() && folders.has(name)) open.add(name);
        else if (!files.has(name) && name !== '.git') strays.push(name);
      }
    }
    return strays;
  }

  async removeStrays(tree: TreeEntry[], kept: string[]): Promise<void> {
    for (const stray of await this.strays(tree)) if (!kept.includes(stray)) await remove(path.join(this.top, stray));
  }

  /** Makes each entry what the tree says. What already is so is left alone, with its times. */
  async write(tree: TreeEntry[], download: Download): Promise<void> {
    // Outermost first. A link that stands where a folder should is removed before anything goes below it.
    const folders = [...foldersOf(tree)].sort((a, b) => a.length - b.length);
    // Some file systems take these for one name.
    const folded = (name: string): string =>
      name
        .normalize('NFKD')
        .toUpperCase()
        .replaceAll(/\p{Cf}|[. ]+(?=\/|$)/gu, '');
    const taken = new Set(folders.map(folded));
    const clash = tree.find((entry) => entry.kind === 'link' && taken.has(folded(entry.path)));
    if (clash) throw new Error(`${clash.path} is both a link and a folder`);
    for (const folder of folders.map((name) => path.join(this.top, name))) {
      if ((await look(folder))?.isDirectory()) continue;
      await remove(folder);
      await mkdir(folder);
    }
    const outdated: FileEntry[] = [];
    for (const entry of tree) {
      const file = path.join(this.top, entry.path);
      if (entry.kind === 'file') {
        if (!(await this.#isCurrent(file, entry))) outdated.push(entry);
      } else if ((await readlink(file).catch(() => undefined)) !== entry.target) {
        await remove(file);
        await symlink(entry.target, file);
      }
    }
    for await (const [entry, content] of download(outdated)) {
      const file = path.join(this.top, entry.path);
      await remove(file);
      await writeFile(file, content, { flag: 'wx' });
      await chmod(file, entry.mode);
    }
  }

  async #isCurrent(file: string, { digest, mode }: FileEntry): Promise<boolean> {
    const stats = await lstat(file).catch(() => undefined);
    if (!stats?.isFile() || (stats.mode & 0o777) !== mode) return false;
    const signature = signatureOf(stats);
    const known = this.#hashed.get(file);
    if (known?.signature === signature) return known.digest === digest;
    const isSettled = settledAtMs(stats) <= Date.now();
    const found = digestFile(file);
    if (isSettled) this.#hashed.set(file, { signature, digest: found });
    return found === digest;
  }
}
