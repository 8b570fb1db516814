import { fromCallback, fromPromise, waitFor, type Actor } from 'xstate';
import { createChart } from '../../actors/shared/chart.ts';
import type { Delivery } from '../../actors/shared/link.ts';
import type { Trace } from '../../actors/shared/trace.ts';
import { Fault, messageOf } from '../../machines/contracts/fault.ts';
import type { Message, Send } from '../../machines/contracts/service.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { supervisionMachine } from '../../machines/supervision.ts';
import { idleClock } from './idle-clock.ts';
import { PING, type PlacedActor, type Placement } from './placement.ts';

export interface ChildHooks {
  /** Routes what the child sends. */
  send: Send;
  /** Called as the child's life ends, before `reap`. Must not throw. */
  ended(fault: Fault): void;
  /** Frees what the child owned. It does not restart before this settles. Must not reject. */
  reap(): Promise<void>;
}

const RUNNING = { alive: 'running' } as const;

/** One actor under its supervision chart. */
export class Child {
  readonly #name: string;
  readonly #chart: Actor<typeof supervisionMachine>;
  #actor: PlacedActor | undefined;
  /** Calls that wait for it to start. A later one must not overtake them. */
  #waiting = 0;
  #reaped: Promise<void> = Promise.resolve();

  constructor(name: string, place: Placement, hooks: ChildHooks, trace: Trace) {
    this.#name = name;
    const thread = fromCallback(({ sendBack }) => {
      const life = new AbortController();
      const died = (cause: string): void => sendBack({ type: 'DIED', cause });
      // Messages of a dead thread may still be on their way, and must start nothing.
      const send: Send = (message, signal) =>
        life.signal.aborted ? Promise.reject(life.signal.reason as Fault) : hooks.send(message, signal);
      try {
        this.#actor = place(send, died);
        this.#ping().then(
          () => sendBack({ type: 'READY' }),
          (error) => died(messageOf(error)),
        );
      } catch (error) {
        died(messageOf(error));
      }
      return () => {
        const fault = new Fault('WORKER_DIED', `The ${name} stopped.`);
        life.abort(fault);
        hooks.ended(fault);
        this.#reaped = this.#end(hooks);
      };
    });
    const reap = fromPromise(async () => {
      // XState may start this effect before it has stopped the last one.
      await Promise.resolve();
      await this.#reaped;
    });
    const machine = supervisionMachine.provide({ actors: { thread, reap } });
    this.#chart = createChart(trace, machine, { clock: idleClock, label: name }).start();
  }

  get isAlive(): boolean {
    return this.#chart.getSnapshot().matches('alive');
  }

  /** Starts the actor, unless it is alive or has failed. */
  demand(): void {
    // Even an event that the chart ignores wakes every call that waits on it.
    if (this.#chart.getSnapshot().can({ type: 'DEMAND' })) this.#chart.send({ type: 'DEMAND' });
  }

  /** Starts the actor on first use, and waits out a restart. Calls keep their order. */
  post(message: Message, delivered: () => void): Delivery {
    if (this.#waiting === 0 && this.#chart.getSnapshot().matches(RUNNING)) return this.#deliver(message, delivered);
    const waiting = new AbortController();
    let delivery: Delivery | undefined;
    return {
      reply: this.#whenRunning(waiting.signal, () => (delivery = this.#deliver(message, delivered)).reply),
      cancel: (reason) => (delivery ? delivery.cancel(reason) : waiting.abort(reason)),
    };
  }

  kill(cause: string): void {
    this.#chart.send({ type: 'DIED', cause });
  }

  /** After a missed deadline: a thread that is stuck, and not merely slow, is replaced. */
  killIfUnresponsive(): void {
    const actor = this.#actor;
    const timer = idleClock.setTimeout(() => {
      if (actor === this.#actor) this.kill('it stopped answering');
    }, LIMITS.workerPingTimeoutMs);
    const answered = (): void => clearTimeout(timer);
    this.#ping().then(answered, answered);
  }

  async stop(): Promise<void> {
    this.#chart.send({ type: 'STOP' });
    await waitFor(this.#chart, (state) => state.matches('stopped'));
  }

  #deliver(message: Message, delivered: () => void): Delivery {
    if (!this.#actor) throw new Fault('WORKER_DIED', `The ${this.#name} stopped.`);
    delivered();
    return this.#actor.post(message);
  }

  async #whenRunning(signal: AbortSignal, deliver: () => Promise<unknown>): Promise<unknown> {
    this.#waiting++;
    using _waiting = { [Symbol.dispose]: () => this.#waiting-- };
    this.demand();
    const state = await waitFor(
      this.#chart,
      (now) => now.matches(RUNNING) || now.matches('failed') || now.matches('stopped'),
      { signal },
    );
    signal.throwIfAborted();
    // Not awaited: it stops waiting here, and not when its reply comes.
    if (!state.matches('failed')) return deliver();
    const { deaths, cause } = state.context;
    throw new Fault('RESTART_LIMIT', `The ${this.#name} died ${deaths} times in a row, last because ${cause}.`);
  }

  async #ping(): Promise<void> {
    await this.#actor?.post({ from: 'kernel', to: this.#name, method: PING, input: undefined, timeoutMs: 0 }).reply;
  }

  async #end(hooks: ChildHooks): Promise<void> {
    const actor = this.#actor;
    this.#actor = undefined;
    await Promise.allSettled([actor?.stop(), hooks.reap()]);
  }
}
