import { fromPromise, waitFor, type EventFromLogic } from 'xstate';
import type { Censor } from '../../actors/observer/censor.ts';
import { onAbort } from '../../actors/shared/abort.ts';
import { createChart } from '../../actors/shared/chart.ts';
import { digest } from '../../actors/shared/digest.ts';
import { connect } from '../../actors/shared/messaging.ts';
import { messageOf } from '../../machines/contracts/fault.ts';
import type { GateOutcome, Glance, SessionAnswer, SessionRecord } from '../../machines/contracts/session.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import { workspaceService } from '../../machines/contracts/workspace.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isProseFile } from '../../machines/policy/paths.ts';
import { assess, regressionKeys } from '../../machines/policy/session/assessment.ts';
import * as words from '../../machines/policy/session/gate-wording.ts';
import { stopGateMachine } from '../../machines/stop-gate.ts';
import { persistent } from '../request.ts';
import type { Background } from './background.ts';
import type { Checkout } from './checkout.ts';
import { changesBetween, glance } from './glance.ts';
import { baselineOf, orEmptyTree, startOf } from './baseline.ts';
import type { SessionHost } from './host.ts';

export interface StopGateSources {
  host: SessionHost;
  background: Background;
  checkout: Checkout;
  /** The chart's effects bring it up to date. */
  record: SessionRecord;
  /** Whether the changes are another session's, as far as tool calls tell. */
  isBystander(): boolean;
  /** Throws where the record could not be stored. */
  save(): void;
  verify(signal: AbortSignal): Promise<VerifyResult>;
}

/** Gives the stop gate's chart its effects, for one prompt or one stop. */
export class StopGate {
  outcome: GateOutcome | undefined;
  result: VerifyResult | undefined;
  error: string | undefined;
  readonly #sources: StopGateSources;
  #now: Glance | undefined;
  #changed: string[] = [];
  #followed: string[] = [];
  #isBystander = false;
  #waitMs = 0;

  constructor(sources: StopGateSources) {
    this.#sources = sources;
  }

  /** Settles when the chart rests again. It rejects only for an abort. */
  async take(event: EventFromLogic<typeof stopGateMachine>, signal: AbortSignal): Promise<void> {
    const { host, background, checkout, record } = this.#sources;
    const verification = new AbortController();
    let proof: Promise<VerifyResult> | undefined;
    const effect = <T, Input>(work: (input: Input) => Promise<T> | T): ReturnType<typeof fromPromise<T, Input>> =>
      fromPromise(async ({ input, signal: left }) => {
        try {
          return await work(input);
        } catch (error) {
          if (!left.aborted) this.error ??= messageOf(error);
          throw error;
        }
      });
    const look = async (): Promise<string[]> =>
      (this.#changed = changesBetween(record.mark, (this.#now = await glance(checkout, signal))));
    const machine = stopGateMachine.provide({
      actors: {
        survey: effect(async () => (await look()).includes('HEAD')),
        pin: effect(async () => {
          const [tree, start] = await Promise.all([
            connect(workspaceService, persistent(host)).freeze(undefined, signal),
            startOf(checkout, signal),
          ]);
          Object.assign(record, { baseline: await orEmptyTree(checkout, tree), start, waived: [], isDeep: false });
        }),
        look: effect(async () => (await look()).length > 0),
        prove: effect(async () => {
          background.makeWay();
          const result = await (proof = this.#sources.verify(verification.signal));
          this.result = result;
          this.#followed = (await baselineOf(checkout, record, signal)).followed;
          if (this.#isProse && result.reasons.every(({ code }) => code === 'NO_CHECKS')) return 'no-worse';
          const assessment = assess(result, (key) => record.waived.includes(digest(key)));
          this.#isBystander = assessment === 'regressed' && this.#sources.isBystander();
          return this.#isBystander ? 'unverified' : assessment;
        }),
        save: effect(({ task, isCarried, blocks }) => {
          record.standing = { task, isCarried, blocks };
          this.#sources.save();
        }),
      },
      actions: {
        mark: () => void (record.mark = this.#now ?? record.mark),
        waive: () => {
          const keys = this.result ? regressionKeys(this.result).map((key) => digest(key)) : [];
          record.waived = [...new Set([...record.waived, ...keys])].slice(-LIMITS.countedFailures);
        },
        handOver: () => proof && background.handOver({ ended: proof, cancel: () => verification.abort() }),
      },
    });
    if (event.type === 'STOP') this.#waitMs = event.waitMs;
    const chart = createChart(host.settings.trace, machine, { input: record.standing }).start();
    using _stopping = { [Symbol.dispose]: () => void chart.stop() };
    using _cancellation = onAbort(signal, () => verification.abort(signal.reason));
    chart.send(event);
    this.outcome = (await waitFor(chart, (state) => state.matches('resting'), { signal })).context.outcome;
  }

  /** `censor` is only opened where there is something to say. */
  async answer(censor: () => Promise<Censor>): Promise<SessionAnswer> {
    const answer = await this.#verdictInWords(censor);
    const remarks = [
      ...(this.#followed.length > 0 ? [words.followedNotice(this.#followed)] : []),
      ...(this.#isBystander ? [words.BYSTANDER_NOTICE] : []),
    ];
    return remarks.length > 0 ? { ...answer, toUser: [answer.toUser ?? [], remarks].flat().join('\n') } : answer;
  }

  get #isProse(): boolean {
    return this.#changed.length > 0 && this.#changed.every(isProseFile);
  }

  async #verdictInWords(censor: () => Promise<Censor>): Promise<SessionAnswer> {
    const { outcome = 'unverified', error } = this;
    const { host, background, record } = this.#sources;
    if (outcome === 'unchanged') return { outcome };
    if (this.#isProse && (outcome === 'proven' || outcome === 'no-worse')) return { outcome };
    if (outcome === 'proven' && this.result) return { outcome, toUser: words.provenNotice(this.result) };
    const opened = await censor();
    const result = this.result && opened.result(this.result);
    if (outcome === 'blocked' && result) {
      const { blocks } = record.standing;
      const toAgent = opened.rendered(words.blockMessage(result, blocks));
      return { outcome, toAgent, toUser: words.blockNotice(result, blocks) };
    }
    const notice =
      outcome === 'unfinished'
        ? words.unfinishedNotice(background.log.headway, this.#waitMs, !host.settings.isOneShot)
        : result && (outcome === 'no-worse' ? words.noWorseNotice(result) : words.unverifiedNotice(result));
    const failure = error === undefined ? [] : words.errorNotice(opened.text(error));
    return { outcome, toUser: opened.rendered([notice ?? [], failure].flat().join('\n')) };
  }
}
