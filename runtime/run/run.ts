import { randomUUID } from 'node:crypto';
import { fromPromise, waitFor, type Actor, type SnapshotFrom } from 'xstate';
import { Announcer } from '../../actors/observer/announcer.ts';
import { firstAbortOf, unlessAborted } from '../../actors/shared/abort.ts';
import { createChart } from '../../actors/shared/chart.ts';
import { takingTurns } from '../../actors/shared/turns.ts';
import type { Consultation } from '../../machines/contracts/advisor.ts';
import type { Budget } from '../../machines/contracts/budget.ts';
import type { Pack, Stage } from '../../machines/contracts/context.ts';
import type { HandOff } from '../../machines/contracts/delegation.ts';
import { Fault } from '../../machines/contracts/fault.ts';
import type { Phase, PlanCheck, RunRecord } from '../../machines/contracts/run.ts';
import type { Compaction, FoundTools, ToolSurface } from '../../machines/contracts/tools.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import { mayOverlap } from '../../machines/policy/advisor/decide.ts';
import { consultationOf } from '../../machines/policy/advisor/outcome.ts';
import { BOUNDS } from '../../machines/policy/budget/evidence.ts';
import { signalsOf } from '../../machines/policy/budget/task-signals.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { adviceFor, runMachine } from '../../machines/run.ts';
import manifest from '../../package.json' with { type: 'json' };
import { checkOptions, definedVariables, type VerifyOptions } from '../options.ts';
import { advisorPolicyOf, RunAdvice } from './advice.ts';
import { Delegation } from './delegation.ts';
import { RunHistory } from './history.ts';
import type { RunHost } from './host.ts';
import {
  checkRunOptions,
  type Abortable,
  type DelegateOptions,
  type ReportOptions,
  type RunOptions,
} from './options.ts';
import type { CompactOptions, FindToolsOptions, ToolsOptions, ToolUse } from './tool-options.ts';
import { RunTools } from './tools.ts';
import { RunWork } from './work.ts';

type Snapshot = SnapshotFrom<typeof runMachine>;

/** One call of `verify`, while the chart works on it. */
interface Request {
  options: VerifyOptions;
  /** The lease of `holdWriter`, if the host has not let go of it. */
  writer?: string;
  result?: VerifyResult;
}

/** One call of `consult`, likewise. */
interface Inquiry {
  put(): Promise<Consultation>;
  answer?: Promise<Consultation>;
}

const PHASES = ['discovering', 'planning', 'executing', 'verifying', 'settled'] as const;

function phaseOf(state: Snapshot): Phase {
  return PHASES.find((phase) => state.matches({ open: { phase } })) ?? 'closed';
}

function isConsulting(state: Snapshot): boolean {
  return state.matches({ open: { advice: 'consulting' } });
}

/** One task under one budget. Get one from `supervisor.startRun`. */
export class Run implements AsyncDisposable {
  readonly id = `${Date.now().toString(36)}-${randomUUID().slice(0, 8)}`;
  /** @internal */
  readonly announcer: Announcer;
  readonly #options: RunOptions;
  readonly #work: RunWork;
  readonly #advice: RunAdvice;
  readonly #tools: RunTools;
  readonly #history: RunHistory;
  readonly #chart: Actor<typeof runMachine>;
  readonly #host: RunHost;
  readonly #closed = new AbortController();
  readonly #takeTurn = takingTurns();
  #request: Request = { options: {} };
  #inquiry: Inquiry | undefined;
  #delegation: Delegation | undefined;
  #error: unknown;

  private constructor(host: RunHost, options: RunOptions, isCopied: boolean) {
    this.#options = options;
    this.#host = host;
    this.announcer = new Announcer(host.settings, manifest.version, {
      ...host.settings.env,
      ...definedVariables(options.env),
    });
    this.#history = new RunHistory(this.id, host.settings.trace);
    const work = (this.#work = new RunWork(host, options));
    const advice = (this.#advice = new RunAdvice(host, this.id, options, work));
    this.#tools = new RunTools(host, this.id, options);
    const task = signalsOf(options.task);
    const keepError = (error: unknown): never => {
      this.#error = error;
      throw error;
    };
    const machine = runMachine.provide({
      actors: {
        discover: fromPromise(() => work.discover(this.id, isCopied, task).catch(keepError)),
        survey: fromPromise(() => work.survey(this.#request.options.signal)),
        prove: fromPromise(async ({ input: { isDeep } }) => {
          const request = this.#request;
          const result = await work
            .prove(this.id, { ...request.options, ...(isDeep && { risk: 'high' }) }, request.writer)
            .catch(keepError);
          this.#history.judged((request.result = result));
          await advice.judged(result, request.options.env);
          await this.#tools.judged(result.verdict);
          return { verdict: result.verdict, isRepeated: work.facts.judged(result) };
        }),
        examine: fromPromise(() => work.examine(this.#request.options.signal)),
        consult: fromPromise(async () => {
          const inquiry = this.#inquiry;
          return inquiry !== undefined && (await (inquiry.answer = inquiry.put())).outcome === 'failed';
        }),
        remember: fromPromise(() => work.remember(this.#request.options.signal)),
        release: fromPromise(() => advice.leave().then(() => work.release())),
      },
    });
    this.#chart = createChart(host.settings.trace, machine, {
      label: this.id,
      input: {
        task,
        isDeclaredHighRisk: options.risk === 'high',
        isLongHorizon: options.mode === 'long-horizon',
        advisor: advisorPolicyOf(host.settings),
        scope: undefined,
        runtimeFailures: 0,
        verifierFailures: 0,
        lastFailure: 'none',
        isUnderPressure: false,
      },
    });
    this.#chart.subscribe(({ context: { evidence, budget } }) => {
      if (!evidence.scope) return;
      this.#history.decided(budget);
      if (isCopied) this.announcer.decided(budget);
    });
    for (const note of host.settings.notes) work.facts.notes.add(note);
  }

  /** @internal Settles once discovery has. Without `isCopied` it writes nothing, and keeps no copy of uncommitted work. */
  static async start(host: RunHost, options: RunOptions, { isCopied }: { isCopied: boolean }): Promise<Run> {
    const run = new Run(host, options, isCopied);
    host.commons.admit(run.id);
    run.#chart.subscribe({ complete: () => host.commons.dismiss(run.id) });
    await waitFor(run.#chart.start(), (state) => phaseOf(state) !== 'discovering');
    if (run.phase !== 'closed') return run;
    await run.close();
    throw run.#error ?? host.closed.reason;
  }

  /** What was decided, and why. It is decided again whenever the evidence changes. */
  get budget(): Budget {
    return structuredClone(this.#chart.getSnapshot().context.budget);
  }

  /** `planning`: ask the agent for a plan, and hand it to `submitPlan`. */
  get phase(): Phase {
    return this.#host.closed.aborted ? 'closed' : phaseOf(this.#chart.getSnapshot());
  }

  get record(): RunRecord {
    const { grounded, discovery, changed, allNotes: notes } = this.#work.facts;
    return structuredClone({
      id: this.id,
      budget: this.budget,
      ...this.#history.lists,
      stage: this.#stage,
      movedUpBecause: this.#chart.getSnapshot().context.movedUpBecause,
      grounded: grounded.map(({ path, reason }) => ({ path, reason })),
      consultations: this.#advice.consultations,
      discoveryOperations: discovery.operations,
      changed,
      notes,
    });
  }

  /** The pack for the agent's next turn, under the budget as the work tree now calls for it. */
  async context(options: Abortable = {}): Promise<Pack> {
    checkRunOptions('run.context', options);
    return await this.#whileOpen(options.signal, async (signal) => {
      await this.#whenClearFor('context', signal);
      await this.changes(signal);
      return await this.pack(signal);
    });
  }

  /**
   * Asks the advisor, if the policy calls for it now. Give `text` to the agent. In `auto` a failure is a result, within
   * `advisorWaitMs`; in `force` it rejects with the cause.
   */
  async consult(options: Abortable & { question?: string } = {}): Promise<Consultation> {
    checkRunOptions('run.consult', options);
    return await this.#inTurn(options.signal, async (signal) => {
      await this.changes(signal);
      return await this.advise(() => this.pack(signal), signal, undefined, options.question);
    });
  }

  /** The files that a plan names become evidence. Those that the repository lacks are returned as `missing`. */
  async submitPlan(options: Abortable & { plan: string }): Promise<PlanCheck> {
    checkRunOptions('run.submitPlan', options);
    return await this.#whileOpen(options.signal, async (signal) => {
      await this.#whenClearFor('plan', signal);
      const text = options.plan.slice(0, LIMITS.taskChars);
      const { files, missing } = await this.#work.ground({ source: 'plan', text, symbols: 'none', files: [] }, signal);
      this.#chart.send({ type: 'SCOPE', scope: this.#work.facts.scope });
      this.#chart.send({ type: 'PLANNED' });
      return structuredClone((this.#history.lists.plan = { files: files.map(({ path }) => path), missing }));
    });
  }

  /** Has a child agent do a part of the task. Calls may overlap. A refusal is a result; give `text` to the agent. */
  async delegate(options: DelegateOptions): Promise<HandOff> {
    checkRunOptions('run.delegate', options);
    return await this.#whileOpen(options.signal, async (signal) => {
      const handOff = await this.#children.delegate(options, this.budget, signal);
      const { outcome, reason, changed } = handOff;
      if (changed.length > 0) await this.changes(signal);
      if (outcome === 'failed' || outcome === 'timed-out') this.report({ runtimeFailure: `A child failed. ${reason}` });
      return handOff;
    });
  }

  /** For an edit by the run's own agent: no child writes until the result is disposed. Its edits may overlap each other. */
  async holdWriter(options: Abortable = {}): Promise<AsyncDisposable> {
    checkRunOptions('run.holdWriter', options);
    return await this.#whileOpen(options.signal, (signal) => this.#children.holdWriter(signal));
  }

  /** The tools to show the agent now, with their descriptions. Ask again after a FAIL, and after `findTools`. */
  async tools(options: ToolsOptions): Promise<ToolSurface> {
    this.#closed.signal.throwIfAborted();
    return await this.#tools.surface(options, this.#chart.getSnapshot().context, this.phase === 'planning');
  }

  /** The tools that fit a query. From now on `tools` shows them too. */
  async findTools(options: FindToolsOptions): Promise<FoundTools> {
    this.#closed.signal.throwIfAborted();
    return await this.#tools.find(options);
  }

  /** The agent has called a tool. That tool keeps its place, and the learner of descriptions counts the call. */
  toolCalled(call: ToolUse): void {
    this.#tools.called(call);
  }

  /** As `supervisor.compact`. The run's secrets are kept out of the saved copy too. */
  compact(options: CompactOptions): Promise<Compaction> {
    return this.#tools.compact(options);
  }

  /** Evidence that only the host has. The budget has followed it when this returns. */
  report(options: ReportOptions): Budget {
    checkRunOptions('run.report', options);
    this.#closed.signal.throwIfAborted();
    const { runtimeFailure, contextPressure, tokens } = options;
    if (tokens !== undefined) this.#history.spent(tokens);
    if (contextPressure !== undefined)
      this.#chart.send({ type: 'PRESSURE', isHigh: contextPressure > BOUNDS.contextPressure });
    if (runtimeFailure !== undefined) {
      this.#work.facts.runtimeFailure = runtimeFailure.slice(0, LIMITS.messageChars);
      this.#chart.send({ type: 'RUNTIME_FAILURE' });
    }
    return this.budget;
  }

  /** As `supervisor.verify`, against the work tree as the run found it. After a FAIL the budget and the pack have moved on. */
  async verify(options: VerifyOptions = {}): Promise<VerifyResult> {
    checkOptions('verify', options);
    return await this.#inTurn(options.signal, (signal) => this.#verify({ options: { ...options, signal } }));
  }

  /** Ends its calls in progress, and drops the copies of uncommitted files that are still as they were. */
  async close(): Promise<void> {
    this.#closed.abort(new Fault('CLOSED', 'The run is closed.'));
    // A child that is still running may yet destroy what was copied.
    if (this.#delegation) await this.#delegation.close();
    if (phaseOf(this.#chart.getSnapshot()) !== 'closed') this.#chart.send({ type: 'CLOSE' });
    await waitFor(this.#chart, (state) => state.status === 'done');
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal The files that differ from when the run began. The budget has weighed them. */
  async changes(signal: AbortSignal): Promise<string[]> {
    this.#chart.send({ type: 'SCOPE', scope: await this.#work.survey(signal) });
    return [...this.#work.facts.changed];
  }

  /** @internal The pack, for a caller who knows that nothing was edited since the last survey. */
  async pack(signal: AbortSignal | undefined): Promise<Pack> {
    const { task, env } = this.#options;
    const [budget, stage] = [this.budget, this.#stage];
    const isPlanning = this.phase === 'planning';
    const request = { ...this.#work.facts.forPack, task, stage, budget, isPlanning, env: definedVariables(env) };
    const startMs = performance.now();
    const answer = await this.#work.engine.pack({ ...request, mayMoveUp: !budget.isDeterministic }, signal);
    this.#closed.signal.throwIfAborted();
    if ('shortfall' in answer) this.#chart.send({ type: 'SHORTFALL', reason: answer.shortfall });
    // A pack is never handed out under a budget other than the one that is reported.
    if ('shortfall' in answer || budget.fingerprint !== this.budget.fingerprint) return await this.pack(signal);
    this.#history.packed(answer, budget, Math.round(performance.now() - startMs));
    return answer;
  }

  /** @internal A consultation, for a caller who knows that nothing was edited since the last survey. */
  async advise(
    packOf: () => Pack | Promise<Pack>,
    signal: AbortSignal | undefined,
    tell?: (notice: string) => void,
    question?: string,
  ): Promise<Consultation> {
    const { failingSubsystems } = this.#advice;
    const { reason, allowance } = adviceFor(this.#chart.getSnapshot().context, failingSubsystems);
    const skipped = consultationOf({ outcome: 'skipped', reason });
    const { budget } = this;
    const put = async (): Promise<Consultation> =>
      allowance
        ? await this.#advice.consult({ reason, allowance, budget, question, pack: await packOf() }, signal, tell)
        : skipped;
    const inquiry: Inquiry = (this.#inquiry = { put });
    this.#chart.send({ type: 'CONSULT', failingSubsystems });
    await waitFor(this.#chart, (state) => !isConsulting(state));
    const consultation = (await inquiry.answer) ?? skipped;
    if (consultation.outcome !== 'failed') return consultation;
    const failure = `The advisor failed (${consultation.state}): ${consultation.reason}`;
    if (allowance?.mode === 'force') throw new Fault('ADVISOR_FAILED', failure);
    this.#work.facts.notes.add(`${failure} The run went on without it.`);
    return consultation;
  }

  get #children(): Delegation {
    const look = (options: RunOptions): Promise<Run> => Run.start(this.#host, options, { isCopied: false });
    return (this.#delegation ??= new Delegation(this.#host, this.id, this.#options, look));
  }

  get #stage(): Stage {
    return this.#chart.getSnapshot().context.movedUpBecause === undefined ? 'LIGHT' : 'FULL';
  }

  async #verify(request: Request): Promise<VerifyResult> {
    await this.#delegation?.withoutWriters(request.options.signal);
    request.writer = await this.#delegation?.parentsLease();
    request.options.signal?.throwIfAborted();
    this.#request = request;
    this.#chart.send({ type: 'VERIFY' });
    await waitFor(this.#chart, (state) => phaseOf(state) !== 'verifying');
    if (!request.result) throw this.#error;
    return { ...request.result, notes: [...new Set([...request.result.notes, ...this.#work.facts.allNotes])] };
  }

  /** Work that may not overlap a consultation waits for its end. */
  async #whenClearFor(work: string, signal: AbortSignal): Promise<void> {
    if (!mayOverlap(work, this.budget)) await waitFor(this.#chart, (state) => !isConsulting(state), { signal });
  }

  /** Verifications and consultations take turns. */
  #inTurn<T>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.#whileOpen(signal, (call) => {
      const result = this.#takeTurn(() => work(call));
      return unlessAborted(result, call);
    });
  }

  async #whileOpen<T>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    using call = firstAbortOf(signal, this.#closed.signal);
    call.signal.throwIfAborted();
    return await work(call.signal);
  }
}
