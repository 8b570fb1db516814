import { randomUUID } from 'node:crypto';
import { connect } from '../actors/shared/messaging.ts';
import type { Fault } from '../machines/contracts/fault.ts';
import type { Send } from '../machines/contracts/service.ts';
import type { VerifyResult } from '../machines/contracts/verdict.ts';
import { verifierService, type VerifyRequest } from '../machines/contracts/verifier.ts';
import { LIMITS } from '../machines/policy/limits.ts';
import { runtimeFailure } from '../machines/policy/reasons.ts';
import { checkAcceptance, checkOptions, definedVariables, type VerifyOptions } from './options.ts';
import { request } from './request.ts';
import type { Switchboard } from './switchboard.ts';

/** What the runtime itself adds to a caller's options. */
export interface Asking extends Partial<Pick<VerifyRequest, 'watched' | 'onlyIfUnchanged' | 'isProbe' | 'baseline'>> {
  /** The run that asks. */
  run?: string;
  /** When the time limit began, by `performance.now()`. */
  startMs?: number;
}

function unverified(fault: Fault, options: VerifyOptions, durationMs: number): VerifyResult {
  const shape = options.release ? 'RELEASE' : 'NORMAL';
  const reasons = [runtimeFailure(fault.message)];
  return { verdict: 'UNVERIFIED', reasons, ran: [], reused: [], failures: [], notes: [], shape, durationMs };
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
  const { onlyIfUnchanged = false, run, startMs = performance.now(), ...rest } = asking;
  const { trace } = board.settings;
  const id = randomUUID();
  const question = {
    ...rest,
    id,
    env: definedVariables(options.env),
    release,
    acceptTestChanges,
    onlyIfUnchanged,
    keepsWarm: !release && (isResident || rest.watched !== undefined),
    deep: options.risk === 'high',
    limitMs: timeoutMs,
  };
  if (run) trace.record({ type: 'verification', run, verification: id });
  using _listening = board.listen(id, options.onProgress);
  const outcome = await request(trace, () => {
    const leftMs = Math.max(1, Math.round(timeoutMs - (performance.now() - startMs)));
    const send: Send = (message) => board.send({ ...message, timeoutMs: leftMs + LIMITS.verifyGraceMs }, signal);
    return connect(verifierService, send).verify({ ...question, timeoutMs: leftMs });
  });
  board.recording.flush();
  if ('answer' in outcome) return outcome.answer;
  signal?.throwIfAborted();
  if (outcome.fault.code === 'CLOSED' || outcome.fault.code === 'MAILBOX_FULL') throw outcome.fault;
  return unverified(outcome.fault, options, Math.round(performance.now() - startMs));
}
