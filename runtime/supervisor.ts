import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import path from 'node:path';
import { createActor, fromPromise, toPromise } from 'xstate';
import { onAbort } from '../actors/shared/abort.ts';
import type { Settings } from '../actors/shared/actor.ts';
import { connect } from '../actors/shared/messaging.ts';
import type { StateFolder } from '../actors/shared/state-folder.ts';
import { Fault } from '../machines/contracts/fault.ts';
import { governorService, type LeaseUsage } from '../machines/contracts/governor.ts';
import { observerService, type Progress } from '../machines/contracts/observer.ts';
import type { Client, Message, Send } from '../machines/contracts/service.ts';
import type { VerifyResult } from '../machines/contracts/verdict.ts';
import { verifierService, type Explanation } from '../machines/contracts/verifier.ts';
import { LIMITS } from '../machines/policy/limits.ts';
import { runtimeFailure } from '../machines/policy/reasons.ts';
import { requestMachine } from '../machines/request.ts';
import { ACTORS } from './actors.ts';
import { Kernel, type ChildSpec } from './kernel/kernel.ts';
import { inThisThread, inWorker } from './kernel/placement.ts';
import { checkOptions, definedVariables, type CallOptions, type VerifyOptions, type WhyOptions } from './options.ts';

/** The calling thread is for a one-shot command that may find nothing to run. Everything else gets workers. */
export type Threads = 'workers' | 'calling-thread';

function childrenFor(settings: Settings, threads: Threads): ChildSpec[] {
  const workerScript = path.join(settings.assetFolder, 'worker.cjs');
  return Object.entries(ACTORS).map(([name, actor]) => ({
    ...actor,
    name,
    place:
      threads === 'workers'
        ? inWorker(workerScript, `ues ${name}`, { name, settings })
        : inThisThread(async (send) => (await actor.load()).start(settings, send)),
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
  readonly #state: StateFolder;
  readonly #kernel: Kernel;
  readonly #send: Send;
  readonly #governor: Client<typeof governorService>;
  readonly #listeners = new Map<string, VerifyOptions['onProgress']>();
  readonly #closed = new AbortController();
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(settings: Settings, state: StateFolder, threads: Threads, services: Record<string, Send>) {
    this.root = settings.root;
    this.#state = state;
    this.#kernel = new Kernel({
      children: childrenFor(settings, threads),
      services,
      reaperScript: path.join(settings.assetFolder, 'reaper.js'),
      onMessage: (message) => this.#overhear(message),
      onDeath: async (holder) => {
        if (this.#kernel.isAlive(governorService.name)) await this.#governor.releaseHolder({ holder });
      },
    });
    const send = this.#kernel.sendAs('supervisor');
    this.#send = async (message, signal) => {
      const call = new AbortController();
      using _caller = onAbort(signal, () => call.abort(signal?.reason));
      using _closing = onAbort(this.#closed.signal, () => call.abort(this.#closed.signal.reason));
      return await send(message, call.signal);
    };
    setMaxListeners(0, this.#closed.signal);
    this.#governor = connect(governorService, this.#send);
  }

  /** Proves the work tree. A failed check is a result; it rejects only for a bad option, an abort or an overload. */
  async verify(options: VerifyOptions = {}): Promise<VerifyResult> {
    const result = await this.ask(options, false);
    if (!result) throw new Error('The verifier deferred a request that allowed it to run.');
    return result;
  }

  /** Why each test ran or was reused, or which tests depend on a file. It runs nothing. */
  async why(options: WhyOptions = {}): Promise<Explanation> {
    checkOptions('why', options);
    const request = { path: options.path, env: definedVariables(options.env) };
    return await connect(verifierService, this.#send).why(request, options.signal);
  }

  /** The cap of each class of lease, and how many are held and awaited. */
  leases({ signal }: Pick<CallOptions, 'signal'> = {}): Promise<LeaseUsage> {
    return this.#governor.usage(undefined, signal);
  }

  /** Ends every thread and process. Calls in progress reject. */
  close(): Promise<void> {
    this.#closing ??= (async () => {
      this.#closed.abort(new Fault('CLOSED', 'The supervisor is closed.'));
      await this.#windDown();
      await this.#kernel.close();
      this.#state.close();
    })();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal Null when `onlyIfUnchanged` is set and there is work to do. */
  async ask(options: VerifyOptions, onlyIfUnchanged: boolean): Promise<VerifyResult | null> {
    checkOptions('verify', options);
    const { signal, release = false, acceptTestChanges = false, timeoutMs = LIMITS.verifyTimeoutMs } = options;
    const id = randomUUID();
    const request = {
      id,
      env: definedVariables(options.env),
      release,
      acceptTestChanges,
      onlyIfUnchanged,
      deep: options.risk === 'high',
    };
    const startMs = performance.now();
    const askVerifier = fromPromise(() => {
      const leftMs = Math.max(1, Math.round(timeoutMs - (performance.now() - startMs)));
      const send: Send = (message) => this.#send({ ...message, timeoutMs: leftMs + LIMITS.verifyGraceMs }, signal);
      return connect(verifierService, send).verify({ ...request, timeoutMs: leftMs });
    });
    this.#listeners.set(id, options.onProgress);
    const outcome = await toPromise(createActor(requestMachine.provide({ actors: { askVerifier } })).start());
    this.#listeners.delete(id);
    if ('answer' in outcome) return outcome.answer;
    signal?.throwIfAborted();
    if (outcome.fault.code === 'CLOSED' || outcome.fault.code === 'MAILBOX_FULL') throw outcome.fault;
    return unverified(outcome.fault, options, Math.round(performance.now() - startMs));
  }

  /** Lets a cancelled verification save what had passed. After that nothing new may start. */
  async #windDown(): Promise<void> {
    const send = this.#kernel.sendAs('supervisor');
    if (this.#kernel.isAlive(verifierService.name))
      await connect(verifierService, send)
        .settle()
        .catch(() => undefined);
    if (this.#kernel.isAlive(governorService.name))
      await connect(governorService, send)
        .drain()
        .catch(() => undefined);
  }

  #overhear({ to, input }: Message): void {
    if (to !== observerService.name) return;
    const progress = input as Progress;
    try {
      this.#listeners.get(progress.verification)?.(progress);
    } catch {
      // The host's listener has no say in the verdict.
    }
  }
}
