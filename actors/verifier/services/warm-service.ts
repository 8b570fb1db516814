import { fromCallback, fromPromise, toPromise, type Actor } from 'xstate';
import type { LeaseClass } from '../../../machines/contracts/governor.ts';
import { warmServiceMachine } from '../../../machines/warm-service.ts';
import { createChart } from '../../shared/chart.ts';
import { takeLease, type HeldLease } from '../../shared/lease.ts';
import type { Trace } from '../../shared/trace.ts';
import type { Peers } from '../peers.ts';

export interface Session {
  /** Rejects, or never settles, if the server should be replaced. */
  checkHealth(): Promise<void>;
}

/** One server's time under its lease. */
export interface Life {
  signal: AbortSignal;
  processes: Peers['processes'];
  died: () => void;
  /** Takes what ends the server's processes. It is called after the signal has aborted, and before the lease is let go. */
  atEnd: (end: () => Promise<void>) => void;
}

export interface ServiceSpec<S extends Session> {
  /** Specs with the same key share a server. */
  key: string;
  /** In place of the chart's own. */
  delays?: { answerTimeout: number; healthTimeout: number };
  /** Settles when the server is ready for a question. */
  start(life: Life): Promise<S>;
}

/** Gives a warm service's chart its effects. */
export class WarmService<S extends Session> {
  readonly #chart: Actor<typeof warmServiceMachine>;
  #session: Promise<S> | undefined;
  #question: { put: (session: S) => Promise<void>; settle: () => void } | undefined;
  #reaped: Promise<void> = Promise.resolve();

  constructor(spec: ServiceSpec<S>, leaseClass: LeaseClass, { governor, processes }: Peers, trace: Trace) {
    const server = fromCallback(({ sendBack }) => {
      const life = new AbortController();
      const died = (): void => sendBack({ type: 'DIED' });
      let endProcesses = (): Promise<void> => Promise.resolve();
      const lease = takeLease(governor, { class: leaseClass, width: 1 }, life.signal);
      this.#session = lease.then(() => {
        life.signal.throwIfAborted();
        return spec.start({ signal: life.signal, processes, died, atEnd: (end) => void (endProcesses = end) });
      });
      this.#session.then(() => sendBack({ type: 'READY' }), died);

      const end = async (): Promise<void> => {
        await using _lease: HeldLease | undefined = await lease.catch(() => undefined);
        await endProcesses();
      };
      return () => {
        life.abort();
        // A kernel that cannot be reached is closing, and ends the scope itself.
        this.#reaped = end().catch(() => undefined);
      };
    });
    const machine = warmServiceMachine.provide({
      actors: {
        server,
        checkHealth: fromPromise(async () => (await this.#session)?.checkHealth()),
        answer: fromPromise(async () => {
          const [question, session] = [this.#question, await this.#session];
          if (session) await question?.put(session);
          question?.settle();
        }),
        reap: fromPromise(async () => {
          // XState may start this effect before it has stopped the last one.
          await Promise.resolve();
          await this.#reaped;
        }),
      },
      delays: spec.delays ?? {},
      actions: { refuse: () => this.#question?.settle() },
    });
    this.#chart = createChart(trace, machine, { label: leaseClass }).start();
  }

  /**
   * Settles when `put` has run to its end, or never will: a newer question took its place, or no server can be had.
   * If a server is lost under it, `put` runs again with the next.
   */
  ask(put: (session: S) => Promise<void>): Promise<void> {
    this.#question?.settle();
    return new Promise((settle) => {
      this.#question = { put, settle };
      this.#chart.send({ type: 'ASK' });
    });
  }

  /** Settles when no process and no lease is left. */
  async evict(): Promise<void> {
    this.#chart.send({ type: 'EVICT' });
    await toPromise(this.#chart);
  }
}
