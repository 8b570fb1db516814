// Most inputs cannot change without changing the signature of one file, or of a folder above it.
import type { Stats } from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { Strings } from '../../machines/contracts/bulk.ts';
import { splitKey } from '../../machines/contracts/inputs.ts';
import { statOf } from '../shared/paths.ts';
import { hasCoarseClock, settledAtMs } from '../shared/signature.ts';
import { absolute, UNREADABLE, type Reading } from './readings.ts';

/** While these paths keep their signatures, the inputs that they stand for are as they were. */
export const Marks = z.object({
  /** Spelled as in keys. Files come first, the newest before the others, so that an edit is soon met. */
  paths: Strings,
  /** For each path its size, mtime, ctime and inode: doubles, in base 64. */
  signatures: z.string(),
  newestMs: z.number(),
  /** The inputs that no signature stands for. */
  rest: z.object({ keys: Strings, digests: Strings }),
});
export type Marks = z.infer<typeof Marks>;

/** What a snapshot knows of how it came by its readings. */
export interface Provenance {
  openedAtMs: number;
  /** Absolute: the folders in which patterns were matched, and those in whose listing there was a link. */
  searched: ReadonlySet<string>;
  withLinks: ReadonlySet<string>;
}

const FIELDS = 4;
const LEAVES_THE_ROOT = /^(?:\/|[A-Z]:)|(?:^|\/)\.\.?(?:\/|$)|\/$/;

/** `unsure`: it lies behind a link, or on a file system that may not keep the times of folders, as FAT does not. */
type FolderState = 'marked' | 'missing' | 'unsure';

class Marker {
  readonly files = new Map<string, Stats>();
  readonly folders = new Map<string, Stats>();
  readonly #states = new Map<string, FolderState>();
  readonly #root: string;
  readonly #provenance: Provenance;

  constructor(root: string, provenance: Provenance) {
    this.#root = root;
    this.#provenance = provenance;
  }

  /** Whether the marks now stand for this input. */
  mark(key: string, { digest, changedAtMs }: Reading): boolean {
    const [kind, subject] = splitKey(key);
    if (digest === UNREADABLE) return false;
    const { searched, withLinks } = this.#provenance;
    const isInside = (): boolean => !LEAVES_THE_ROOT.test(subject) && this.#holds(path.posix.dirname(subject));
    switch (kind) {
      case 'path':
        // Only a link's digest has a second word.
        return !digest.includes(' ') && isInside();
      case 'stem':
        return isInside() && !withLinks.has(path.dirname(absolute(this.#root, subject)));
      case 'dir':
        return (subject === '.' || !LEAVES_THE_ROOT.test(subject)) && this.#holds(subject);
      case 'glob':
        return !subject.includes('"containing":') && [...searched].every((folder) => this.#holdsSearched(folder));
      case 'file':
      case 'stat':
      case 'manifest':
      case 'dotenv':
      case 'stamp':
        return (isInside() && this.#markEntry(subject)) || (kind === 'file' && this.#markTarget(subject, changedAtMs));
      case 'tree':
      case 'place':
      case 'env':
      case 'summary':
        return false;
    }
  }

  /** That there is none, its folder tells. */
  #markEntry(subject: string): boolean {
    const stats = this.files.get(subject) ?? statOf(absolute(this.#root, subject), 'keep');
    if (stats?.isFile()) this.files.set(subject, stats);
    return stats?.isFile() ?? true;
  }

  /** No folder tells whether this is still the file that was read, so its time has to. */
  #markTarget(subject: string, changedAtMs: number): boolean {
    const stats = statOf(absolute(this.#root, subject));
    if (!stats?.isFile() || stats.ctimeMs !== changedAtMs) return false;
    this.files.set(subject, stats);
    return true;
  }

  #holdsSearched(folder: string): boolean {
    const subject = path.relative(this.#root, folder).replaceAll(path.sep, '/');
    return !this.#provenance.withLinks.has(folder) && !LEAVES_THE_ROOT.test(subject) && this.#holds(subject || '.');
  }

  /** Marks the folder and all above it, up to the root. */
  #holds(folder: string): boolean {
    return this.#stateOf(folder) !== 'unsure';
  }

  #stateOf(folder: string): FolderState {
    let state = this.#states.get(folder);
    if (state) return state;
    state = folder === '.' ? 'marked' : this.#stateOf(path.posix.dirname(folder));
    const stats = state === 'marked' ? statOf(absolute(this.#root, folder), 'keep') : undefined;
    if (stats && (stats.isSymbolicLink() || hasCoarseClock(stats))) state = 'unsure';
    else if (stats?.isDirectory()) this.folders.set(folder, stats);
    else if (state === 'marked') state = folder === '.' ? 'unsure' : 'missing';
    this.#states.set(folder, state);
    return state;
  }
}

/** Undefined where something has changed so lately that the readings may be older than the signatures. */
export function marksFor(root: string, keys: string[], readings: Reading[], provenance: Provenance): Marks | undefined {
  const marker = new Marker(root, provenance);
  const rest: Marks['rest'] = { keys: [], digests: [] };
  for (const [index, reading] of readings.entries()) {
    const key = keys[index] ?? '';
    if (marker.mark(key, reading)) continue;
    rest.keys.push(key);
    rest.digests.push(reading.digest);
  }
  const marked = [...[...marker.files].sort(([, a], [, b]) => b.ctimeMs - a.ctimeMs), ...marker.folders];
  const numbers = new Float64Array(marked.length * FIELDS);
  let newestMs = 0;
  for (const [index, [, stats]] of marked.entries()) {
    if (settledAtMs(stats) > provenance.openedAtMs) return undefined;
    numbers.set([stats.size, stats.mtimeMs, stats.ctimeMs, stats.ino], index * FIELDS);
    newestMs = Math.max(newestMs, stats.ctimeMs);
  }
  const signatures = Buffer.from(numbers.buffer).toString('base64');
  return { paths: marked.map(([subject]) => subject), signatures, newestMs, rest };
}

/** The first path that has lost its signature, if any has. */
export function firstMoved(root: string, { paths, signatures }: Marks): string | undefined {
  const numbers = new Float64Array(paths.length * FIELDS);
  Buffer.from(numbers.buffer).write(signatures, 'base64');
  return paths.find((subject, index) => {
    const stats = statOf(absolute(root, subject));
    const at = index * FIELDS;
    return (
      stats === undefined ||
      stats.size !== numbers[at] ||
      stats.mtimeMs !== numbers[at + 1] ||
      stats.ctimeMs !== numbers[at + 2] ||
      stats.ino !== numbers[at + 3]
    );
  });
}
