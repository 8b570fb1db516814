import path from 'node:path';
import type { Piscina } from 'piscina';
import type { LeaseRequest } from '../../machines/contracts/governor.ts';
import type { Settings } from './actor.ts';
import { takeLease, type Governor } from './lease.ts';

type Input<Task> = Task extends (input: infer Given) => unknown ? Given : never;
type Result<Task> = Task extends (input: never) => infer Returned ? Awaited<Returned> : never;

export interface PoolPlan<Tasks> {
  /** The built file, in the asset folder, that exports the tasks. */
  bundle: string;
  threads: number;
  /** Held while a batch runs. */
  lease: Pick<LeaseRequest, 'class' | 'width'>;
  /** Starting a thread costs more than a small batch does. Up to `most` inputs run in the caller's, until there is one. */
  here?: { load: () => Promise<Tasks>; most: Partial<Record<keyof Tasks, number>> };
}

const IDLE_THREAD_MS = 30_000;
const MAX_THREADS = 4;

/** Stateless CPU work, on threads that start when it is first needed. `Tasks` is the type of the bundle's module. */
export class Pool<Tasks> {
  readonly #settings: Settings;
  readonly #governor: Governor;
  readonly #plan: PoolPlan<Tasks>;
  #piscina: Promise<Piscina> | undefined;

  constructor(settings: Settings, governor: Governor, plan: PoolPlan<Tasks>) {
    this.#settings = settings;
    this.#governor = governor;
    this.#plan = plan;
  }

  /** One task in flight for each thread, under a lease, so that piscina's queue stays short. */
  async map<Name extends keyof Tasks & string>(
    name: Name,
    inputs: Input<Tasks[Name]>[],
    signal?: AbortSignal,
  ): Promise<Result<Tasks[Name]>[]> {
    if (inputs.length === 0) return [];
    const { bundle, threads, lease, here } = this.#plan;
    if (here && !this.#piscina && inputs.length <= (here.most[name] ?? 0)) {
      const task = (await here.load())[name] as (input: Input<Tasks[Name]>) => Promise<Result<Tasks[Name]>>;
      return await Promise.all(inputs.map((input) => task(input)));
    }
    const maxThreads = Math.min(threads, MAX_THREADS);
    this.#piscina ??= import('piscina').then(({ Piscina }) => {
      const filename = path.join(this.#settings.assetFolder, bundle);
      return new Piscina({ filename, minThreads: 0, maxThreads, idleTimeout: IDLE_THREAD_MS, recordTiming: false });
    });
    await using _lease = await takeLease(
      this.#governor,
      { ...lease, width: Math.min(lease.width, maxThreads) },
      signal,
    );
    const piscina = await this.#piscina;
    const results: Result<Tasks[Name]>[] = [];
    const queue = inputs.entries();
    const work = async (): Promise<void> => {
      for (const [index, input] of queue) {
        results[index] = (await piscina.run(input, { name, signal })) as Result<Tasks[Name]>;
      }
    };
    await Promise.all(Array.from({ length: maxThreads }, work));
    return results;
  }

  async close(): Promise<void> {
    await (await this.#piscina)?.destroy();
  }
}
