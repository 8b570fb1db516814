import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { LeaseClass } from '../../machines/contracts/governor.ts';
import type { Environment, Exit, SpawnRequest } from '../../machines/contracts/processes.ts';
import { recorderEnvironment, type RecorderSettings } from '../../machines/contracts/recording.ts';
import type { Settings } from '../shared/actor.ts';
import type { HeldLease } from '../shared/lease.ts';
import type { Redactor } from '../shared/redactor.ts';
import type { Findings } from './findings.ts';
import { LeaseQueue } from './lease-queue.ts';
import { keepLogs } from './logs.ts';
import type { Peers } from './peers.ts';

export type Launch = Omit<SpawnRequest, 'id' | 'scope'>;

export interface Launched {
  /** Lines from the channel, until the process exits. */
  lines(): AsyncGenerator<string, Exit>;
  /** Waits for the exit, dropping any lines. */
  exited(): Promise<Exit>;
  write(line: string): Promise<void>;
  kill(): Promise<void>;
}

const LONGEST_LOG_NAME = 80;

/** The processes, leases and files of one verification. Closing it ends them all. */
export class Launcher {
  readonly signal: AbortSignal;
  readonly settings: Settings;
  readonly leases: LeaseQueue;
  /** Settles when nothing will be run or sealed under it any more. */
  readonly closed: Promise<void>;
  #close = (): void => undefined;
  readonly #peers: Peers;
  readonly #scope = randomUUID();
  readonly #folders: { logs: string; scratch: string };
  #files = 0;

  constructor(settings: Settings, peers: Peers, signal: AbortSignal) {
    this.settings = settings;
    this.#peers = peers;
    this.signal = signal;
    this.closed = new Promise((resolve) => (this.#close = resolve));
    this.leases = new LeaseQueue(peers.governor, signal);
    const name = `${Date.now().toString(36)}-${this.#scope.slice(0, 4)}`;
    const { stateFolder } = settings;
    this.#folders = { logs: path.join(stateFolder, 'logs', name), scratch: path.join(stateFolder, 'scratch', name) };
  }

  get hasBeenUsed(): boolean {
    return this.#files > 0;
  }

  /** Where the project's processes keep transformed and compiled code for later ones. */
  get transformFolder(): string {
    return path.join(this.settings.stateFolder, 'transforms');
  }

  asset(name: string): string {
    return path.join(this.settings.assetFolder, 'recorder', name);
  }

  newLog(name: string): string {
    return this.#newFile(this.#folders.logs, `${name.replaceAll(/[^\w.]+/g, '-').slice(-LONGEST_LOG_NAME)}.log`);
  }

  newScratchFile(extension: string): string {
    return this.#newFile(this.#folders.scratch, extension);
  }

  /** The file system's own idea of now, which is what a file's ctime can be compared with. */
  nowMs(): number {
    return statSync(this.newScratchFile('mark')).ctimeMs;
  }

  lease(leaseClass: LeaseClass, width: number, unit?: string): Promise<HeldLease> {
    return this.leases.take({ class: leaseClass, width }, unit);
  }

  /** `env`, with what makes a Node process record into `log`. */
  recording(env: Environment, recorder: Pick<RecorderSettings, 'role' | 'log' | 'testReport'>): Environment {
    const { stateFolder } = this.settings;
    const settings = { ...recorder, thread: `t${++this.#files}`, stateFolder, nodeOptions: env.NODE_OPTIONS };
    return { ...env, ...recorderEnvironment(this.asset('recorder.cjs'), settings) };
  }

  async start(launch: Launch): Promise<Launched> {
    const { processes } = this.#peers;
    const { signal } = this;
    const id = randomUUID();
    await processes.spawn({ ...launch, id, scope: this.#scope }, signal);
    async function* lines(): AsyncGenerator<string, Exit> {
      for (;;) {
        const news = await processes.next({ id }, signal);
        yield* news.lines;
        if (news.exit) return news.exit;
      }
    }
    const stream = lines();
    return {
      lines: () => stream,
      async exited() {
        for (;;) {
          const step = await stream.next();
          if (step.done) return step.value;
        }
      },
      write: (line) => processes.write({ id, line }, signal),
      // It may have just exited.
      kill: () => processes.kill({ id }).catch(() => undefined),
    };
  }

  strays(): Promise<string[]> {
    return this.#peers.processes.strays({ scope: this.#scope });
  }

  async endProcesses(): Promise<void> {
    if (this.hasBeenUsed) await this.#peers.processes.endScope({ scope: this.#scope });
  }

  /** Leaves only the logs that `findings` point to, redacted. */
  async removeFiles(findings?: Findings): Promise<void> {
    this.#close();
    if (!this.hasBeenUsed) return;
    const open = async (): Promise<Redactor> =>
      (await import('../shared/redactor.ts')).openRedactor(this.settings.root, findings?.env);
    await keepLogs(this.#folders.logs, (log) => findings?.pointsTo(log) ?? false, open);
    // Last, because a scratch folder that is left behind marks its logs as unredacted.
    rmSync(this.#folders.scratch, { recursive: true, force: true });
  }

  #newFile(folder: string, name: string): string {
    mkdirSync(folder, { recursive: true });
    const file = path.join(folder, `${++this.#files}.${name}`);
    writeFileSync(file, '');
    return file;
  }
}
