import { statSync, type Stats } from 'node:fs';
import { digestFile } from '../shared/digest.ts';

export interface HashedFile {
  digest: string;
  changedAtMs: number;
  /** Present only where a later write is sure to change it. */
  signature?: string;
}

const FINE_CLOCK_TICK_MS = 20;
const COARSE_CLOCK_TICK_MS = 2000;

export function signatureOf({ size, mtimeMs, ctimeMs, ino }: Stats): string {
  return `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
}

export function hashFile(file: string): HashedFile {
  const startedAtMs = Date.now();
  try {
    const digest = digestFile(file);
    // Taken after the read, so that a write during it shows.
    const stats = statSync(file);
    const changedAtMs = stats.ctimeMs;
    // As in git: a file written within a tick of the read could be written again under the same time.
    const isRacy = changedAtMs > startedAtMs - (changedAtMs % 10 === 0 ? COARSE_CLOCK_TICK_MS : FINE_CLOCK_TICK_MS);
    return isRacy ? { digest, changedAtMs } : { digest, changedAtMs, signature: signatureOf(stats) };
  } catch {
    return { digest: 'unreadable', changedAtMs: 0 };
  }
}
