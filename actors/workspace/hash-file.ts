import { statSync } from 'node:fs';
import { digestFile } from '../shared/digest.ts';
import { settledAtMs, signatureOf } from '../shared/signature.ts';
import { UNREADABLE } from './readings.ts';

export interface HashedFile {
  digest: string;
  changedAtMs: number;
  /** Present only where a later write is sure to change it. */
  signature?: string;
}

export function hashFile(file: string): HashedFile {
  const startedAtMs = Date.now();
  try {
    const digest = digestFile(file);
    // Taken after the read, so that a write during it shows.
    const stats = statSync(file);
    const changedAtMs = stats.ctimeMs;
    const isRacy = settledAtMs(stats) > startedAtMs;
    return isRacy ? { digest, changedAtMs } : { digest, changedAtMs, signature: signatureOf(stats) };
  } catch {
    return { digest: UNREADABLE, changedAtMs: 0 };
  }
}
