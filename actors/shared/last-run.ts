import path from 'node:path';
import * as z from 'zod/mini';
import { Verdict } from '../../machines/contracts/verdict.ts';
import type { Settings } from './actor.ts';
import { digest } from './digest.ts';
import { statOf } from './paths.ts';
import { readRecord, writeRecord } from './records.ts';

const LastRun = z.object({
  verdict: Verdict,
  ran: z.record(z.string(), z.array(z.string())),
  reused: z.array(z.string()),
  /** The git tree that a run or a session held it against, in place of HEAD's. */
  baseline: z.optional(z.nullable(z.string())),
  /** Where the receipts of its test gates are stored. */
  testGates: z.array(z.object({ identity: z.string(), listing: z.string() })),
});
/** The latest verification of one work tree: what ran, with why, and what was reused. */
export type LastRun = z.infer<typeof LastRun>;

function fileOf({ stateFolder, root }: Settings): string {
  return path.join(stateFolder, 'last', digest(root));
}

export function readLastRun(settings: Settings): LastRun | undefined {
  return readRecord(fileOf(settings), LastRun);
}

/** Differs after each verification. Undefined before the first. */
export function lastRunVersion(settings: Settings): string | undefined {
  const stats = statOf(fileOf(settings));
  return stats && `${stats.ino} ${stats.ctimeMs}`;
}

export function lastRunAt(settings: Settings): Date | undefined {
  return statOf(fileOf(settings))?.mtime;
}

export function writeLastRun(settings: Settings, run: LastRun): void {
  writeRecord(fileOf(settings), run);
}
