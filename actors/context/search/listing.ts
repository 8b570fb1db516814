import { realpathSync, type Stats } from 'node:fs';
import path from 'node:path';
import { baseName, folderOf } from '../../../machines/policy/paths.ts';
import { Catalog } from '../../../machines/policy/search/catalog.ts';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import { isSecretFile } from '../../../machines/policy/secret-files.ts';
import type { Settings } from '../../shared/actor.ts';
import { memoize } from '../../shared/memoize.ts';
import { fromRoot, statOf } from '../../shared/paths.ts';
import { signatureOf, type Signed } from '../../shared/signature.ts';
import { listNames } from './list-names.ts';
import { isSame, Witnesses } from './witnesses.ts';

export interface Entry extends Signed {
  path: string;
  signature: string;
  isLink: boolean;
}

/** The same object for as long as nothing changes; the same catalog for as long as no name does. */
export interface Listing {
  root: string;
  catalog: Catalog;
  /** In the catalog's order. */
  entries: Entry[];
}

interface Roll {
  /** Sorted, each with its absolute path and what was last seen there. */
  files: { path: string; absolute: string; seen: Entry | undefined }[];
  witnesses: Witnesses | undefined;
}

function entryOf(path: string, stats: Stats): Entry {
  const { size, mtimeMs, ctimeMs, ino } = stats;
  return { size, mtimeMs, ctimeMs, ino, path, signature: signatureOf(stats), isLink: stats.isSymbolicLink() };
}

/** Lists the repository again and again, asking git only when a folder or an ignore rule has changed. */
export class Lister {
  readonly #settings: Settings;
  #roll: Roll | undefined;
  #last: Listing | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  async list(signal: AbortSignal): Promise<Listing> {
    signal.throwIfAborted();
    const roll = this.#roll?.witnesses?.hold() ? this.#roll : await this.#takeRoll(signal);
    this.#roll = roll;
    const entries = this.#withoutStrayLinks(this.#entriesOf(roll));
    const last = this.#last;
    const matches = (isEqual: (entry: Entry, index: number) => boolean): boolean =>
      last?.entries.length === entries.length && entries.every(isEqual);
    if (last && matches((entry, index) => entry === last.entries[index])) return last;
    const hasSameNames = last && matches((entry, index) => entry.path === last.entries[index]?.path);
    const catalog = hasSameNames ? last.catalog : new Catalog(entries.map((entry) => entry.path));
    return (this.#last = { root: this.#settings.root, catalog, entries });
  }

  async #takeRoll(signal: AbortSignal): Promise<Roll> {
    const { root, gitTop } = this.#settings;
    const witnesses = new Witnesses();
    const names = await listNames(root, gitTop !== undefined, signal);
    // Git still lists the tracked files of a folder that a link has replaced.
    const isReal: (folder: string) => boolean = memoize(
      (folder) =>
        (folder === '.' || isReal(folderOf(folder))) && witnesses.add(path.join(root, folder))?.isDirectory() === true,
    );
    const known = new Map(this.#roll?.files.map((file) => [file.path, file]));
    const files = [...new Set(names.files)]
      .filter((name) => isReal(folderOf(name)) && (known.has(name) || !isSecretFile(name)))
      .sort()
      .map((name) => known.get(name) ?? { path: name, absolute: `${root}${path.sep}${name}`, seen: undefined });
    const rules = files.filter((file) => baseName(file.path) === '.gitignore').map((file) => file.absolute);
    for (const file of [root, ...rules, ...(names.witnesses ?? [])]) witnesses.add(file);
    return { files, witnesses: names.witnesses && witnesses };
  }

  #entriesOf({ files }: Roll): Entry[] {
    const entries: Entry[] = [];
    for (const file of files) {
      const stats = statOf(file.absolute, 'keep');
      if (!isSame(file.seen, stats)) {
        file.seen = stats?.isFile() || stats?.isSymbolicLink() ? entryOf(file.path, stats) : undefined;
      }
      if (file.seen) entries.push(file.seen);
    }
    return entries;
  }

  /** A link stays only if it leads to a file that is listed itself. */
  #withoutStrayLinks(entries: Entry[]): Entry[] {
    if (!entries.some(({ isLink }) => isLink)) return entries;
    const { root } = this.#settings;
    const paths = new Set(entries.map((entry) => entry.path));
    return entries.filter((entry) => {
      if (!entry.isLink) return true;
      const link = path.join(root, entry.path);
      return statOf(link) && paths.has(fromRoot(root, realpathSync.native(link)));
    });
  }
}

/** Whether its words are searched. A link's are, under its target's name. */
export function hasWords({ catalog, entries }: Listing, file: number): boolean {
  const entry = entries[file];
  return (
    entry !== undefined && !entry.isLink && entry.size <= SEARCH_LIMITS.fileBytes && catalog.kindOf(file) !== 'asset'
  );
}

/** What reading it costs, in bytes. */
export function costOf({ entries }: Listing, file: number): number {
  return (entries[file]?.size ?? 0) + SEARCH_LIMITS.openBytes;
}
