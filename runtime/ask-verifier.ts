import type { Environment } from '../machines/contracts/processes.ts';
import type { VerifyResult } from '../machines/contracts/verdict.ts';
import type { VerifyRequest } from '../machines/contracts/verifier.ts';
import { teamVariables } from '../machines/policy/environment.ts';
import { LIMITS } from '../machines/policy/limits.ts';
import { runtimeFailure, unanswered } from '../machines/policy/reasons.ts';
import { checkAcceptance, checkOptions, definedVariables, type VerifyOptions } from './options.ts';
import type { Switchboard } from './switchboard.ts';

/** What the runtime itself adds to a caller's options. */
export interface Asking extends Partial<
  Pick<VerifyRequest, 'watched' | 'onlyIfUnchanged' | 'isProbe' | 'baseline' | 'writer' | 'inBackground' | 'part'>
> {
  /** Where a team is looked for if the call's `env` names none. The supervisor's own variables by default. */
  settingsEnv?: Environment;
  /** The run that asks. */
  run?: string;
  /** When the time limit began, by `performance.now()`. */
  startMs?: number;
}

/** The one way to a verdict. Null when `onlyIfUnchanged` is set and there is work to do. */
export async function askVerifier(
  board: Switchboard,
  options: VerifyOptions,
  asking: Asking,
  isResident: boolean,
): Promise<VerifyResult | null> {
  checkOptions('verify', options);
  checkAcceptance(options);
  const { signal, release = false, acceptTestChanges = false, timeoutMs = LIMITS.verifyTimeoutMs } = options;
  const {
    onlyIfUnchanged = false,
    run,
    startMs = performance.now(),
    settingsEnv = board.settings.env,
    ...rest
  } = asking;
  const variables = teamVariables(definedVariables(options.env ?? {}), settingsEnv);
  const distributes = options.distribute ?? false;
  const question = {
    ...rest,
    env: definedVariables(options.env),
    team: variables.UES_REDIS_URL?.trim() || distributes ? { variables, distributes } : undefined,
    release,
    acceptTestChanges,
    onlyIfUnchanged,
    keepsWarm: !release && (isResident || rest.watched !== undefined || rest.part !== undefined),
    deep: options.risk === 'high',
    limitMs: timeoutMs,
  };
  const asker = { question, deadlineMs: startMs + timeoutMs, run, onProgress: options.onProgress };
  const outcome = await board.verifications.ask(asker, signal);
  if ('answer' in outcome) return outcome.answer;
  signal?.throwIfAborted();
  if (outcome.fault.code === 'CLOSED' || outcome.fault.code === 'MAILBOX_FULL') throw outcome.fault;
  const durationMs = Math.round(performance.now() - startMs);
  return unanswered(runtimeFailure(outcome.fault.message), { release, notes: [...board.settings.notes], durationMs });
}
