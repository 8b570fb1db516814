import { progress, seconds } from '../shared/output.ts';
import { FAILURE_LINE, outputTail, runCommand, shell, type Command, type Run } from '../shared/run-command.ts';
import { withChange } from '../subjects/change.ts';
import type { Checkout } from '../subjects/prepare.ts';
import { breakingEdits } from './edits.ts';

export interface Timing {
  site: string;
  uesMs: number;
  peerMs: number;
}

interface Contest {
  checkout: Checkout;
  ues: Command;
  peerScript: string;
  /** A peer that has shown nothing by then is taken to hang, and the edit is redrawn. */
  timeoutMs: number;
}

const DRAWS_PER_EDIT = 4;

/** Undefined where no test fails, or the peer hangs. Each contender is stopped at its first failure. */
async function timeFailure(
  { checkout, ues, peerScript, timeoutMs }: Contest,
  site: string,
): Promise<Timing | undefined> {
  const untilFailure = (command: Command): Promise<Run> =>
    runCommand(command, checkout, timeoutMs, { pattern: FAILURE_LINE, stops: true });
  const own = await untilFailure(ues);
  if (own.markedMs === undefined) return undefined;
  const peer = await untilFailure(shell(peerScript));
  if (peer.timedOut) return undefined;
  if (peer.markedMs === undefined) throw new Error(`Breaking ${site} failed only under ues:\n${outputTail(own)}`);
  progress(`  breaking ${site}: ues ${seconds(own.markedMs)}, peer ${seconds(peer.markedMs)}`);
  return { site, uesMs: own.markedMs, peerMs: peer.markedMs };
}

/** The time until a failure is printed, for functions that are drawn uniformly and made to throw. */
export async function measureFirstFailures(contest: Contest, count: number, seed: number): Promise<Timing[]> {
  const nextEdit = breakingEdits(contest.checkout, seed);
  const timings: Timing[] = [];
  for (let draws = 0; timings.length < count; draws++) {
    if (draws === count * DRAWS_PER_EDIT) throw new Error(`Only ${timings.length} of ${draws} breaking edits failed.`);
    const { site, change } = nextEdit();
    const timing = await withChange(contest.checkout, change, () => timeFailure(contest, site));
    if (timing) timings.push(timing);
  }
  return timings;
}
