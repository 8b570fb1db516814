import path from 'node:path';
import * as z from 'zod/mini';
import { Verdict } from '../../machines/contracts/verdict.ts';
import type { Settings } from './actor.ts';
import { digest } from './digest.ts';
import { readRecord, writeRecord } from './records.ts';

const LastRun = z.object({
  verdict: Verdict,
  ran: z.record(z.string(), z.array(z.string())),
  reused: z.array(z.string()),
});
/** The latest verification of one work tree: what ran, with why, and what was reused. */
export type LastRun = z.infer<typeof LastRun>;

function fileOf({ stateFolder, root }: Settings): string {
  return path.join(stateFolder, 'last', digest(root));
}

export function readLastRun(settings: Settings): LastRun | undefined {
  return readRecord(fileOf(settings), LastRun);
}

export function writeLastRun(settings: Settings, run: LastRun): void {
  writeRecord(fileOf(settings), run);
}
