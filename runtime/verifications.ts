import { randomUUID } from 'node:crypto';
import { firstAbortOf } from '../actors/shared/abort.ts';
import { connect } from '../actors/shared/messaging.ts';
import { SharedWork } from '../actors/shared/shared-work.ts';
import { Fault } from '../machines/contracts/fault.ts';
import type { Progress } from '../machines/contracts/observer.ts';
import type { Send } from '../machines/contracts/service.ts';
import type { VerifyResult } from '../machines/contracts/verdict.ts';
import { verifierService, type VerifyRequest } from '../machines/contracts/verifier.ts';
import { LIMITS } from '../machines/policy/limits.ts';
import { neverBegun } from '../machines/policy/reasons.ts';
import type { RequestOutput } from '../machines/request.ts';
import { notify } from './notify.ts';
import { request } from './request.ts';
import type { Switchboard } from './switchboard.ts';

export interface Asker {
  /** All that the verdict may depend on, besides the work tree. */
  question: Omit<VerifyRequest, 'id' | 'timeoutMs'>;
  /** By `performance.now()`. */
  deadlineMs: number;
  run: string | undefined;
  onProgress: ((progress: Progress) => void) | undefined;
}

type Outcome = RequestOutput<VerifyResult | null>;

const leftMsOf = ({ deadlineMs }: Asker): number => Math.max(1, Math.round(deadlineMs - performance.now()));

/** A party has the time limit of its first asker, so the others' must end at nearly the same time. */
function keyOf({ question, deadlineMs }: Asker): string {
  const slackMs = (question.limitMs ?? LIMITS.verifyTimeoutMs) * LIMITS.sharedLimitSlack;
  return JSON.stringify([question, Math.floor(deadlineMs / slackMs)]);
}

/** The queue before the verifier. Those who wait with the same question share the next verification, never one that has begun. */
export class Verifications {
  readonly #board: Switchboard;
  readonly #queue = new SharedWork<Asker & { expiry: NodeJS.Timeout }, Outcome>((first, askers, signal) => {
    for (const { expiry } of askers) clearTimeout(expiry);
    return this.#put(first, askers, signal);
  });
  #askers = 0;

  constructor(board: Switchboard) {
    this.#board = board;
  }

  async ask(asker: Asker, signal: AbortSignal | undefined): Promise<Outcome> {
    // A watch's calls to the verifier must keep their order.
    if (asker.question.watched) return await this.#put(asker, new Set([asker]), signal);
    if (this.#askers >= LIMITS.mailboxSize)
      throw new Fault(
        'MAILBOX_FULL',
        `${LIMITS.mailboxSize} calls are already waiting for a verdict. Try again later.`,
      );
    const expired = new AbortController();
    const expiry = setTimeout(() => expired.abort(), leftMsOf(asker));
    using waiting = firstAbortOf(signal, expired.signal);
    this.#askers++;
    try {
      const outcome = await this.#queue.ask(keyOf(asker), { ...asker, expiry }, waiting.signal);
      return 'answer' in outcome ? structuredClone(outcome) : outcome;
    } catch (error) {
      if (signal?.aborted || !expired.signal.aborted) throw error;
      const { limitMs = 0, release } = asker.question;
      return { answer: neverBegun({ timeoutMs: limitMs, release }, [...this.#board.settings.notes]) };
    } finally {
      this.#askers--;
      clearTimeout(expiry);
    }
  }

  async #put(first: Asker, askers: ReadonlySet<Asker>, signal: AbortSignal | undefined): Promise<Outcome> {
    const board = this.#board;
    const { trace } = board.settings;
    const id = randomUUID();
    for (const { run } of askers) if (run) trace.record({ type: 'verification', run, verification: id });
    using _listening = board.listen(id, (progress) => {
      for (const { onProgress } of askers) notify(onProgress, progress);
    });
    const outcome = await request(trace, () => {
      const timeoutMs = leftMsOf(first);
      const send: Send = (message) => board.send({ ...message, timeoutMs: timeoutMs + LIMITS.verifyGraceMs }, signal);
      return connect(verifierService, send).verify({ ...first.question, id, timeoutMs });
    });
    board.recording.flush();
    return outcome;
  }
}
