import { setMaxListeners } from 'node:events';
import path from 'node:path';
import type { Settings, SharedSettings } from '../actors/shared/actor.ts';
import { digest } from '../actors/shared/digest.ts';
import { connect } from '../actors/shared/messaging.ts';
import { Fault } from '../machines/contracts/fault.ts';
import { governorService } from '../machines/contracts/governor.ts';
import { observerService, type Progress, type Report } from '../machines/contracts/observer.ts';
import type { Message, Send } from '../machines/contracts/service.ts';
import { verifierService } from '../machines/contracts/verifier.ts';
import { ACTORS, type ActorName } from './actors.ts';
import { Kernel, type ChildSpec } from './kernel/kernel.ts';
import { inThisThread, inWorker } from './kernel/placement.ts';
import { notify } from './notify.ts';
import type { Recording } from './recording/recording.ts';
import { Verifications } from './verifications.ts';

/** The calling thread is for a one-shot command that may find nothing to run. Everything else gets workers. */
export type Threads = 'workers' | 'calling-thread';

type Listener = ((progress: Progress) => void) | undefined;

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

/** A supervisor's line to its actors: their kernel, their progress, and the order in which they close. */
export class Switchboard {
  readonly settings: Settings;
  readonly recording: Recording;
  /** Rejects once closing has begun. */
  readonly send: Send;
  /** Called while closing, once no agent is running, with a way to send that still works. */
  readonly releases = new Set<(send: Send) => Promise<void>>();
  readonly verifications = new Verifications(this);
  readonly #kernel: Kernel;
  readonly #lastSend: Send;
  readonly #listeners = new Map<string, Listener>();
  readonly #closed = new AbortController();

  constructor(shared: SharedSettings, threads: Threads, services: Record<string, Send>, recording: Recording) {
    this.settings = { ...shared, trace: recording.traceOf('supervisor') };
    this.recording = recording;
    this.#kernel = new Kernel({
      children: childrenFor(shared, threads, recording),
      services,
      reaperScript: path.join(shared.assetFolder, 'reaper.js'),
      trace: this.settings.trace,
      onMessage: (message) => {
        this.#overhear(message);
        return recording.sent(message);
      },
      label: digest(shared.root),
      onDeath: async (holder) => {
        if (this.#kernel.isAlive(governorService.name))
          await connect(governorService, this.send).releaseHolder({ holder });
      },
    });
    this.#lastSend = this.#kernel.sendAs('supervisor');
    this.send = this.#kernel.sendAs('supervisor', this.closed);
    setMaxListeners(0, this.closed);
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  get isVerifying(): boolean {
    return this.#kernel.hasCalls(verifierService.name);
  }

  startAhead(names: ActorName[]): void {
    this.#kernel.startAhead(names);
  }

  /** To the progress that is reported under this id. */
  listen(id: string, listener: Listener): Disposable {
    this.#listeners.set(id, listener);
    return { [Symbol.dispose]: () => void this.#listeners.delete(id) };
  }

  /** Calls in progress reject at once. `first` runs before any actor winds down. */
  async close(first: () => Promise<void> | undefined): Promise<void> {
    this.#closed.abort(new Fault('CLOSED', 'The supervisor is closed.'));
    await first();
    await this.#windDown();
    await this.#kernel.close();
    this.recording.close();
  }

  /** Lets a cancelled verification save what had passed. After that nothing new may start. */
  async #windDown(): Promise<void> {
    const send = this.#lastSend;
    const ifAlive = async (name: string, ask: () => Promise<unknown>): Promise<unknown> =>
      this.#kernel.isAlive(name) && (await ask().catch(() => undefined));
    await ifAlive(verifierService.name, () => connect(verifierService, send).settle());
    await ifAlive('advisor', async () => (await import('./advisor.ts')).closeAdvisor(send));
    // An agent that is still running may yet destroy what was copied.
    await this.#kernel.endProcessesOf('supervisor');
    await Promise.allSettled([...this.releases].map((release) => release(send)));
    await ifAlive(governorService.name, () => connect(governorService, send).drain());
  }

  #overhear({ to, input }: Message): void {
    if (to !== observerService.name) return;
    const { progress } = input as Report;
    notify(this.#listeners.get(progress.verification), progress);
  }
}
