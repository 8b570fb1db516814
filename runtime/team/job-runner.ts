import { setInterval as every } from 'node:timers/promises';
import type { Job as QueuedJob } from 'bullmq';
import { firstAbortOf } from '../../actors/shared/abort.ts';
import { AT } from '../../actors/shared/team/addresses.ts';
import type { Address } from '../../actors/shared/team/cipher.ts';
import { describeTrouble, type Server } from '../../actors/shared/team/server.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import { Job, Order } from '../../machines/contracts/team.ts';
import type { Access } from '../../machines/policy/team/access.ts';
import { inExchanges } from '../../machines/policy/team/jobs.ts';
import { TEAM } from '../../machines/policy/team/limits.ts';
import type { Download } from './checkout.ts';
import { placeFor, type Seat } from './seat.ts';
import type { WorkerEvent } from './worker-event.ts';
import { Workshop } from './workshop.ts';

export interface Surroundings {
  access: Access;
  server: Server;
  seat: Seat;
  env: Environment;
  tell(event: WorkerEvent): void;
}

/** Takes a worker's jobs, one at a time, from their signature to their answer. */
export class JobRunner implements AsyncDisposable {
  readonly #around: Surroundings;
  #workshop: Workshop | undefined;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  /** Rejects only if `closing` aborts, or the server cannot be reached. */
  async run(queued: QueuedJob<unknown>, closing: AbortSignal): Promise<void> {
    const { server, access } = this.#around;
    const tell = (event: WorkerEvent): void => this.#around.tell(event);
    const { id = '', queueName, data } = queued;
    const job = server.cipher.open(AT.job(queueName, id), Buffer.from(String(data), 'base64'), Job);
    if (!job || Date.now() - job.sentAtMs > TEAM.jobValidMs)
      return tell({ type: 'note', text: "Refused a job that is too old, or not signed with the team's key." });
    const orderAt = AT.order(job.project, job.order);
    const [order] = await server.read([orderAt], Order);
    if (!order) return tell({ type: 'note', text: 'Dropped a job that its asker has withdrawn.' });

    const startMs = performance.now();
    const over = new AbortController();
    using _pulses = { [Symbol.dispose]: () => over.abort() };
    using limit = firstAbortOf(closing, over.signal, AbortSignal.timeout(2 * TEAM.jobMs));
    this.#pulse(queued, orderAt, over.signal).then(
      () => over.abort(new Error('its asker has withdrawn it')),
      (error: unknown) => over.abort(error),
    );
    tell({ type: 'started', files: job.units });
    try {
      const download = this.#downloadOf(job.project, limit.signal);
      const onInstall = (command: string): void => tell({ type: 'installing', command });
      const task = { job: id, orderId: job.order, order, units: job.units, download, onInstall };
      const { sealed, ...tally } = await (await this.#workshopFor(job.project)).run(task, limit.signal);
      await server.put([[AT.answer(id), Buffer.from(sealed, 'base64')]], TEAM.jobMs);
      tell({ type: 'finished', files: job.units, ...tally, durationMs: Math.round(performance.now() - startMs) });
    } catch (error) {
      closing.throwIfAborted();
      const problem = describeTrouble(access, over.signal.aborted ? over.signal.reason : error);
      tell({ type: 'note', text: `Gave up a job: ${problem}.` });
      if (!over.signal.aborted) await server.write(AT.answer(id), { failed: [], problem }, TEAM.jobMs);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#workshop?.[Symbol.asyncDispose]();
  }

  /** Shows the asker that its job is in hand. Settles when its order has gone. */
  async #pulse(queued: QueuedJob<unknown>, orderAt: Address, signal: AbortSignal): Promise<void> {
    const { server } = this.#around;
    for await (const _ of every(TEAM.pulseMs, undefined, { signal })) {
      if (!(await server.redis.exists(server.keyOf(orderAt)))) return;
      await queued.updateProgress(0);
    }
  }

  async #workshopFor(project: string): Promise<Workshop> {
    const folder = placeFor(this.#around.seat, project);
    if (this.#workshop?.folder === folder) return this.#workshop;
    await this[Symbol.asyncDispose]();
    return (this.#workshop = new Workshop(folder, this.#around.env));
  }

  #downloadOf(project: string, signal: AbortSignal): Download {
    const { server } = this.#around;
    return async function* (files) {
      for (const batch of inExchanges(files)) {
        signal.throwIfAborted();
        const addresses = batch.map((file) => AT.file(project, file.digest));
        const contents = await server.readBytes(addresses);
        // The asker uploads only what is absent, so a damaged file would stay for good.
        await server.remove(addresses.filter((_, index) => !contents[index]));
        for (const [index, file] of batch.entries()) {
          const content = contents[index];
          if (!content) throw new Error(`the server has no signed copy of ${file.path}`);
          yield [file, content];
        }
      }
    };
  }
}
