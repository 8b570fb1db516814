import { readlinkSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { GlobQuery, splitKey } from '../../machines/contracts/inputs.ts';
import { git } from '../shared/git.ts';
import { statOf } from '../shared/paths.ts';

const MOST_LINK_HOPS = 8;

interface Place {
  /** Tells a folder from one that has taken its place. */
  identity: string;
  /** The entries that are inputs, or lead to some. */
  names: Set<string>;
  /** The entries that are inputs with any extension. */
  stems: Set<string>;
  isListed: boolean;
}

/** The folders in which a change to an input shows. An input that is absent shows in the nearest folder above it. */
export class Places {
  readonly folders = new Map<string, Place>();
  /** Whether something depends on the whole workspace. */
  hasTree = false;

  constructor(root: string, keys: string[], files: string[]) {
    for (const file of files) this.#entry(file);
    for (const [kind, subject] of keys.map(splitKey)) {
      if (kind === 'tree') {
        this.hasTree = true;
        this.#listing(path.join(root, 'node_modules'));
      } else if (kind === 'glob') {
        this.#glob(root, GlobQuery.parse(JSON.parse(subject)));
      } else if (kind !== 'place') {
        const file = path.resolve(root, subject);
        if (kind === 'dir' || kind === 'stamp') this.#listing(file);
        if (kind === 'stem') this.#folder(path.dirname(file))?.stems.add(path.basename(file));
        else this.#entry(file);
      }
    }
  }

  names(file: string): boolean {
    const place = this.folders.get(path.dirname(file));
    const { base, name } = path.parse(file);
    return (
      place !== undefined && (place.isListed || place.names.has(base) || place.stems.has(base) || place.stems.has(name))
    );
  }

  /** Whether watches on these folders do for `others` too. */
  covers(others: Places): boolean {
    return [...others.folders].every(([folder, { identity }]) => this.folders.get(folder)?.identity === identity);
  }

  /** Inside the root, the watch on the tree sees every match. */
  #glob(root: string, { cwd }: GlobQuery): void {
    const folder = path.resolve(root, cwd);
    if (path.relative(root, folder).startsWith('..')) this.#listing(folder);
  }

  #listing(folder: string): void {
    const place = this.#folder(folder);
    if (place) place.isListed = true;
  }

  #entry(file: string, hops = 0): void {
    const { dir, base } = path.parse(file);
    const place = base === '' ? undefined : this.#folder(dir);
    if (!place || place.names.has(base)) return;
    place.names.add(base);
    if (hops === MOST_LINK_HOPS || !statOf(file, 'keep')?.isSymbolicLink()) return;
    try {
      this.#entry(path.resolve(realpathSync.native(dir), readlinkSync(file)), hops + 1);
    } catch {
      // It has just gone, which its folder reports.
    }
  }

  /** The folders above are watched too: one of them may be renamed, or be a link that is turned elsewhere. */
  #folder(folder: string): Place | undefined {
    const known = this.folders.get(folder);
    if (known) return known;
    this.#entry(folder);
    const stats = statOf(folder);
    if (!stats?.isDirectory()) return undefined;
    const place: Place = {
      identity: `${stats.ino} ${stats.birthtimeMs}`,
      names: new Set(),
      stems: new Set(),
      isListed: false,
    };
    this.folders.set(folder, place);
    return place;
  }
}

/** The files of git's that a commit, a checkout or a reset changes. */
export async function headFiles(root: string): Promise<string[]> {
  const branch = (await git(root, ['symbolic-ref', '--quiet', 'HEAD'], { alsoAccept: 1 })).trim();
  const names = ['HEAD', 'packed-refs', 'reftable/tables.list', ...(branch ? [branch] : [])];
  const answer = await git(root, ['rev-parse', '--git-common-dir', ...names.flatMap((name) => ['--git-path', name])]);
  const [common = '', ...files] = answer.trimEnd().split('\n');
  return [path.join(common, 'reftable/tables.list'), ...files].map((file) => path.resolve(root, file));
}
