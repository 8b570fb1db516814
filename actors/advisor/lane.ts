import { rmSync } from 'node:fs';
import path from 'node:path';
import { fromPromise, toPromise, waitFor, type Actor } from 'xstate';
import type { Figure } from '../../machines/contracts/figure.ts';
import { Observation } from '../../machines/contracts/provider.ts';
import { POOL } from '../../machines/policy/advisor/bounds.ts';
import { contextWindowOf } from '../../machines/policy/advisor/rotation.ts';
import { providerMachine } from '../../machines/provider.ts';
import { onAbort } from '../shared/abort.ts';
import type { Settings } from '../shared/actor.ts';
import { createChart } from '../shared/chart.ts';
import { digest } from '../shared/digest.ts';
import { statOf } from '../shared/paths.ts';
import { readRecord, writeRecord } from '../shared/records.ts';
import type { Provider } from './providers/provider.ts';

type Exchange = (signal: AbortSignal) => Promise<Observation>;

/** Gives the provider's chart its effects. Only the pool's writer may ask. */
export class Lane {
  readonly provider: Provider;
  readonly #settings: Settings;
  readonly #chart: Actor<typeof providerMachine>;
  /** A time-out is the one failure that is costly to find again, so the next process hears of it. */
  readonly #lastTimeout: string;
  #exchange: Exchange | undefined;

  constructor(provider: Provider, settings: Settings) {
    this.provider = provider;
    this.#settings = settings;
    const identity = digest(JSON.stringify([provider.name, provider.address, provider.model]));
    this.#lastTimeout = path.join(settings.stateFolder, 'advisor', `timeout.${identity}`);
    const machine = providerMachine.provide({
      actors: {
        probe: fromPromise(async ({ signal }) => this.#keep(await provider.probe(signal))),
        exchange: fromPromise(async ({ signal }) => {
          if (!this.#exchange) throw new Error('There is no message to send.');
          return this.#keep(await this.#exchange(signal));
        }),
        close: fromPromise(() => provider.close()),
      },
    });
    this.#chart = createChart(settings.trace, machine, { label: provider.name }).start();
    const isRecent = Date.now() - (statOf(this.#lastTimeout)?.mtimeMs ?? 0) < POOL.restMs;
    const observation = isRecent && readRecord(this.#lastTimeout, Observation);
    if (observation) this.#chart.send({ type: 'OBSERVED', observation });
  }

  get latest(): Observation {
    return this.#chart.getSnapshot().context.latest;
  }

  get window(): Figure & { value: number } {
    return contextWindowOf(this.provider.contextWindow(), this.#settings.user.advisorContextTokens);
  }

  /** Runs `exchange` if the provider is observed ready, and answers with its state afterwards. */
  async ask(exchange: Exchange, insists: boolean, signal: AbortSignal): Promise<Observation> {
    this.#exchange = exchange;
    this.#chart.send({ type: 'ASK', insists });
    using _withdrawal = onAbort(signal, () => this.#chart.send({ type: 'WITHDRAW' }));
    return (await waitFor(this.#chart, ({ context }) => !context.isAsked)).context.latest;
  }

  async look(signal: AbortSignal): Promise<void> {
    this.#chart.send({ type: 'LOOK' });
    await waitFor(this.#chart, (state) => !state.matches({ live: 'probing' }), { signal });
  }

  observe(observation: Observation): void {
    this.#chart.send({ type: 'OBSERVED', observation: this.#keep(observation) });
  }

  async close(): Promise<void> {
    this.#chart.send({ type: 'CLOSE' });
    await toPromise(this.#chart);
  }

  #keep(observation: Observation): Observation {
    if (observation.state === 'timeout') writeRecord(this.#lastTimeout, observation);
    else if (statOf(this.#lastTimeout)) rmSync(this.#lastTimeout, { force: true });
    return observation;
  }
}
