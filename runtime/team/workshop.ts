import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod/mini';
import { digest } from '../../actors/shared/digest.ts';
import { connect } from '../../actors/shared/messaging.ts';
import { readRecord, writeRecord } from '../../actors/shared/records.ts';
import { processesService, type Environment } from '../../machines/contracts/processes.ts';
import type { Order } from '../../machines/contracts/team.ts';
import { verifierService, type Part } from '../../machines/contracts/verifier.ts';
import { withoutTeam } from '../../machines/policy/environment.ts';
import { installFor, withAskersVariables, type Install } from '../../machines/policy/team/jobs.ts';
import { TEAM } from '../../machines/policy/team/limits.ts';
import { createSupervisor } from '../open.ts';
import type { Supervisor } from '../supervisor.ts';
import { Checkout, type Download } from './checkout.ts';

/** What an install was made from, and what it added to the tree. */
const Installed = z.object({ from: z.string(), paths: z.array(z.string()) });

export interface Task {
  job: string;
  orderId: string;
  order: Order;
  units: string[];
  download: Download;
  onInstall(command: string): void;
}

/** One project on a worker: its checkout, its install, and a supervisor whose runners stay warm between jobs. */
export class Workshop implements AsyncDisposable {
  readonly folder: string;
  readonly #env: Environment;
  readonly #checkout: Checkout;
  #supervisor: Supervisor | undefined;
  #tree: string | undefined;
  /** An install that has failed is tried again for the next order, and not for each job of this one. */
  #failed: { orderId: string; error: Error } | undefined;

  constructor(folder: string, env: Environment) {
    this.folder = folder;
    this.#env = env;
    this.#checkout = new Checkout(path.join(folder, 'tree'));
  }

  /** Gives the job's sealed answer. */
  async run(task: Task, signal: AbortSignal): Promise<{ sealed: string; proven: number; failed: number }> {
    const { order, units, job } = task;
    if (this.#failed?.orderId === task.orderId) throw this.#failed.error;
    const supervisor = await this.#prepare(task, signal);
    const env = withAskersVariables(withoutTeam(this.#env), order.variables, supervisor.root);
    const part: Part = { gate: order.gate, units };
    await supervisor.prove({ env, signal, timeoutMs: TEAM.jobMs }, { part });
    return await connect(verifierService, supervisor.send).answerJob({ env, team: this.#env, part, job }, signal);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#supervisor?.close();
    this.#supervisor = undefined;
  }

  async #prepare(task: Task, signal: AbortSignal): Promise<Supervisor> {
    const { tree, root } = task.order;
    const checkout = this.#checkout;
    const record = path.join(this.folder, 'installed');
    const install = installFor(tree, root);
    const from = digest(JSON.stringify(install ?? null));
    const installed = readRecord(record, Installed);
    const isInstalled = installed?.from === from;
    const treeId = digest(JSON.stringify(tree));
    if (!isInstalled) {
      await this[Symbol.asyncDispose]();
      await rm(record, { force: true });
    }
    await checkout.open();
    // What build steps have made is kept for the other jobs on the same files.
    if (this.#tree !== treeId || !isInstalled) await checkout.removeStrays(tree, isInstalled ? installed.paths : []);
    this.#tree = undefined;
    await checkout.write(tree, task.download);
    this.#tree = treeId;
    this.#supervisor ??= await createSupervisor({ root: path.join(checkout.top, root), env: withoutTeam(this.#env) });
    if (isInstalled) return this.#supervisor;
    if (install) await this.#install(this.#supervisor, install, task, signal);
    writeRecord(record, { from, paths: await checkout.strays(tree) });
    return this.#supervisor;
  }

  /** The kernel starts it, so that it ends with the worker, however that ends. */
  async #install({ send }: Supervisor, { argv, folder }: Install, task: Task, signal: AbortSignal): Promise<void> {
    const [processes, id, command] = [connect(processesService, send), randomUUID(), argv.join(' ')];
    const [cwd, log] = [path.join(this.#checkout.top, folder), path.join(this.folder, 'install.log')];
    task.onInstall(command);
    await rm(log, { force: true });
    await using _scope = { [Symbol.asyncDispose]: () => processes.endScope({ scope: id }) };
    await processes.spawn({ id, scope: id, argv, cwd, env: this.#env, log }, signal);
    const { exit } = await processes.next({ id }, signal);
    if (exit?.code === 0) return;
    const error = new Error(`"${command}" failed (${exit?.spawnError ?? `see ${log} on the worker`})`);
    this.#failed = { orderId: task.orderId, error };
    throw error;
  }
}
