import path from 'node:path';
import type { Piscina } from 'piscina';
import type { Settings } from '../shared/actor.ts';
import { takeLease, type Governor } from '../shared/lease.ts';
import type * as tasks from './pool-tasks.ts';

type Tasks = typeof tasks;
type Result<Name extends keyof Tasks> = Awaited<ReturnType<Tasks[Name]>>;

const IDLE_THREAD_MS = 30_000;
const MAX_THREADS = 4;

/** Stateless CPU work, on threads that start when it is first needed. */
export class Pool {
  readonly #settings: Settings;
  readonly #governor: Governor;
  #piscina: Promise<Piscina> | undefined;

  constructor(settings: Settings, governor: Governor) {
    this.#settings = settings;
    this.#governor = governor;
  }

  /** One task in flight for each thread, under a lease, so that piscina's queue stays short. */
  async map<Name extends keyof Tasks>(name: Name, inputs: Parameters<Tasks[Name]>[0][]): Promise<Result<Name>[]> {
    if (inputs.length === 0) return [];
    const { assetFolder, cores } = this.#settings;
    // Half the cores: the project's tests are usually running beside us.
    const maxThreads = Math.min(Math.ceil(cores / 2), MAX_THREADS);
    this.#piscina ??= import('piscina').then(({ Piscina }) => {
      const filename = path.join(assetFolder, 'pool-tasks.js');
      return new Piscina({ filename, minThreads: 0, maxThreads, idleTimeout: IDLE_THREAD_MS, recordTiming: false });
    });
    await using _lease = await takeLease(this.#governor, { class: 'IO_HEAVY', width: 1 });
    const piscina = await this.#piscina;
    const results: Result<Name>[] = [];
    const queue = inputs.entries();
    const work = async (): Promise<void> => {
      for (const [index, input] of queue) results[index] = (await piscina.run(input, { name })) as Result<Name>;
    };
    await Promise.all(Array.from({ length: maxThreads }, work));
    return results;
  }

  async close(): Promise<void> {
    await (await this.#piscina)?.destroy();
  }
}
