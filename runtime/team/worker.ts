import { availableParallelism } from 'node:os';
import path from 'node:path';
import type { Job, Worker } from 'bullmq';
import { unlessAborted } from '../../actors/shared/abort.ts';
import { describeTrouble, loadPeer, PREFIX, Server } from '../../actors/shared/team/server.ts';
import { userFolder } from '../../actors/shared/user-folder.ts';
import { findNode } from '../../actors/verifier/node-runtime.ts';
import { Fault } from '../../machines/contracts/fault.ts';
import { withoutTeam } from '../../machines/policy/environment.ts';
import { readAccess } from '../../machines/policy/team/access.ts';
import { TEAM } from '../../machines/policy/team/limits.ts';
import { notify } from '../notify.ts';
import { checkOptions, definedVariables } from '../options.ts';
import { JobRunner, type Surroundings } from './job-runner.ts';
import { takeSeat } from './seat.ts';
import type { WorkerEvent } from './worker-event.ts';

export type { WorkerEvent };

export interface WorkerOptions {
  /** Holds the checkouts. Several workers can share one. By default `ues/workers` in the user's data folder. */
  folder?: string;
  /** Names the server and the key. Installs and tests get the rest of it. `process.env` by default. */
  env?: NodeJS.ProcessEnv;
  /** What it throws is dropped. */
  onEvent?: (event: WorkerEvent) => void;
  /** Aborts the start. */
  signal?: AbortSignal;
}

type BullMq = typeof import('bullmq');

/** Runs the team's code, one job at a time on all its cores. Get one from `startWorker`, and close it when done. */
export class TeamWorker implements AsyncDisposable {
  /** Settles when it has closed: on request, or because another worker has taken its folder. */
  readonly closed: Promise<void>;
  readonly #around: Surroundings;
  readonly #runner: JobRunner;
  readonly #worker: Worker;
  readonly #closing: AbortController;
  #current: Promise<unknown> = Promise.resolve();

  private constructor(bullmq: BullMq, around: Surroundings, queue: string, closing: AbortController) {
    this.#around = around;
    this.#closing = closing;
    this.#runner = new JobRunner(around);
    let lastTrouble = '';
    this.#worker = new bullmq.Worker(queue, (job, token) => (this.#current = this.#take(bullmq, job, token)), {
      connection: around.server.connection,
      prefix: PREFIX,
      // Askers size their jobs by it.
      name: String(availableParallelism()),
      lockDuration: TEAM.lockMs,
      stalledInterval: TEAM.stalledCheckMs,
      runRetryDelay: TEAM.answerMs,
      removeOnComplete: { count: 0 },
      removeOnFail: { count: 0 },
    }).on('error', (error) => {
      const text = `Trouble with the team's server: ${describeTrouble(around.access, error)}.`;
      if (text !== lastTrouble && !closing.signal.aborted) around.tell({ type: 'note', text: (lastTrouble = text) });
    });
    const asked = new Promise((resolve) => closing.signal.addEventListener('abort', resolve));
    this.closed = asked.then(() => this.#windDown());
  }

  /** @internal */
  static async start(options: WorkerOptions): Promise<TeamWorker> {
    checkOptions('startWorker', options);
    const env = definedVariables(options.env);
    const access = readAccess(env);
    if ('problem' in access) throw new Fault('BAD_OPTION', access.problem);
    const data = userFolder(env, 'data');
    const parent = options.folder ?? (data && path.join(data, 'workers'));
    if (!parent) throw new Fault('BAD_OPTION', 'There is no home folder. Give the worker a folder of its own.');
    const tell = (event: WorkerEvent): void => notify(options.onEvent, event);
    const { signal = new AbortController().signal } = options;
    const closing = new AbortController();
    const seat = await takeSeat(path.resolve(parent), () => closing.abort());
    let worker: TeamWorker | undefined;
    try {
      const bullmq = await loadPeer('bullmq', import('bullmq'));
      const node = (await findNode(seat.folder, withoutTeam(env))).identity;
      const server = await Server.connect(access, signal, { reconnects: true });
      worker = new TeamWorker(bullmq, { access, server, seat, env, tell }, server.queueFor(node), closing);
      await unlessAborted(worker.#worker.waitUntilReady(), signal);
      tell({ type: 'ready', folder: seat.folder, node });
      return worker;
    } catch (error) {
      await (worker ? worker.close() : seat.release());
      signal.throwIfAborted();
      throw new Fault('INTERNAL', `The worker cannot start: ${describeTrouble(access, error)}.`);
    }
  }

  /** Ends its processes, and hands the job that it was at back to the queue. */
  close(): Promise<void> {
    this.#closing.abort();
    return this.closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #take(bullmq: BullMq, job: Job<unknown>, token: string | undefined): Promise<void> {
    const { signal } = this.#closing;
    try {
      await this.#runner.run(job, signal);
    } catch (error) {
      // BullMQ stores the message, and the stack, as they are.
      if (!signal.aborted) throw new Error(describeTrouble(this.#around.access, error));
      await job.moveToWait(token);
      throw new bullmq.WaitingError();
    }
  }

  async #windDown(): Promise<void> {
    const { server, seat } = this.#around;
    const briefly = (work: Promise<unknown>): Promise<unknown> =>
      unlessAborted(work, AbortSignal.timeout(TEAM.answerMs)).catch(() => undefined);
    // With the server gone none of these would end. Its lock then runs out, and the job goes back that way.
    await briefly(Promise.allSettled([this.#worker.pause(true), this.#current]));
    await briefly(this.#worker.close(true));
    await this.#runner[Symbol.asyncDispose]();
    server[Symbol.dispose]();
    await seat.release();
  }
}
