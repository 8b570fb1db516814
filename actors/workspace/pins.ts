import { constants, copyFileSync, mkdirSync, readlinkSync, rmSync, writeFileSync, type Stats } from 'node:fs';
import path from 'node:path';
import { glob } from 'tinyglobby';
import type { Pin, PinnedFile } from '../../machines/contracts/pin.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isKnownCache, isWithin } from '../../machines/policy/paths.ts';
import { isSecretFile } from '../../machines/policy/secret-files.ts';
import type { Settings } from '../shared/actor.ts';
import { digest, digestFile } from '../shared/digest.ts';
import { git, splitNul } from '../shared/git.ts';
import { fromRoot, statOf, toPosix } from '../shared/paths.ts';
import { treeOfHead } from './baseline-head.ts';
import { uncommittedIn } from './uncommitted.ts';

const EXECUTABLE = 0o100;
const MODES = { file: '100644', executable: '100755', link: '120000' };

/** Keeps the work tree as a run found it, without touching the user's index, stash or refs. */
export class Pins {
  readonly #settings: Settings;
  readonly #top: string;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#top = settings.gitTop ?? settings.root;
  }

  /** Only what an agent could destroy is copied now. The rest of the baseline waits for `tree`. */
  async take(name: string, isCopied: boolean, signal: AbortSignal): Promise<Pin> {
    const pin: Pin = {
      folder: path.join(this.#settings.stateFolder, 'uncommitted', name),
      head: null,
      files: [],
      atMs: 0,
    };
    if (!this.#settings.gitTop) return { ...pin, atMs: Date.now() };
    const [head, uncommitted] = await Promise.all([treeOfHead(this.#top), uncommittedIn(this.#top, signal)]);
    const smallestFirst = uncommitted
      .map((file) => ({ ...file, stats: statOf(path.join(this.#top, file.path), 'keep') }))
      .sort((a, b) => (a.stats?.size ?? 0) - (b.stats?.size ?? 0));
    let bytesLeft = isCopied ? LIMITS.pinnedBytes : -1;
    let filesLeft: number = LIMITS.pinnedFiles;
    const files = smallestFirst.map(({ stats, ...file }): PinnedFile => {
      if (!stats?.isFile() && !stats?.isSymbolicLink()) return { ...file, state: 'absent' };
      const fits = (bytesLeft -= stats.size) >= 0 && --filesLeft >= 0;
      return {
        ...file,
        state: fits && !isSecretFile(file.path) ? this.#copy(file.path, stats, pin.folder) : 'unsaved',
      };
    });
    return { ...pin, head, files, atMs: Date.now() };
  }

  /** The id of a git tree that holds the pin. Null where there is nothing to compare with. */
  async tree({ folder, head, files }: Pin): Promise<string | null> {
    const own = files.filter(({ state, isInSubmodule }) => state !== 'unsaved' && !isInSubmodule);
    if (own.length === 0) return head;
    const present = own.flatMap(({ path: name, state }) =>
      state === 'absent' || state === 'unsaved' ? [] : [{ name, mode: MODES[state] }],
    );
    const quoted = (file: string): string =>
      `"${toPosix(file).replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`;
    const input = present.map(({ name }) => quoted(path.join(folder, name))).join('');
    const ids = (await git(this.#top, ['hash-object', '-w', '--no-filters', '--stdin-paths'], { input })).split('\n');
    const none = '0'.repeat((head ?? ids[0] ?? '').length);
    const entries = [
      ...own.map((file) => `0 ${none}\t${file.path}\0`),
      ...present.map(({ name, mode }, index) => `${mode} ${ids[index]}\t${name}\0`),
    ];
    const index = `${folder}.index`;
    mkdirSync(path.dirname(index), { recursive: true });
    using _index = { [Symbol.dispose]: () => rmSync(index, { force: true }) };
    const config = ['splitIndex', 'sparseCheckout', 'fsmonitor'].flatMap((key) => ['-c', `core.${key}=false`]);
    const withIndex = (args: string[], lines?: string): Promise<string> =>
      git(this.#top, [...config, ...args], { env: { GIT_INDEX_FILE: index }, input: lines });
    await withIndex(['read-tree', head ?? '--empty']);
    await withIndex(['update-index', '-z', '--index-info'], entries.join(''));
    return (await withIndex(['write-tree'])).trim();
  }

  /** The paths under the root that differ from the pin, whatever has been committed since. */
  async changes(pin: Pin, signal: AbortSignal): Promise<string[]> {
    const pinned = new Map(pin.files.map((file) => [file.path, file]));
    const suspects = new Set([...pinned.keys(), ...(await this.#suspects(pin, signal))]);
    const changed = [...suspects].filter((name) => this.#differs(pin, pinned.get(name)));
    return this.fromRoot(changed).sort();
  }

  /** Drops the copies of files that are still as they were. Of the others, `kept` have a copy, which stays. */
  release(pin: Pin): { kept: string[]; unsaved: string[] } {
    const copied = pin.files.filter(({ state }) => state !== 'absent' && state !== 'unsaved');
    const kept = new Set(copied.filter((file) => this.#differs(pin, file)));
    if (kept.size === 0) rmSync(pin.folder, { recursive: true, force: true });
    else for (const file of copied) if (!kept.has(file)) rmSync(path.join(pin.folder, file.path), { force: true });
    const unsaved = pin.files.filter((file) => file.state === 'unsaved' && this.#differs(pin, file));
    return { kept: [...kept].map((file) => file.path).sort(), unsaved: unsaved.map((file) => file.path).sort() };
  }

  /** Those of the paths that lie under the root, as seen from it. */
  fromRoot(paths: string[]): string[] {
    const { root } = this.#settings;
    const files = paths.map((name) => path.join(this.#top, name));
    return files.filter((file) => isWithin(toPosix(file), toPosix(root))).map((file) => fromRoot(root, file));
  }

  async #suspects({ head, atMs }: Pin, signal: AbortSignal): Promise<string[]> {
    const cwd = this.#top;
    if (!this.#settings.gitTop) {
      const all = await glob('**', { cwd, dot: true, followSymbolicLinks: false, ignore: ['**/node_modules'], signal });
      const hasMoved = (name: string): boolean => (statOf(path.join(cwd, name))?.ctimeMs ?? 0) >= atMs;
      return all.filter((name) => !name.split('/').some(isKnownCache) && hasMoved(name));
    }
    const [now, uncommitted] = await Promise.all([treeOfHead(cwd), uncommittedIn(cwd, signal)]);
    const list = head ? ['diff-tree', '-r', '-z', '--name-only', head] : ['ls-tree', '-r', '-z', '--name-only'];
    const committed = now && now !== head ? splitNul(await git(cwd, [...list, now], { signal })) : [];
    return [...committed, ...uncommitted.map((file) => file.path)];
  }

  #differs({ folder, atMs }: Pin, pinned: PinnedFile | undefined): boolean {
    if (!pinned) return true;
    const file = path.join(this.#top, pinned.path);
    const stats = statOf(file, 'keep');
    if (pinned.state === 'absent') return stats !== undefined && !stats.isDirectory();
    if (pinned.state === 'unsaved') return (stats?.ctimeMs ?? Infinity) >= atMs;
    try {
      const now = stats?.isSymbolicLink() ? digest(readlinkSync(file)) : stats?.isFile() && digestFile(file);
      return now !== digestFile(path.join(folder, pinned.path));
    } catch {
      return true;
    }
  }

  /** A link is kept as git keeps it: a file that holds its target. */
  #copy(name: string, stats: Stats, folder: string): PinnedFile['state'] {
    const [from, to] = [path.join(this.#top, name), path.join(folder, name)];
    try {
      mkdirSync(path.dirname(to), { recursive: true });
      if (stats.isSymbolicLink()) writeFileSync(to, readlinkSync(from));
      else copyFileSync(from, to, constants.COPYFILE_FICLONE);
    } catch {
      return 'unsaved';
    }
    return stats.isSymbolicLink() ? 'link' : stats.mode & EXECUTABLE ? 'executable' : 'file';
  }
}
