import type { Failure, Reason, Verdict, VerifyResult } from '../contracts/verdict.ts';
import type { VerifyRequest } from '../contracts/verifier.ts';
import type { Stop } from '../verifier.ts';
import { LIMITS } from './limits.ts';
import { count, duration, listOf } from './wording.ts';

export interface Ending {
  verdict: Verdict;
  stop: Stop | undefined;
  failures: Failure[];
  doubts: Reason[];
  ran: number;
  reused: number;
  timeoutMs: number;
  moved: string[];
  error: string;
}

function stopMessage(stop: Stop, { timeoutMs, moved, error }: Ending): string {
  switch (stop) {
    case 'TIMED_OUT':
      return `The time limit of ${duration(timeoutMs)} ran out. What had passed is kept: verify again to go on, or raise --timeout.`;
    case 'CANCELLED':
      return 'The verification was cancelled. What had passed is kept: verify again to go on.';
    case 'FILES_KEPT_CHANGING':
      return `${moved.length > 0 ? listOf(moved) : 'Files'} kept changing through ${LIMITS.rounds} runs. Verify again once the edits have stopped. If a check writes there, have git ignore the path or declare it under "outputs" in ues.config.json.`;
    case 'RUNTIME_FAILURE':
      return runtimeFailure(error).message;
  }
}

export function runtimeFailure(cause: string): Reason {
  return { code: 'RUNTIME_FAILURE', message: `ues could not finish: ${cause} What had passed is kept: verify again.` };
}

/** The result of a request that no verification has answered. */
export function unanswered(
  reason: Reason,
  { release, notes, durationMs }: { release: boolean; notes: string[]; durationMs: number },
): VerifyResult {
  const shape = release ? 'RELEASE' : 'NORMAL';
  return { verdict: 'UNVERIFIED', reasons: [reason], ran: [], reused: [], failures: [], notes, shape, durationMs };
}

/** For a request whose time ran out behind another. */
export function neverBegun(
  { timeoutMs, limitMs = timeoutMs, release }: Pick<VerifyRequest, 'timeoutMs' | 'limitMs' | 'release'>,
  notes: string[],
): VerifyResult {
  const message = `The time limit of ${duration(limitMs)} ran out behind another verification. Verify again, or raise --timeout.`;
  return unanswered({ code: 'TIMED_OUT', message }, { release, notes, durationMs: timeoutMs });
}

/** The reasons for a verdict, the deciding one first. */
export function reasonsFor(ending: Ending): Reason[] {
  const { verdict, stop, failures, doubts, ran, reused } = ending;
  if (verdict === 'PASS') return [{ code: 'PROVEN', message: `Every check passed: ${ran} ran, ${reused} reused.` }];
  const places = [...new Set(failures.map(({ file, gate }) => file ?? gate))];
  const failed: Reason = {
    code: 'CHECK_FAILED',
    message: `${count(failures.length, 'failure')} in ${listOf(places)}.`,
  };
  return [
    ...(failures.length > 0 ? [failed] : []),
    ...(stop ? [{ code: stop, message: stopMessage(stop, ending) }] : []),
    ...doubts,
  ];
}
