import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { fromPromise, waitFor, type Actor } from 'xstate';
import type { AdvisorStatus } from '../../machines/contracts/advisor.ts';
import { POOL } from '../../machines/policy/advisor/bounds.ts';
import { sessionPoolMachine } from '../../machines/session-pool.ts';
import { createChart } from '../shared/chart.ts';
import type { Trace } from '../shared/trace.ts';
import type { Provider } from './providers/provider.ts';
import { Session } from './session.ts';

/** Gives the pool's chart its effects. */
export class Pool {
  readonly #provider: Provider;
  readonly #trace: Trace;
  readonly #chart: Actor<typeof sessionPoolMachine>;
  readonly #sessions = new LRUCache<string, Session>({
    max: POOL.sessions,
    dispose: (session) => void session.evict(),
  });

  constructor(provider: Provider, trace: Trace) {
    this.#trace = trace;
    this.#provider = provider;
    const evict = fromPromise<string, { session: string }>(async ({ input: { session } }) => {
      await this.#sessions.peek(session)?.evict();
      return session;
    });
    this.#chart = createChart(trace, sessionPoolMachine.provide({ actors: { evict } })).start();
  }

  get usage(): AdvisorStatus['pool'] {
    const { writers, waiting, mostWriters } = this.#chart.getSnapshot().context;
    const conversations = [...this.#sessions.values()].filter(({ isOpen }) => isOpen).length;
    return { conversations, writers: writers.length, mostWriters, waiting: waiting.length };
  }

  session(name: string): Session {
    const session = this.#sessions.get(name) ?? new Session(this.#provider, this.#trace);
    this.#sessions.set(name, session);
    return session;
  }

  /** Waits to be the one writer. */
  async claim(session: string, signal: AbortSignal): Promise<Disposable> {
    const id = randomUUID();
    const release = (): void => this.#chart.send({ type: 'RELEASE', id });
    this.#chart.send({ type: 'CLAIM', claim: { id, session } });
    try {
      await waitFor(this.#chart, ({ context }) => context.writers.some((writer) => writer.id === id), { signal });
      return { [Symbol.dispose]: release };
    } catch (error) {
      release();
      throw error;
    }
  }

  async leave(session: string): Promise<void> {
    await this.#sessions.peek(session)?.evict();
    this.#sessions.delete(session);
    this.#chart.send({ type: 'LEFT', session });
  }
}
