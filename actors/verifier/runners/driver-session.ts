import { appendFileSync, rmSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { DriverMessage, type DriverOptions, type DriverOrder } from '../../../machines/contracts/driver.ts';
import type { Exit } from '../../../machines/contracts/processes.ts';
import type { Footprint } from '../../../machines/policy/footprint.ts';
import { toPosix } from '../../shared/paths.ts';
import { readFrom } from '../../shared/read-from.ts';
import type { Launched, Launcher } from '../launcher.ts';
import { foldEventLog, newFootprint, unobserved } from './event-log.ts';
import type { RunnerContext } from './runner.ts';

export type Message<Type> = Extract<DriverMessage, { type: Type }>;

/** A runner that is driven through its own API, by a script of ours in its main process. */
export interface DriverSpec {
  /** The package, and the command. */
  name: string;
  /** Where the package is installed, if it is. */
  runnerFolder: string | undefined;
  script: string;
  nodeArgs: string[];
  args: string[];
  /** The words before a unit's own arguments, in the command that reruns it. */
  rerun: string[];
}

export type DriverPlace = Pick<RunnerContext, 'root' | 'cwd' | 'gate' | 'env' | 'node'>;

/** One life of a driver: it lists, and takes an order. Then it exits or, if it is warm and able to, waits for another. */
export class DriverSession {
  readonly record: boolean;
  readonly isWarm: boolean;
  /** Of the runner's main process, over its whole life. */
  readonly footprint: Footprint;
  /** The log of that process. Those of its workers lie beside it. */
  readonly events: string | undefined;
  /** By the file system's clock. All that the driver has read is known to have been as it was at this time. */
  startedAtMs: number;
  listed: Message<'listed'> | undefined;
  /** Of the latest order. */
  ended: Message<'ended'> | undefined;
  hasOrder = false;
  exit: Exit | undefined;
  readonly #launcher: Launcher;
  readonly #output: string;
  #log: string;
  #child: Launched | undefined;
  #ahead: Promise<void> | undefined;
  #eventsRead = 0;
  #outputRead = 0;

  constructor({ root, gate }: DriverPlace, launcher: Launcher, mode: 'unrecorded' | 'recorded' | 'warm') {
    this.#launcher = launcher;
    this.record = mode !== 'unrecorded';
    this.isWarm = mode === 'warm';
    this.#output = this.#log = this.isWarm ? launcher.newScratchFile('log') : launcher.newLog(gate.name);
    this.events = this.record ? launcher.newScratchFile('events') : undefined;
    this.footprint = this.record ? newFootprint(root) : unobserved(root, 'it ran unrecorded');
    this.startedAtMs = launcher.nowMs();
  }

  get log(): string {
    return this.#log;
  }

  /** Whether it is waiting for an order. */
  get isReady(): boolean {
    return this.listed !== undefined && !this.exit && (!this.hasOrder || this.ended?.cacheInputs !== undefined);
  }

  /** Has the runner loaded ahead of `open`. That reads nothing of the project's, and leaves nothing to clean up. */
  loadAhead(place: DriverPlace, spec: DriverSpec, onStarted: () => void): Promise<void> {
    const load = async (): Promise<void> => {
      await using _lease = await this.#launcher.lease('CPU_HEAVY', 1);
      await this.#start(place, spec);
      onStarted();
      await this.next();
    };
    return (this.#ahead = load());
  }

  async open(place: DriverPlace, spec: DriverSpec): Promise<void> {
    await this.#ahead;
    await using _lease = await this.#launcher.lease('CPU_HEAVY', 1);
    if (!this.#child) {
      await this.#start(place, spec);
      await this.next();
    }
    if (!this.listed && !this.exit) {
      await this.#child?.write('');
      await this.next();
    }
    // The driver is handed the package, so the look-up that found it is noted here.
    for (let folder = place.cwd; folder !== path.dirname(folder); folder = path.dirname(folder)) {
      this.footprint.add(['probe', toPosix(path.join(folder, 'node_modules', spec.name)), null]);
    }
  }

  /** A warm driver's output goes on in the log of the verification that uses it, to be redacted or dropped there. */
  logTo(log: string): Disposable {
    this.#log = log;
    this.#copyOutput();
    return {
      [Symbol.dispose]: () => {
        this.#copyOutput();
        truncateSync(this.#output);
        [this.#log, this.#outputRead] = [this.#output, 0];
      },
    };
  }

  /** Undefined once the driver has exited. */
  async next(): Promise<DriverMessage | undefined> {
    const step = await this.#child?.lines().next();
    if (this.events) this.#eventsRead = foldEventLog(this.footprint, this.events, this.#eventsRead);
    this.#copyOutput();
    if (step && !step.done) {
      const message = DriverMessage.parse(JSON.parse(step.value));
      if (message.type === 'listed') this.listed = message;
      if (message.type === 'ended') this.ended = message;
      return message;
    }
    this.exit ??= step?.value;
    return undefined;
  }

  async order(order: Omit<DriverOrder, 'startedAtMs'>): Promise<void> {
    [this.hasOrder, this.ended] = [true, undefined];
    await this.#child?.write(JSON.stringify({ ...order, startedAtMs: this.startedAtMs }));
  }

  async isAnswering(): Promise<boolean> {
    await this.#child?.write('');
    return (await this.next())?.type === 'waiting';
  }

  async kill(): Promise<void> {
    this.hasOrder = true;
    if (this.ended) this.ended = { ...this.ended, cacheInputs: undefined };
    if (!this.exit) await this.#child?.kill();
    this.removeTempFolders();
  }

  /** A runner that is killed cannot. */
  removeTempFolders(): void {
    for (const folder of this.listed?.tempFolders ?? [])
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }

  async #start({ node, cwd, env }: DriverPlace, spec: DriverSpec): Promise<void> {
    const launcher = this.#launcher;
    const options: DriverOptions = {
      runnerFolder: spec.runnerFolder ?? '',
      args: spec.args,
      mayStay: this.isWarm,
      transformFolder: launcher.transformFolder,
    };
    this.#child = await launcher.start({
      argv: [node.file, ...spec.nodeArgs, launcher.asset(spec.script), JSON.stringify(options)],
      cwd,
      env: this.events ? launcher.recording(env, { role: 'runner', log: this.events }) : env,
      log: this.#output,
      channel: true,
      isBackground: this.isWarm,
    });
  }

  #copyOutput(): void {
    if (this.#log === this.#output) return;
    const bytes = readFrom(this.#output, this.#outputRead);
    this.#outputRead += bytes.length;
    if (bytes.length > 0) appendFileSync(this.#log, bytes);
  }
}

/** A session for one gate's use. Disposing ends a cold one, and gives a warm one back. */
export interface Loan extends AsyncDisposable {
  session: DriverSession;
}
