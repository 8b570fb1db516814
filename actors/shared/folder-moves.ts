import type { Stats } from 'node:fs';
import path from 'node:path';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isKnownCache } from '../../machines/policy/paths.ts';
import { memoize } from './memoize.ts';
import { entriesIn, statOf, toPosix } from './paths.ts';

function subfoldersOf(folder: string): string[] {
  return entriesIn(folder)
    .filter((entry) => entry.isDirectory())
    .filter(({ name }) => name !== '.git' && name !== 'node_modules' && !isKnownCache(name))
    .map(({ name }) => `${folder}/${name}`);
}

/** A file keeps its own times when a folder above it is renamed into place, so the folders have to tell. */
export class FolderMoves {
  readonly #known = new Map<string, { ino: number; placedAtMs: number }>();

  /** Notes which folder is where, the shallowest first. */
  learn(root: string): void {
    const queue = [toPosix(root)];
    for (const folder of queue) {
      this.#known.set(folder, { ino: statOf(folder)?.ino ?? 0, placedAtMs: 0 });
      if (queue.length < LIMITS.learnedFolders) queue.push(...subfoldersOf(folder));
    }
  }

  /** One look at the disk: for a file, when a folder above it was last put in its place. `isOwn` folders do not count. */
  look(isOwn: (folder: string) => boolean = () => false): (file: string) => number {
    const times = new Map<string, number>();
    const above = (file: string): number => {
      const folder = path.posix.dirname(file);
      if (folder === file) return 0;
      const atMs =
        times.get(folder) ?? Math.max(isOwn(folder) ? 0 : this.#placedAtMs(folder, statOf(folder)), above(folder));
      times.set(folder, atMs);
      return atMs;
    };
    return above;
  }

  #placedAtMs(folder: string, stats: Stats | undefined): number {
    if (!stats) return 0;
    const known = this.#known.get(folder);
    if (known && known.ino !== stats.ino) Object.assign(known, { ino: stats.ino, placedAtMs: stats.ctimeMs });
    // A change of its entries moves both times. A rename moves this one alone.
    return stats.ctimeMs > stats.mtimeMs ? stats.ctimeMs : (known?.placedAtMs ?? 0);
  }
}

/** Errs toward yes: a rename moves the ctime of a folder and of the folder that holds it. */
export function mayHaveBeenSwapped(sinceMs: number): (file: string) => boolean {
  const hasMoved = memoize((folder: string) => (statOf(folder)?.ctimeMs ?? 0) >= sinceMs);
  return function isSuspect(file): boolean {
    const folder = path.dirname(file);
    return folder !== file && ((hasMoved(folder) && hasMoved(path.dirname(folder))) || isSuspect(folder));
  };
}
