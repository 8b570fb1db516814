import type { Stats } from 'node:fs';

const FINE_CLOCK_TICK_MS = 20;
const COARSE_CLOCK_TICK_MS = 2000;

export type Signed = Pick<Stats, 'size' | 'mtimeMs' | 'ctimeMs' | 'ino'>;

export function signatureOf({ size, mtimeMs, ctimeMs, ino }: Signed): string {
  return `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
}

export function hasCoarseClock({ ctimeMs }: Pick<Signed, 'ctimeMs'>): boolean {
  return ctimeMs % 10 === 0;
}

/** As in git: until this time, a file could be written again under the same signature. */
export function settledAtMs(stats: Pick<Signed, 'ctimeMs'>): number {
  return stats.ctimeMs + (hasCoarseClock(stats) ? COARSE_CLOCK_TICK_MS : FINE_CLOCK_TICK_MS);
}
