import type { Stats } from 'node:fs';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import { statOf } from '../../shared/paths.ts';
import { settledAtMs, type Signed } from '../../shared/signature.ts';

export function isSame(a: Signed | undefined, b: Signed | undefined): boolean {
  return a?.ctimeMs === b?.ctimeMs && a?.mtimeMs === b?.mtimeMs && a?.size === b?.size && a?.ino === b?.ino;
}

/** The files and folders that an answer of git's came from. Make it before asking; add them after. */
export class Witnesses {
  readonly #askedAtMs = Date.now();
  readonly #seen = new Map<string, Stats | undefined>();
  #areSettled = true;

  add(file: string): Stats | undefined {
    const stats = statOf(file, 'keep');
    this.#seen.set(file, stats);
    // One that changed as git looked, or just before, may hide a later change.
    if (stats && settledAtMs(stats) > this.#askedAtMs) this.#areSettled = false;
    return stats;
  }

  /** Whether git would give the same answer. */
  hold(): boolean {
    if (!this.#areSettled || Date.now() - this.#askedAtMs > SEARCH_LIMITS.listingMs) return false;
    for (const [file, before] of this.#seen) if (!isSame(before, statOf(file, 'keep'))) return false;
    return true;
  }
}
