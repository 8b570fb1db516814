import { randomUUID } from 'node:crypto';
import type { Stats } from 'node:fs';
import path from 'node:path';
import { glob } from 'tinyglobby';
import type { Overwritten, Pin, PinnedFile } from '../../machines/contracts/pin.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isKnownCache, isWithin } from '../../machines/policy/paths.ts';
import { isSecretFile } from '../../machines/policy/secret-files.ts';
import type { Settings } from '../shared/actor.ts';
import { git, splitNul } from '../shared/git.ts';
import { fromRoot, statOf, toPosix } from '../shared/paths.ts';
import { treeOfHead } from '../shared/head-tree.ts';
import { settledAtMs, signatureOf } from '../shared/signature.ts';
import { sharedLook } from '../shared/shared-work.ts';
import { PinCopies, takeOrphans } from './pin-copies.ts';
import { treeOfPin } from './pin-tree.ts';
import { assumedIn, uncommittedIn, type Uncommitted } from '../shared/uncommitted.ts';

const EXECUTABLE = 0o100;

type Found = Uncommitted & { stats: Stats | undefined };

function pinned({ path: name, isInSubmodule, stats }: Found, atMs: number): PinnedFile {
  const kind = stats?.isSymbolicLink()
    ? 'link'
    : !stats?.isFile()
      ? 'absent'
      : stats.mode & EXECUTABLE
        ? 'executable'
        : 'file';
  const isRacy = stats !== undefined && atMs < settledAtMs(stats);
  return { path: name, kind, signature: stats ? signatureOf(stats) : '', isRacy, isInSubmodule };
}

function hasStagedVersion({ status, isInSubmodule }: Found): boolean {
  return /^[MAT][MDT]$/.test(status) && !isInSubmodule;
}

/** How many of the first files fit. */
function fitting(files: Pick<Found, 'stats'>[], most: { bytes: number; files: number }): number {
  let bytesLeft = most.bytes;
  const first = files.findIndex(({ stats }, index) => (bytesLeft -= stats?.size ?? 0) < 0 || index === most.files);
  return first < 0 ? files.length : first;
}

/** Keeps the work tree as a run found it, without touching the user's index, stash or refs. */
export class Pins {
  readonly #settings: Settings;
  readonly #top: string;
  /** By folder: the copying that goes on beside the first turn. */
  readonly #saving = new Map<string, Promise<void>>();
  readonly #status = sharedLook((signal) => Promise.all([treeOfHead(this.#top), uncommittedIn(this.#top, signal)]));

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#top = settings.gitTop ?? settings.root;
  }

  /** Only what an agent could destroy is copied: edits first, then new files, the smallest first. */
  async take(
    { name, isCopied, like }: { name: string; isCopied: boolean; like?: Pin | undefined },
    signal: AbortSignal,
  ): Promise<{ pin: Pin; uncommitted: string[]; orphans: string[] }> {
    const top = this.#top;
    const folder = path.join(this.#settings.stateFolder, 'uncommitted', name);
    if (!this.#settings.gitTop)
      return { pin: { folder, head: null, files: [], staged: [], atMs: Date.now() }, uncommitted: [], orphans: [] };
    const [[head, uncommitted], assumed, orphans] = await Promise.all([
      this.#status(signal),
      isCopied ? assumedIn(top, signal) : [],
      isCopied ? takeOrphans(path.dirname(folder)) : [],
    ]);
    const rankOf = ({ status, stats }: Found): number =>
      status === '??' || (stats?.size ?? 0) > LIMITS.pinnedAtOnce.bytes ? 1 : 0;
    const found = [...new Map([...assumed, ...uncommitted].map((file) => [file.path, file])).values()]
      .map((file): Found => ({ ...file, stats: statOf(path.join(top, file.path), 'keep') }))
      .sort((a, b) => rankOf(a) - rankOf(b) || (a.stats?.size ?? 0) - (b.stats?.size ?? 0));
    const atMs = Date.now();
    const pin: Pin = { folder, head, files: found.map((file) => pinned(file, atMs)), staged: [], atMs };
    const news = { uncommitted: this.#fromRoot(uncommitted.map((file) => file.path)), orphans };
    if (like && !found.some(hasStagedVersion) && this.#standsFor(like, pin)) return { pin: like, ...news };
    if (isCopied && found.length > 0) pin.staged = await this.#copy(pin, found, signal);
    return { pin, ...news };
  }

  async tree(pin: Pin): Promise<string | null> {
    await this.#saving.get(pin.folder);
    return await treeOfPin(this.#top, pin, this.#copiesOf(pin));
  }

  async freeze(signal: AbortSignal): Promise<string | null> {
    const { pin } = await this.take({ name: randomUUID(), isCopied: false }, signal);
    const copies = this.#copiesOf(pin);
    const present = pin.files.filter(({ kind }) => kind !== 'absent');
    const sized = present.map((file) => ({ stats: statOf(path.join(this.#top, file.path), 'keep') }));
    using _copies = { [Symbol.dispose]: () => copies.prune([], new Set(), false) };
    await copies.save(present.slice(0, fitting(sized, LIMITS.frozen)).filter((file) => !isSecretFile(file.path)));
    return await treeOfPin(this.#top, pin, copies);
  }

  /** `changed` are the paths under the root that differ from the pin, whatever has been committed since. */
  async changes(pin: Pin, signal?: AbortSignal): Promise<{ changed: string[]; overwritten: Overwritten }> {
    const copies = this.#copiesOf(pin);
    const [suspects, entries] = await Promise.all([
      this.#suspects(pin, signal),
      pin.staged.length > 0 ? this.#entries(signal) : [],
    ]);
    // A copy that is still being written must not be compared.
    if (pin.files.some((file) => copies.differs(file))) await this.#saving.get(pin.folder);
    const moved = pin.files.filter((file) => copies.differs(file));
    const isPinned = new Set(pin.files.map((file) => file.path));
    const names = (files: PinnedFile[]): string[] => files.map((file) => file.path).sort();
    const kept = moved.filter((file) => copies.has(file));
    const [isSuspect, isStaged] = [new Set(suspects), new Set(entries)];
    return {
      changed: this.#fromRoot([...[...isSuspect].filter((name) => !isPinned.has(name)), ...names(moved)]).sort(),
      overwritten: {
        folder: pin.folder,
        discarded: names(kept.filter((file) => !isSuspect.has(file.path))),
        edited: names(kept.filter((file) => isSuspect.has(file.path))),
        unstaged: pin.staged.filter((entry) => !isStaged.has(entry)).map(nameOfEntry),
        lost: names(moved.filter((file) => file.kind !== 'absent' && !copies.has(file))),
      },
    };
  }

  async release(pin: Pin): Promise<Overwritten> {
    await this.#saving.get(pin.folder);
    this.#saving.delete(pin.folder);
    const { overwritten } = await this.changes(pin);
    this.#copiesOf(pin).prune(
      pin.files,
      new Set([...overwritten.discarded, ...overwritten.edited]),
      overwritten.unstaged.length > 0,
    );
    return overwritten;
  }

  /** Whether the earlier pin has a copy of just what the new one would copy. */
  #standsFor(earlier: Pin, { head, files }: Pin): boolean {
    const copies = this.#copiesOf(earlier);
    const isKept = (file: PinnedFile, index: number): boolean =>
      file.path === files[index]?.path &&
      file.signature === files[index].signature &&
      (file.kind === 'absent' || (copies.has(file) && !copies.differs(file)));
    return (
      earlier.head === head &&
      earlier.staged.length === 0 &&
      earlier.files.length === files.length &&
      earlier.files.every(isKept)
    );
  }

  /** Returns the index's entries that it has copied. */
  async #copy(pin: Pin, found: Found[], signal: AbortSignal): Promise<string[]> {
    const copies = this.#copiesOf(pin);
    const [first, all] = [fitting(found, LIMITS.pinnedAtOnce), fitting(found, LIMITS.pinned)];
    const present = (from: number, to: number): PinnedFile[] =>
      pin.files.slice(from, to).filter(({ kind }) => kind !== 'absent');
    await copies.claim();
    await copies.save(present(0, first));
    this.#saving.set(pin.folder, copies.save(present(first, all)));
    const staged = new Set(found.filter(hasStagedVersion).map((file) => file.path));
    if (staged.size === 0) return [];
    const prefix = `--prefix=${toPosix(pin.folder)}/staged/`;
    await git(this.#top, ['checkout-index', prefix, '-z', '--stdin'], { input: [...staged].join('\0'), signal });
    return (await this.#entries(signal)).filter((entry) => staged.has(nameOfEntry(entry)));
  }

  async #entries(signal: AbortSignal | undefined): Promise<string[]> {
    return splitNul(await git(this.#top, ['ls-files', '-z', '--stage'], { signal }));
  }

  async #suspects({ head, atMs }: Pin, signal: AbortSignal | undefined): Promise<string[]> {
    const cwd = this.#top;
    if (!this.#settings.gitTop) {
      const all = await glob('**', { cwd, dot: true, followSymbolicLinks: false, ignore: ['**/node_modules'], signal });
      const hasMoved = (name: string): boolean => (statOf(path.join(cwd, name))?.ctimeMs ?? 0) >= atMs;
      return all.filter((name) => !name.split('/').some(isKnownCache) && hasMoved(name));
    }
    const [now, uncommitted] = await this.#status(signal);
    const list = head ? ['diff-tree', '-r', '-z', '--name-only', head] : ['ls-tree', '-r', '-z', '--name-only'];
    const committed = now && now !== head ? splitNul(await git(cwd, [...list, now], { signal })) : [];
    return [...committed, ...uncommitted.map((file) => file.path)];
  }

  #copiesOf({ folder }: Pin): PinCopies {
    return new PinCopies(this.#top, folder);
  }

  /** Those of the paths that lie under the root, as seen from it. */
  #fromRoot(paths: string[]): string[] {
    const { root } = this.#settings;
    const files = paths.map((name) => path.join(this.#top, name));
    return files.filter((file) => isWithin(toPosix(file), toPosix(root))).map((file) => fromRoot(root, file));
  }
}

function nameOfEntry(entry: string): string {
  return entry.slice(entry.indexOf('\t') + 1);
}
