import { connect } from '../actors/shared/messaging.ts';
import type { StateFolder } from '../actors/shared/state-folder.ts';
import type { Budget } from '../machines/contracts/budget.ts';
import type { Lookup, Pack, SearchResult } from '../machines/contracts/context.ts';
import { Fault } from '../machines/contracts/fault.ts';
import { governorService, type LeaseUsage } from '../machines/contracts/governor.ts';
import type { Diagnosis, Status, TimeReport } from '../machines/contracts/review.ts';
import type { AgentResult } from '../machines/contracts/run.ts';
import type * as tools from '../machines/contracts/tools.ts';
import type { SessionAnswer } from '../machines/contracts/session.ts';
import type { VerifyResult } from '../machines/contracts/verdict.ts';
import { verifierService, type Explanation, type Exported, type Imported } from '../machines/contracts/verifier.ts';
import type { Watched } from '../machines/contracts/watch.ts';
import { teamVariables } from '../machines/policy/environment.ts';
import type { Advisor } from './advisor.ts';
import { askVerifier, type Asking } from './ask-verifier.ts';
import {
  checkOptions,
  definedVariables,
  type CallOptions,
  type ImportOptions,
  type VerifyOptions,
  type WhyOptions,
} from './options.ts';
import { persistent } from './request.ts';
import type { Offer } from './resident/offer.ts';
import type { ReviewHost } from './review/host.ts';
import { RunCommons } from './run/commons.ts';
import type { Abortable, AgentOptions, GrepOptions, ReadOptions, RunOptions } from './run/options.ts';
import type { Run } from './run/run.ts';
import type * as toolOptions from './run/tool-options.ts';
import type { Background } from './session/background.ts';
import type { SessionHost } from './session/host.ts';
import type { SessionOptions } from './session/options.ts';
import type { Session } from './session/session.ts';
import type { Switchboard } from './switchboard.ts';
import type { Watch, WatchOptions } from './watch.ts';

const calls = (): Promise<typeof import('./run/calls.ts')> => import('./run/calls.ts');
const toolCalls = (): Promise<typeof import('./run/tool-calls.ts')> => import('./run/tool-calls.ts');
const reviews = (): Promise<typeof import('./review/calls.ts')> => import('./review/calls.ts');

/** Runs the actors of one project. Get one from `createSupervisor`, and close it when done. */
export class Supervisor implements AsyncDisposable {
  /** Absolute, with links resolved. */
  readonly root: string;
  /** What is amiss in this set-up, such as a setting that was not valid. Every verdict repeats them. */
  readonly notes: readonly string[];
  /** Its worker starts with the first of these calls, or with a run's first consultation. */
  readonly advisor: Advisor = {
    ask: async (options) => await (await this.#advisor()).ask(options),
    status: async (options) => await (await this.#advisor()).status(options),
    login: async (options) => await (await this.#advisor()).login(options),
  };
  /** The id of its journal. */
  readonly journal: string;
  readonly #state: StateFolder;
  readonly #board: Switchboard;
  readonly #host: SessionHost;
  #background: Promise<Background> | undefined;
  #offer: Offer | undefined;
  #watch: Watch | undefined;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(board: Switchboard, state: StateFolder) {
    const { settings, send, closed, releases } = board;
    this.root = settings.root;
    this.notes = [...settings.notes];
    this.journal = board.recording.journal;
    this.#state = state;
    this.#board = board;
    const commons = new RunCommons(persistent(board));
    this.#host = {
      settings,
      send,
      closed,
      releases,
      commons,
      verify: (options, asking) => this.prove(options, asking),
      isWatched: () => this.#watch !== undefined,
      canRemember: !(state.isStandIn && settings.isOneShot),
    };
  }

  /** Proves the work tree. A failed check is a result; it rejects only for a bad option, an abort or an overload. */
  verify(options: VerifyOptions = {}): Promise<VerifyResult> {
    return this.prove(options, {});
  }

  /** Verifies now, and again whenever an input changes. A supervisor has one watch at a time. */
  async watch(options: WatchOptions = {}): Promise<Watch> {
    const module = await import('./watch.ts');
    const { send, settings, closed } = this.#board;
    closed.throwIfAborted();
    if (this.#watch)
      throw new Fault('BAD_OPTION', 'watch: this supervisor is already watching. Close that watch first.');
    const verify = (given: VerifyOptions, watched: Watched): Promise<VerifyResult> => this.prove(given, { watched });
    const watch = (this.#watch = new module.Watch({ send, settings, verify, closed }, options));
    void watch.ended.then(() => (this.#watch = undefined));
    return watch;
  }

  /** Begins a task. It settles once discovery has grounded the scope and the budget is decided. */
  async startRun(options: RunOptions): Promise<Run> {
    return await (await calls()).startRun(this.#host, options);
  }

  /** One conversation in a host: its prompts, the guards of its tools, and its stop gate. */
  async openSession(options: SessionOptions): Promise<Session> {
    return await this.sessionOver(this.#host, options);
  }

  /** For a host that tells of no edits: watches the files, and proves each edit until the abort or the supervisor's end. */
  async proveInBackground(options: CallOptions = {}): Promise<void> {
    (await import('./session/options.ts')).checkSessionOptions('proveInBackground', options);
    if (!this.#host.settings.user.backgroundProof) return;
    (await this.#openBackground()).followFiles(options.env ?? process.env, options.signal).catch(() => undefined);
  }

  /** The whole loop around a command-line agent: brief it, verify, and on FAIL escalate and try again. */
  async runAgent(options: AgentOptions): Promise<AgentResult> {
    return await (await calls()).runAgent(this.#host, options);
  }

  /** The budget that a run of this task would start with. */
  async plan(options: RunOptions): Promise<Budget> {
    return await (await calls()).plan(this.#host, options);
  }

  /** The first pack that a run of this task would give. */
  async context(options: RunOptions): Promise<Pack> {
    return await (await calls()).context(this.#host, options);
  }

  /** Ranks the files for a query, with the index brought up to date. */
  async search(options: Abortable & { query: string }): Promise<SearchResult> {
    return await (await calls()).search(this.#host, options);
  }

  /** Numbered lines of a file that is neither secret nor outside the root. */
  async read(options: ReadOptions): Promise<Lookup> {
    return await (await calls()).read(this.#host, options);
  }

  /** The lines that hold a text, each after its `path:line`. */
  async grep(options: GrepOptions): Promise<Lookup> {
    return await (await calls()).grep(this.#host, options);
  }

  /** What a file defines, with the lines of each. */
  async symbols(options: toolOptions.PathOptions): Promise<tools.Symbols> {
    return await (await toolCalls()).symbols(this.#host, options);
  }

  /** Where a symbol is defined: by the project's language server where one answers, and otherwise by the index. */
  async definition(options: toolOptions.SymbolOptions): Promise<tools.Places> {
    return await (await toolCalls()).places(this.#host, 'definition', options);
  }

  /** Where a symbol is used, likewise. */
  async references(options: toolOptions.SymbolOptions): Promise<tools.Places> {
    return await (await toolCalls()).places(this.#host, 'references', options);
  }

  /** The errors in one file. They have no bearing on a verdict. */
  async diagnostics(options: toolOptions.PathOptions): Promise<tools.Diagnostics> {
    return await (await toolCalls()).diagnostics(this.#host, options);
  }

  /** What `verify` would run now, and why. It runs nothing. */
  async verificationPlan(options: CallOptions = {}): Promise<tools.VerificationPlan> {
    return await (await toolCalls()).verificationPlan(this.#host, options);
  }

  /** Numbered lines of a saved output, or of a failure's log. */
  async evidence(options: toolOptions.EvidenceOptions): Promise<Lookup> {
    return await (await toolCalls()).evidence(this.#host, options);
  }

  /** A command's output without its noise, once the whole is saved and no evidence is shown to be lost. */
  async compact(options: toolOptions.CompactOptions): Promise<tools.Compaction> {
    return await (await toolCalls()).compact(this.#host, options);
  }

  /** As `run.tools`, where there is no run: every tool is shown. */
  async tools(options: toolOptions.ToolsOptions): Promise<tools.ToolSurface> {
    return await (await toolCalls()).tools(this.#host, options);
  }

  /** The tools that fit a query. */
  async findTools(options: toolOptions.FindToolsOptions): Promise<tools.FoundTools> {
    return await (await toolCalls()).findTools(this.#host, options);
  }

  /** Why each test ran or was reused, or which tests depend on a file. It runs nothing. */
  async why(options: WhyOptions = {}): Promise<Explanation> {
    checkOptions('why', options);
    const question = { path: options.path, env: definedVariables(options.env) };
    return await connect(verifierService, this.#board.send).why(question, options.signal);
  }

  /** The receipts that are valid now and can travel, sealed with `UES_TEAM_KEY`. It runs nothing. */
  async exportReceipts(options: CallOptions = {}): Promise<Exported> {
    checkOptions('exportReceipts', options);
    const question = { env: definedVariables(options.env), team: this.#teamOf(options) };
    return await connect(verifierService, this.#board.send).exportReceipts(question, options.signal);
  }

  /** Stores another machine's receipts. Each counts only where a verification finds it valid for these files. */
  async importReceipts(options: ImportOptions): Promise<Imported> {
    checkOptions('importReceipts', options);
    const question = { archive: options.archive, env: definedVariables(options.env), team: this.#teamOf(options) };
    return await connect(verifierService, this.#board.send).importReceipts(question, options.signal);
  }

  /** Where the time of the last verification or run went, and what the journals show to have been wasted. */
  async report(options: Abortable = {}): Promise<TimeReport> {
    this.#board.recording.flush();
    return await (await reviews()).report(this.#reviewHost, options);
  }

  /** The last verdict and whether it still holds, with the state around it. It runs nothing. */
  async status(options: CallOptions = {}): Promise<Status> {
    return await (await reviews()).status(this.#reviewHost, options);
  }

  /** What is wrong in this set-up, and how to fix it. It runs no gate and makes no request. */
  async doctor(options: CallOptions = {}): Promise<Diagnosis> {
    return await (await reviews()).doctor(this.#reviewHost, options);
  }

  /** The cap of each class of lease, and how many are held and awaited. */
  leases({ signal }: Pick<CallOptions, 'signal'> = {}): Promise<LeaseUsage> {
    return connect(governorService, this.#board.send).usage(undefined, signal);
  }

  /** Ends every thread and process. Calls in progress reject. */
  close(): Promise<void> {
    this.#closing ??= this.#board.close(() => this.#offer?.withdraw()).then(() => this.#state.close());
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal */
  async offer(): Promise<void> {
    const isVerifying = (): boolean => this.#board.isVerifying;
    const flush = (): void => this.#board.recording.flush();
    this.#offer = (await import('./resident/offer.ts')).offer({
      supervisor: this,
      host: this.#host,
      isVerifying,
      flush,
    });
    await this.#offer.placed;
  }

  /** @internal */
  get idleMs(): number {
    return this.#offer?.idleMs() ?? Infinity;
  }

  /** @internal For an agent whose task has no known start: all that differs from the last commit counts as its work. */
  async verifyUncommitted(options: VerifyOptions): Promise<VerifyResult> {
    const { doubtUncommitted } = await import('./run/outside.ts');
    return await doubtUncommitted(this.#host, await this.verify(options), options.signal);
  }

  /** @internal One event of a session whose other events reach other processes. */
  async answerOnce(options: SessionOptions, event: unknown): Promise<SessionAnswer> {
    const { answerEvent } = await import('./session/answer-event.ts');
    return await answerEvent(this.#host, await this.openSession(options), event, options.signal);
  }

  /** @internal Null when `onlyIfUnchanged` is set and there is work to do. */
  ask(options: VerifyOptions, asking: Asking): Promise<VerifyResult | null> {
    return askVerifier(this.#board, options, asking, (this.#watch ?? this.#offer) !== undefined);
  }

  /** @internal */
  async prove(options: VerifyOptions, asking: Omit<Asking, 'onlyIfUnchanged'>): Promise<VerifyResult> {
    const result = await this.ask(options, asking);
    if (!result) throw new Error('The verifier deferred a request that allowed it to run.');
    return result;
  }

  /** @internal `host` may hold the settings of a resident's caller. */
  async sessionOver(host: SessionHost, options: SessionOptions): Promise<Session> {
    const [module, background] = await Promise.all([import('./session/session.ts'), this.#openBackground()]);
    return new module.Session(host, background, options);
  }

  /** @internal For a worker, which drives the actors itself. */
  get send(): Switchboard['send'] {
    return this.#board.send;
  }

  #openBackground(): Promise<Background> {
    this.#board.closed.throwIfAborted();
    return (this.#background ??= import('./session/background.ts').then((module) => new module.Background(this.#host)));
  }

  #teamOf({ env = {} }: CallOptions): Record<string, string> {
    return teamVariables(definedVariables(env), this.#board.settings.env);
  }

  get #reviewHost(): ReviewHost {
    this.#board.closed.throwIfAborted();
    return { settings: this.#host.settings, state: this.#state, supervisor: this };
  }

  async #advisor(): Promise<Advisor> {
    return (await import('./advisor.ts')).advisorOver(this.#host, (id, listener) => this.#board.listen(id, listener));
  }
}
