import { randomUUID } from 'node:crypto';
import type { Queue, QueueEvents } from 'bullmq';
import { Answer, type Job, type Order } from '../../../machines/contracts/team.ts';
import { TEAM } from '../../../machines/policy/team/limits.ts';
import { AT } from '../../shared/team/addresses.ts';
import { loadPeer, PREFIX, type Server } from '../../shared/team/server.ts';

export interface JobListener {
  onPulse(): void;
  /** Without an answer where no worker could give one. */
  onAnswer(units: string[], answer: Answer | undefined): Promise<void>;
}

/** Of a queue. Its others have lifetimes that BullMQ relies on. */
const LASTING_KEYS = ['meta', 'id', 'events', 'wait', 'active', 'marker', 'stalled'];

const ignore = (): void => undefined;

/** One gate's jobs, in BullMQ's queue. */
export class JobBoard implements Disposable {
  readonly #server: Server;
  readonly #project: string;
  readonly #queue: Queue<string>;
  readonly #events: QueueEvents;
  readonly #order = randomUUID();
  /** The units of each job that has not ended, by its id. */
  readonly #open = new Map<string, string[]>();

  private constructor(bullmq: typeof import('bullmq'), server: Server, project: string, name: string) {
    this.#server = server;
    this.#project = project;
    const streams = { events: { maxLen: TEAM.keptEvents } };
    // Their faults also reject the next command.
    this.#queue = new bullmq.Queue<string>(name, { connection: server.redis, prefix: PREFIX, streams }).on(
      'error',
      ignore,
    );
    // From the start of the stream, so that the end of a quick job cannot be missed.
    const reading = { connection: server.connection, prefix: PREFIX, lastEventId: '0', autorun: false };
    this.#events = new bullmq.QueueEvents(name, reading).on('error', ignore);
  }

  static async open(server: Server, project: string, nodeIdentity: string): Promise<JobBoard> {
    return new JobBoard(await loadPeer('bullmq', import('bullmq')), server, project, server.queueFor(nodeIdentity));
  }

  /** The cores of each worker, which its name ends with. */
  async workers(): Promise<number[]> {
    return (await this.#queue.getWorkers()).map(({ rawname = '' }) => Number(/:w:(\d{1,4})$/.exec(rawname)?.[1]) || 1);
  }

  async post(order: Order, batches: string[][], signal: AbortSignal): Promise<void> {
    const [server, project] = [this.#server, this.#project];
    signal.throwIfAborted();
    await server.write(AT.order(project, this.#order), order, TEAM.orderMs);
    signal.throwIfAborted();
    const jobs = batches.map((units, index) => {
      const jobId = `${this.#order}-${index}`;
      const job: Job = { project, order: this.#order, units, sentAtMs: Date.now() };
      this.#open.set(jobId, units);
      const data = server.cipher.seal(AT.job(this.#queue.name, jobId), job).toString('base64');
      return { name: 'tests', data, opts: { jobId, removeOnComplete: true, removeOnFail: true } };
    });
    await this.#queue.addBulk(jobs);
    await this.#letExpire([...this.#open.keys()]);
  }

  /** Settles when every job has ended and its answer has been taken. */
  collect(listener: JobListener): Promise<void> {
    return new Promise((resolve, reject) => {
      let taken = Promise.resolve();
      const onEnd = ({ jobId }: { jobId: string }): void => {
        const units = this.#open.get(jobId);
        if (!units || !this.#open.delete(jobId)) return;
        const isLast = this.#open.size === 0;
        listener.onPulse();
        taken = taken.then(async () => {
          const [answer] = await this.#server.read([AT.answer(jobId)], Answer);
          await listener.onAnswer(units, answer);
          await this.#server.remove([AT.answer(jobId)]);
        });
        taken.then(() => isLast && resolve(), reject);
      };
      const onPulse = ({ jobId }: { jobId: string }): void => {
        if (this.#open.has(jobId)) listener.onPulse();
      };
      this.#events.on('completed', onEnd).on('failed', onEnd).on('progress', onPulse).on('active', onPulse);
      this.#events.run().catch(reject);
    });
  }

  async renew(): Promise<void> {
    const [isThere] = await this.#server.renew([AT.order(this.#project, this.#order)], TEAM.orderMs);
    if (!isThere) throw new Error("the team's server has lost the jobs");
  }

  async withdraw(): Promise<void> {
    const ids = [...this.#open.keys()];
    this.#open.clear();
    await this.#server.remove([AT.order(this.#project, this.#order), ...ids.map(AT.answer)]);
    await Promise.all(ids.map((id) => this.#queue.remove(id)));
    await this.#letExpire([]);
  }

  /** BullMQ keeps a queue for ever, and the jobs of an asker that was killed until some worker comes. */
  async #letExpire(jobs: string[]): Promise<void> {
    const keys = [...LASTING_KEYS, ...jobs].map((name) => this.#queue.toKey(name));
    await this.#server.each(keys, (batch, key) => batch.pexpire(key, TEAM.jobValidMs));
  }

  [Symbol.dispose](): void {
    // A server that has stopped answering must not hold up the verdict.
    for (const user of [this.#events, this.#queue]) user.close().catch(ignore);
  }
}
