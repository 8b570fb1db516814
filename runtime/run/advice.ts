import { readSamples } from '../../actors/advisor/samples.ts';
import type { Settings } from '../../actors/shared/actor.ts';
import { connect } from '../../actors/shared/messaging.ts';
import { advisorService, type Allowance, type Brief, type Consultation } from '../../machines/contracts/advisor.ts';
import type { Budget } from '../../machines/contracts/budget.ts';
import type { Pack } from '../../machines/contracts/context.ts';
import { Fault } from '../../machines/contracts/fault.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import type { Send } from '../../machines/contracts/service.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import { POOL } from '../../machines/policy/advisor/bounds.ts';
import { placesIn } from '../../machines/policy/advisor/context.ts';
import { afterSilence, deadlineMsFor, mayOverlap, NOTHING_SPENT } from '../../machines/policy/advisor/decide.ts';
import { turnAdjustmentOf } from '../../machines/policy/advisor/learner.ts';
import { consultationOf } from '../../machines/policy/advisor/outcome.ts';
import { scopeOf } from '../../machines/policy/budget/scope.ts';
import type { AdvisorPolicy } from '../../machines/policy/budget/turns.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { regressionsFirst } from '../../machines/policy/pack/failure-delta.ts';
import { duration } from '../../machines/policy/wording.ts';
import { definedVariables } from '../options.ts';
import type { RunHost } from './host.ts';
import type { RunOptions } from './options.ts';
import type { RunWork } from './work.ts';

export function advisorPolicyOf(settings: Settings): AdvisorPolicy {
  const { advisorMode: mode, reasoningMode } = settings.user;
  return { mode, reasoningMode, turnAdjustment: mode === 'off' ? 0 : turnAdjustmentOf(readSamples(settings)) };
}

export interface Occasion {
  reason: string;
  allowance: Allowance;
  budget: Budget;
  pack: Pack;
  /** The agent's own. */
  question?: string | undefined;
}

/** One run's dealings with the advisor. Whether there are any is for the run's chart to say. */
export class RunAdvice {
  readonly consultations: Consultation[] = [];
  readonly #host: RunHost;
  readonly #session: string;
  readonly #options: RunOptions;
  readonly #work: RunWork;
  #spent = NOTHING_SPENT;
  #verification: VerifyResult | undefined;
  #checksEnv: Environment = {};

  constructor(host: RunHost, session: string, options: RunOptions, work: RunWork) {
    this.#host = host;
    this.#session = session;
    this.#options = options;
    this.#work = work;
  }

  get failingSubsystems(): number {
    const { setbacks, grounded } = this.#work.facts.forPack;
    const files = setbacks.length > 0 ? grounded.filter(({ source }) => source === 'failure') : [];
    return scopeOf(files, { changed: [], repositoryFiles: 0 }).subsystems;
  }

  /** Rejects only when the caller has given up or closed. A lost worker is one more way for the advisor to fail. */
  async consult(
    { reason, allowance, budget, pack, question }: Occasion,
    signal: AbortSignal | undefined,
    tell?: (notice: string) => void,
  ): Promise<Consultation> {
    const deadlineMs = deadlineMsFor(allowance, this.#host.settings.user);
    const send: Send = (message, call) => this.#host.send({ ...message, timeoutMs: deadlineMs + POOL.graceMs }, call);
    const [spent, startMs] = [this.#spent, performance.now()];
    tell?.(`asking the advisor (${allowance.role}): ${reason}`);
    // Grounding will need the index.
    if (mayOverlap('index', budget))
      this.#work.engine.locate({ paths: [], symbols: [] }, signal).catch(() => undefined);
    const request = {
      session: this.#session,
      reason,
      allowance,
      spent,
      deadlineMs,
      brief: await this.#brief({ pack, budget, question }, signal),
    };
    const answer = await connect(advisorService, send)
      .consult(request, signal)
      .catch((error: unknown) => {
        if (error instanceof Fault && error.code === 'CLOSED') throw error;
        const failure = { outcome: 'failed', state: 'unknown', reason: Fault.from(error).message } as const;
        const durationMs = Math.round(performance.now() - startMs);
        return {
          consultation: consultationOf({ ...failure, durationMs }, allowance),
          spent: afterSilence(allowance, spent),
        };
      });
    this.#spent = answer.spent;
    if (this.consultations.push(answer.consultation) > LIMITS.recordRows) this.consultations.shift();
    this.#record(answer.consultation);
    signal?.throwIfAborted();
    const { outcome, durationMs, reason: why, text } = answer.consultation;
    tell?.(`advisor: ${outcome} in ${duration(durationMs)}${text ? '' : `: ${why}`}`);
    return answer.consultation;
  }

  /** Only a PASS or a FAIL tells the learner anything. Never rejects: the verdict is already made. */
  async judged(result: VerifyResult, env: NodeJS.ProcessEnv | undefined): Promise<void> {
    const { verdict, failures } = (this.#verification = result);
    this.#checksEnv = env ? definedVariables(env) : {};
    if (verdict === 'UNVERIFIED' || !this.consultations.some(({ outcome }) => outcome === 'advised')) return;
    await connect(advisorService, this.#host.send)
      .learn({ session: this.#session, verdict, failures: failures.length, changed: this.#work.facts.changed })
      .catch(() => undefined);
  }

  async leave(): Promise<void> {
    if (this.consultations.length === 0) return;
    await connect(advisorService, this.#host.send)
      .leave({ session: this.#session })
      .catch(() => undefined);
  }

  /** Without anyone's words. */
  #record({ outcome, role, tier, state, turns: sent, durationMs }: Consultation): void {
    const turns = sent.map(({ packetChars, tokens }) => ({ packetChars, tokens }));
    const facts = { outcome, role, tier, state, turns, durationMs };
    this.#host.settings.trace.record({ type: 'consultation', run: this.#session, ...facts });
  }

  async #brief(
    { pack, budget, question }: Omit<Occasion, 'reason' | 'allowance'>,
    signal: AbortSignal | undefined,
  ): Promise<Brief> {
    const { changed, uncommitted, runtimeFailure } = this.#work.facts;
    const verification = this.#verification;
    return {
      task: this.#options.task + (question === undefined ? '' : `\n\nThe agent asks: ${question}`),
      files: placesIn(pack),
      changed,
      uncommitted,
      head: this.#work.head,
      baseline: await this.#work.baseline(signal),
      verification: verification && { ...verification, failures: regressionsFirst(verification.failures) },
      toolOutput: runtimeFailure,
      telemetry: [
        `profile: ${budget.executionProfile}, ${budget.complexity}`,
        ...Object.entries(budget.measurements).map(
          ([name, { value, provenance }]) => `${name}: ${value} (${provenance})`,
        ),
      ],
      environments: [definedVariables(this.#options.env), this.#checksEnv],
    };
  }
}
