import { homedir } from 'node:os';
import path from 'node:path';
import { openCensor, type Censor } from '../../actors/observer/censor.ts';
import { firstAbortOf, unlessAborted } from '../../actors/shared/abort.ts';
import { git, splitNul } from '../../actors/shared/git.ts';
import { takingTurns } from '../../actors/shared/turns.ts';
import { Fault, messageOf } from '../../machines/contracts/fault.ts';
import type { Nudge, SessionAnswer, SessionRecord } from '../../machines/contracts/session.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { taskIn } from '../../machines/policy/pack/prompt.ts';
import { errorNotice } from '../../machines/policy/session/gate-wording.ts';
import { isEngineering, mayBeTask, pathsNamedIn } from '../../machines/policy/session/prompts.ts';
import { checkOptions, type VerifyOptions } from '../options.ts';
import { doubtOutside } from '../run/outside.ts';
import { Run } from '../run/run.ts';
import type { Background } from './background.ts';
import { briefingOf, fitBriefing } from './briefing.ts';
import { checkoutAround, isDisabled, type Checkout } from './checkout.ts';
import { EditReporter } from './edit-reporter.ts';
import { changedElsewhere } from './elsewhere.ts';
import { StopGate } from './stop-gate.ts';
import { glance } from './glance.ts';
import { guard } from './guard.ts';
import { baselineOf } from './baseline.ts';
import type { SessionHost } from './host.ts';
import { nudgeOf } from './nudge.ts';
import { checkSessionOptions } from './options.ts';
import type { PromptOptions, SessionOptions, StopOptions, ToolOptions } from './options.ts';
import { SessionStore } from './store.ts';
import { isBystander, leaveTrace } from './traces.ts';

export type StopAnswer = Pick<SessionAnswer, 'toAgent' | 'toUser'> &
  Required<Pick<SessionAnswer, 'outcome'>> & {
    /** Not redacted. */
    result?: VerifyResult;
  };

/** One conversation in a host. An adapter translates the host's events into these calls, and their answers back. */
export class Session implements AsyncDisposable {
  readonly id: string;
  readonly #host: SessionHost;
  readonly #background: Background;
  readonly #checkout: Checkout;
  readonly #store: SessionStore;
  readonly #edits: EditReporter;
  readonly #cwd: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #folders: string[];
  readonly #closed = new AbortController();
  readonly #takeTurn = takingTurns();
  #run: Run | undefined;

  /** @internal */
  constructor(host: SessionHost, background: Background, options: SessionOptions) {
    checkSessionOptions('openSession', options);
    const { root, user } = host.settings;
    this.id = options.id;
    this.#host = {
      ...host,
      elsewhere: async (signal) => changedElsewhere(this.#checkout, this.id, await this.#store.load(), signal),
    };
    this.#background = background;
    this.#checkout = checkoutAround(root);
    this.#store = new SessionStore(host, this.#checkout, options.id);
    this.#cwd = path.resolve(root, options.cwd ?? '.');
    this.#env = options.env ?? process.env;
    this.#folders = [root, ...(options.folders ?? []), ...(user.extraFolders ?? [])];
    this.#edits = new EditReporter(background, {
      cwd: this.#cwd,
      env: this.#env,
      mark: async () => (await this.#store.load()).mark,
      look: () => glance(this.#checkout, this.#closed.signal),
    });
  }

  /** That of the latest engineering prompt. It verifies against the task's baseline, and the session closes it. */
  get run(): Run | undefined {
    return this.#run;
  }

  /** Call it for every prompt: it takes the baseline. `context` is the pack, where the prompt asks for work. */
  async onPrompt(options: PromptOptions): Promise<Pick<SessionAnswer, 'context' | 'toUser'>> {
    checkSessionOptions('session.onPrompt', options);
    if (isDisabled(this.#env)) return {};
    this.#background.shellEnded(this.id);
    return await this.#inTurn(options.signal, {}, async (signal) => {
      const record = await this.#store.load();
      const named = pathsNamedIn(options.prompt).map((file) => path.resolve(this.#cwd, this.#inHome(file)));
      record.named = [...new Set([...record.named, ...named])].slice(-LIMITS.recordRows);
      const gate = this.#gateFor(record, {});
      await gate.take({ type: 'PROMPT' }, signal);
      this.#edits.forgetLastLook();
      const context = await this.#brief(record, options, signal);
      const toUser = gate.error && errorNotice((await this.#censor(false)).text(gate.error));
      return { ...(context && { context }), ...(toUser && { toUser }) };
    });
  }

  /** `refusal` says why the tool must not run. */
  async beforeTool(options: ToolOptions): Promise<Pick<SessionAnswer, 'refusal'>> {
    checkSessionOptions('session.beforeTool', options);
    if (isDisabled(this.#env)) return {};
    const { call, signal } = options;
    const checkout = this.#checkout;
    const bounds = { checkout, cwd: this.#cwd, env: this.#env, folders: this.#folders };
    let refusal = guard(call, bounds);
    if (refusal) {
      const listing = checkout.isGit ? await git(checkout.top, ['ls-files', '-z'], { signal }).catch(() => '') : '';
      const tracked = splitNul(listing).map((file) => path.join(checkout.top, file));
      refusal = guard(call, { ...bounds, tracked, named: this.#store.stored?.named });
    }
    if (refusal) return { refusal: refusal.message };
    leaveTrace(this.id, call, this.#cwd);
    await this.hear(nudgeOf(this.id, 'beforeTool', call));
    return {};
  }

  /** Starts background proof where the tool has edited. Call it also when the tool has failed. */
  async afterTool(options: ToolOptions): Promise<void> {
    checkSessionOptions('session.afterTool', options);
    if (isDisabled(this.#env)) return;
    leaveTrace(this.id, options.call, this.#cwd);
    await this.#store.ensure();
    await this.hear(nudgeOf(this.id, 'afterTool', options.call));
  }

  /** The gate. Only `blocked` keeps the agent from stopping. */
  async onStop(options: StopOptions = {}): Promise<StopAnswer> {
    checkSessionOptions('session.onStop', options);
    // A planning or reading turn is not answerable for what its siblings edit.
    if (isDisabled(this.#env) || /^(?:plan|read)$/.test(this.#env.UES_TURN ?? '')) return { outcome: 'unchanged' };
    const { waitMs = this.#host.settings.user.stopWaitMs } = options;
    return await this.#inTurn(options.signal, { outcome: 'unverified' }, async (signal) => {
      const gate = this.#gateFor(await this.#store.load(), options);
      await gate.take({ type: 'STOP', waitMs }, signal);
      this.#background.shellEnded(this.id);
      const { outcome = 'unverified', ...texts } = await gate.answer(() => this.#censor(true));
      return { outcome, ...texts, ...(gate.result && { result: gate.result }) };
    });
  }

  /** As `supervisor.verify`, against the task's baseline. */
  async verify(options: VerifyOptions = {}): Promise<VerifyResult> {
    checkOptions('verify', options);
    return await this.#verify(await this.#store.load(), options);
  }

  /** Ends its calls and its run. What is stored stays, for a session that is resumed. */
  async close(): Promise<void> {
    this.#closed.abort(new Fault('CLOSED', 'The session is closed.'));
    await this.#takeTurn(() => this.endRun());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal */
  async endRun(): Promise<void> {
    const run = this.#run;
    this.#run = undefined;
    await run?.close();
  }

  /** @internal Never rejects. */
  async hear(nudge: Nudge | undefined): Promise<void> {
    if (nudge && this.#host.settings.user.backgroundProof) await this.#edits.hear(nudge);
  }

  async #brief(record: SessionRecord, options: PromptOptions, signal: AbortSignal): Promise<string | undefined> {
    const { prompt, maxChars } = options;
    if (!mayBeTask(prompt)) return undefined;
    const baseline = async (): Promise<string | null> =>
      (await baselineOf(this.#checkout, await this.#store.load())).tree;
    const host = { ...this.#host, baseline };
    const task = taskIn(prompt).slice(0, LIMITS.taskChars);
    const run = await Run.start(host, { task, cwd: this.#cwd, env: this.#env, signal }, { isCopied: false });
    if (!isEngineering(task, run.record.grounded.length)) return run.close().then(() => undefined);
    await this.endRun();
    this.#run = run;
    run.report({ contextPressure: options.contextPressure });
    if (run.budget.executionProfile === 'DEEP' && host.canRemember) this.#store.save({ ...record, isDeep: true });
    // A host has no planning turn: an agent that is told to edit nothing yet would stop with only a plan.
    if (run.phase === 'planning') await run.submitPlan({ plan: '', signal });
    // An agent that `ues` has started has the pack in its prompt.
    if (this.#env.UES_TURN !== undefined) return undefined;
    const [pack, censor] = await Promise.all([run.pack(signal), this.#censor(true)]);
    const root = this.#cwd === host.settings.root ? undefined : host.settings.root;
    const text = briefingOf(censor.text(pack.text), run.budget, root);
    return fitBriefing(text, maxChars, `${this.#store.file}.md`);
  }

  #gateFor(record: SessionRecord, { onProgress }: StopOptions): StopGate {
    const background = this.#background;
    const follow: VerifyOptions['onProgress'] = (progress) => {
      background.log.take(progress);
      onProgress?.(progress);
    };
    return new StopGate({
      host: this.#host,
      background,
      checkout: this.#checkout,
      record,
      isBystander: () => isBystander(this.#checkout, this.id, record.start.atMs),
      save: () => this.#store.save(record),
      verify: (signal) => this.#verify(record, { signal, onProgress: follow }),
    });
  }

  async #verify(record: SessionRecord, given: VerifyOptions): Promise<VerifyResult> {
    const options: VerifyOptions = { env: this.#env, ...given, ...(record.isDeep && { risk: 'high' }) };
    if (this.#run) return await this.#run.verify(options);
    const { tree: baseline } = await baselineOf(this.#checkout, record);
    return await doubtOutside(this.#host, await this.#host.verify(options, { baseline }), baseline, options.signal);
  }

  #inHome(file: string): string {
    return file.replace(/^~/, () => this.#env.HOME ?? homedir());
  }

  #censor(usesLibrary: boolean): Promise<Censor> {
    return openCensor(this.#host.settings.root, { env: this.#env, usesLibrary });
  }

  /** Prompts and stops take turns. An error of ours becomes words for the user, beside `otherwise`. */
  async #inTurn<Answer extends object>(
    given: AbortSignal | undefined,
    otherwise: NoInfer<Answer>,
    work: (signal: AbortSignal) => Promise<Answer>,
  ): Promise<Answer> {
    using call = firstAbortOf(given, this.#closed.signal, this.#host.closed);
    const answer = this.#takeTurn(() => {
      call.signal.throwIfAborted();
      return work(call.signal);
    });
    try {
      return await unlessAborted(answer, call.signal);
    } catch (error) {
      call.signal.throwIfAborted();
      return { ...otherwise, toUser: errorNotice((await this.#censor(false)).text(messageOf(error))) };
    }
  }
}
