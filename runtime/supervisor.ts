import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import path from 'node:path';
import { firstAbortOf } from '../actors/shared/abort.ts';
import type { SharedSettings } from '../actors/shared/actor.ts';
import { digest } from '../actors/shared/digest.ts';
import { connect } from '../actors/shared/messaging.ts';
import type { StateFolder } from '../actors/shared/state-folder.ts';
import type { Budget } from '../machines/contracts/budget.ts';
import type { Lookup, Pack, SearchResult } from '../machines/contracts/context.ts';
import { Fault } from '../machines/contracts/fault.ts';
import { governorService, type LeaseUsage } from '../machines/contracts/governor.ts';
import { observerService, type Report } from '../machines/contracts/observer.ts';
import type { Diagnosis, Status, TimeReport } from '../machines/contracts/review.ts';
import type { AgentResult } from '../machines/contracts/run.ts';
import type { Client, Message, Send } from '../machines/contracts/service.ts';
import type { VerifyResult } from '../machines/contracts/verdict.ts';
import { verifierService, type Explanation } from '../machines/contracts/verifier.ts';
import type { Watched } from '../machines/contracts/watch.ts';
import { LIMITS } from '../machines/policy/limits.ts';
import { runtimeFailure } from '../machines/policy/reasons.ts';
import { ACTORS } from './actors.ts';
import type { Advisor, Listen } from './advisor.ts';
import { Kernel, type ChildSpec } from './kernel/kernel.ts';
import { inThisThread, inWorker } from './kernel/placement.ts';
import {
  checkAcceptance,
  checkOptions,
  definedVariables,
  type CallOptions,
  type VerifyOptions,
  type WhyOptions,
} from './options.ts';
import type { Recording } from './recording/recording.ts';
import { request } from './request.ts';
import type { Offer } from './resident/offer.ts';
import type { ReviewHost } from './review/host.ts';
import type { RunHost } from './run/host.ts';
import type { Abortable, AgentOptions, GrepOptions, ReadOptions, RunOptions } from './run/options.ts';
import type { Run } from './run/run.ts';
import type { Watch, WatchOptions } from './watch.ts';

const calls = (): Promise<typeof import('./run/calls.ts')> => import('./run/calls.ts');
const reviews = (): Promise<typeof import('./review/calls.ts')> => import('./review/calls.ts');

/** The calling thread is for a one-shot command that may find nothing to run. Everything else gets workers. */
export type Threads = 'workers' | 'calling-thread';

interface Asking {
  watched?: Watched;
  onlyIfUnchanged?: boolean;
  isProbe?: boolean;
  baseline?: string | null;
  /** The run that asks. */
  run?: string;
  /** When the time limit began, by `performance.now()`. */
  startMs?: number;
}

function childrenFor(settings: SharedSettings, threads: Threads, recording: Recording): ChildSpec[] {
  const workerScript = path.join(settings.assetFolder, 'worker.cjs');
  const { isInspected } = recording;
  return Object.entries(ACTORS).map(([name, actor]) => ({
    ...actor,
    name,
    place:
      threads === 'workers'
        ? inWorker(workerScript, `ues ${name}`, { name, settings, isInspected }, (traced) => recording.take(traced))
        : inThisThread(async (send) =>
            (await actor.load()).start({ ...settings, trace: recording.traceOf(name) }, send),
          ),
  }));
}

function unverified(fault: Fault, options: VerifyOptions, durationMs: number): VerifyResult {
  const shape = options.release ? 'RELEASE' : 'NORMAL';
  const reasons = [runtimeFailure(fault.message)];
  return { verdict: 'UNVERIFIED', reasons, ran: [], reused: [], failures: [], notes: [], shape, durationMs };
}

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
  readonly #recording: Recording;
  readonly #kernel: Kernel;
  readonly #send: Send;
  readonly #governor: Client<typeof governorService>;
  readonly #host: RunHost;
  readonly #listeners = new Map<string, VerifyOptions['onProgress']>();
  readonly #closed = new AbortController();
  #offer: Offer | undefined;
  #watch: Watch | undefined;
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(
    shared: SharedSettings,
    state: StateFolder,
    threads: Threads,
    services: Record<string, Send>,
    recording: Recording,
  ) {
    const settings = { ...shared, trace: recording.traceOf('supervisor') };
    this.root = settings.root;
    this.notes = [...settings.notes];
    this.journal = recording.journal;
    this.#state = state;
    this.#recording = recording;
    this.#kernel = new Kernel({
      children: childrenFor(shared, threads, recording),
      services,
      reaperScript: path.join(settings.assetFolder, 'reaper.js'),
      trace: settings.trace,
      onMessage: (message) => {
        this.#overhear(message);
        return recording.sent(message);
      },
      label: digest(settings.root),
      onDeath: async (holder) => {
        if (this.#kernel.isAlive(governorService.name)) await this.#governor.releaseHolder({ holder });
      },
    });
    const send = this.#kernel.sendAs('supervisor');
    this.#send = async (message, signal) => {
      using call = firstAbortOf(signal, this.#closed.signal);
      return await send(message, call.signal);
    };
    setMaxListeners(0, this.#closed.signal);
    this.#governor = connect(governorService, this.#send);
    this.#host = {
      settings,
      send: this.#send,
      verify: (options, asking) => this.prove(options, asking),
      closed: this.#closed.signal,
      releases: new Set(),
    };
  }

  /** Proves the work tree. A failed check is a result; it rejects only for a bad option, an abort or an overload. */
  verify(options: VerifyOptions = {}): Promise<VerifyResult> {
    return this.prove(options, {});
  }

  /** Verifies now, and again whenever an input changes. A supervisor has one watch at a time. */
  async watch(options: WatchOptions = {}): Promise<Watch> {
    const module = await import('./watch.ts');
    const closed = this.#closed.signal;
    closed.throwIfAborted();
    if (this.#watch)
      throw new Fault('BAD_OPTION', 'watch: this supervisor is already watching. Close that watch first.');
    const verify = (given: VerifyOptions, watched: Watched): Promise<VerifyResult> => this.prove(given, { watched });
    const watch = (this.#watch = new module.Watch(
      { send: this.#send, settings: this.#host.settings, verify, closed },
      options,
    ));
    void watch.ended.then(() => (this.#watch = undefined));
    return watch;
  }

  /** Begins a task. It settles once discovery has grounded the scope and the budget is decided. */
  async startRun(options: RunOptions): Promise<Run> {
    return await (await calls()).startRun(this.#host, options);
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

  /** Why each test ran or was reused, or which tests depend on a file. It runs nothing. */
  async why(options: WhyOptions = {}): Promise<Explanation> {
    checkOptions('why', options);
    const question = { path: options.path, env: definedVariables(options.env) };
    return await connect(verifierService, this.#send).why(question, options.signal);
  }

  /** Where the time of the last verification or run went, and what the journals show to have been wasted. */
  async report(options: Abortable = {}): Promise<TimeReport> {
    this.#recording.flush();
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
    return this.#governor.usage(undefined, signal);
  }

  /** Ends every thread and process. Calls in progress reject. */
  close(): Promise<void> {
    this.#closing ??= (async () => {
      this.#closed.abort(new Fault('CLOSED', 'The supervisor is closed.'));
      await this.#offer?.withdraw();
      await this.#windDown();
      await this.#kernel.close();
      this.#recording.close();
      this.#state.close();
    })();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal */
  async offer(): Promise<void> {
    const isVerifying = (): boolean => this.#kernel.hasCalls(verifierService.name);
    this.#offer = (await import('./resident/offer.ts')).offer({ supervisor: this, host: this.#host, isVerifying });
    await this.#offer.placed;
  }

  /** @internal Null when `onlyIfUnchanged` is set and there is work to do. */
  async ask(
    options: VerifyOptions,
    { onlyIfUnchanged = false, isProbe, baseline, run, watched, startMs = performance.now() }: Asking,
  ): Promise<VerifyResult | null> {
    checkOptions('verify', options);
    checkAcceptance(options);
    const { signal, release = false, acceptTestChanges = false, timeoutMs = LIMITS.verifyTimeoutMs } = options;
    const id = randomUUID();
    const question = {
      id,
      baseline,
      env: definedVariables(options.env),
      release,
      acceptTestChanges,
      onlyIfUnchanged,
      isProbe,
      watched,
      keepsWarm: !release && (watched ?? this.#watch ?? this.#offer) !== undefined,
      deep: options.risk === 'high',
    };
    if (run) this.#host.settings.trace.record({ type: 'verification', run, verification: id });
    this.#listeners.set(id, options.onProgress);
    const outcome = await request(this.#host.settings.trace, () => {
      const leftMs = Math.max(1, Math.round(timeoutMs - (performance.now() - startMs)));
      const send: Send = (message) => this.#send({ ...message, timeoutMs: leftMs + LIMITS.verifyGraceMs }, signal);
      return connect(verifierService, send).verify({ ...question, timeoutMs: leftMs, limitMs: timeoutMs });
    });
    this.#listeners.delete(id);
    this.#recording.flush();
    if ('answer' in outcome) return outcome.answer;
    signal?.throwIfAborted();
    if (outcome.fault.code === 'CLOSED' || outcome.fault.code === 'MAILBOX_FULL') throw outcome.fault;
    return unverified(outcome.fault, options, Math.round(performance.now() - startMs));
  }

  /** @internal */
  async prove(options: VerifyOptions, asking: Omit<Asking, 'onlyIfUnchanged'>): Promise<VerifyResult> {
    const result = await this.ask(options, asking);
    if (!result) throw new Error('The verifier deferred a request that allowed it to run.');
    return result;
  }

  get #reviewHost(): ReviewHost {
    this.#closed.signal.throwIfAborted();
    return { settings: this.#host.settings, state: this.#state, supervisor: this };
  }

  async #advisor(): Promise<Advisor> {
    const listen: Listen = (id, listener) => {
      this.#listeners.set(id, listener);
      return { [Symbol.dispose]: () => void this.#listeners.delete(id) };
    };
    return (await import('./advisor.ts')).advisorOver(this.#host, listen);
  }

  /** Lets a cancelled verification save what had passed. After that nothing new may start. */
  async #windDown(): Promise<void> {
    const send = this.#kernel.sendAs('supervisor');
    if (this.#kernel.isAlive(verifierService.name))
      await connect(verifierService, send)
        .settle()
        .catch(() => undefined);
    if (this.#kernel.isAlive('advisor')) await (await import('./advisor.ts')).closeAdvisor(send).catch(() => undefined);
    // An agent that is still running may yet destroy what was copied.
    await this.#kernel.endProcessesOf('supervisor');
    await Promise.allSettled([...this.#host.releases].map((release) => release(send)));
    if (this.#kernel.isAlive(governorService.name))
      await connect(governorService, send)
        .drain()
        .catch(() => undefined);
  }

  #overhear({ to, input }: Message): void {
    if (to !== observerService.name) return;
    const { progress } = input as Report;
    try {
      this.#listeners.get(progress.verification)?.(progress);
    } catch {
      // The host's listener has no say in the verdict.
    }
  }
}
