import { appendFileSync, renameSync, statSync } from 'node:fs';
import path from 'node:path';
import type { Progress } from '../../machines/contracts/observer.ts';
import { LIMITS } from '../../machines/policy/limits.ts';

/** Appends one JSON line. A full journal replaces the one before it, which bounds the two. */
export function appendToJournal(stateFolder: string, progress: Progress): void {
  const journal = path.join(stateFolder, 'journal.ndjson');
  try {
    appendFileSync(journal, `${JSON.stringify({ at: new Date().toISOString(), ...progress })}\n`);
    if (statSync(journal).size > LIMITS.journalBytes / 2) renameSync(journal, `${journal}.1`);
  } catch {
    // A journal that cannot be written must not cost a verdict.
  }
}
