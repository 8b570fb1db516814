import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import { LIMITS } from '../../machines/policy/limits.ts';
import { ACTORS } from '../../runtime/actors.ts';
import type { Random } from '../shared/random.ts';
import { processesOf } from './census.ts';
import { FLAWS, MODULES, type Project } from './project.ts';
import type { Tally } from './tally.ts';

const TREE = Object.entries<{ restartsWith?: string[]; load: unknown }>(ACTORS);
const CACHES = ['receipts', 'sets', 'hashes', 'outlines', 'history', 'last', 'baselines'];
/** A restart takes a while, and only then does the time begin after which deaths are forgiven. */
const FORGIVEN_AFTER_MS = LIMITS.restartWindowMs * 1.25;
const RUNNER_POLL_MS = 5;

/** The ways to hurt one stage's supervisor. Each tells the tally at the moment that it strikes. */
export class Faults {
  readonly #project: Project;
  readonly #tally: Tally;
  readonly #random: Random;
  readonly #deaths = new Map<string, { count: number; atMs: number }>();

  constructor(project: Project, tally: Tally, random: Random) {
    this.#project = project;
    this.#tally = tally;
    this.#random = random;
  }

  /** Within the restart limit: past it a supervisor is meant to give up, and to fail every run for a minute. */
  async killWorker(workers: Map<string, Worker>): Promise<void> {
    const deathsOf = (name: string): number => {
      const { count = 0, atMs = 0 } = this.#deaths.get(name) ?? {};
      return performance.now() - atMs > FORGIVEN_AFTER_MS ? 0 : count;
    };
    const fallingWith = (victim: string): string[] =>
      TREE.flatMap(([name, { restartsWith }]) => (name === victim || restartsWith?.includes(victim) ? name : []));
    const victim = this.#random.pick(
      [...workers.keys()].sort().filter((name) => fallingWith(name).every((one) => deathsOf(one) < LIMITS.restarts)),
    );
    if (victim === undefined) return;
    for (const name of fallingWith(victim))
      this.#deaths.set(name, { count: deathsOf(name) + 1, atMs: performance.now() });
    this.#tally.injected('worker');
    await workers.get(victim)?.terminate();
  }

  /** Waits for a test process of this project, for as long as one may come. */
  async killRunner(isOver: () => boolean): Promise<void> {
    while (!isOver()) {
      const runners = processesOf(this.#project.home).filter(
        ({ isMarked, command }) => isMarked && command.includes('.test.js'),
      );
      const runner = this.#random.pick(runners);
      if (runner && kill(runner.pid)) return this.#tally.injected('runner');
      await setTimeout(RUNNER_POLL_MS);
    }
  }

  /** Breaks a sound work tree. A broken one is mended for a moment, so that a test may pass on code that is gone again. */
  async editInMidRun(): Promise<void> {
    const [project, random] = [this.#project, this.#random];
    if (!project.oracle.isSound) {
      project.repair();
      this.#tally.injected('edit');
      await setTimeout(random.below(200));
    }
    this.spoil();
    this.#tally.injected('edit');
  }

  /** An agent's own mistake, which is no fault unless it comes in mid-run. */
  spoil(): void {
    this.#project.spoil(this.#random.below(MODULES), this.#random.pick(FLAWS) ?? 'function');
  }

  /** Damages about half of the receipts and of the records that they lean on. */
  corruptReceipts(): void {
    const random = this.#random;
    const files = CACHES.map((name) => path.join(this.#project.stateFolder, name))
      .filter((folder) => existsSync(folder))
      .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
      .flatMap((entry) => (entry.isFile() ? path.join(entry.parentPath, entry.name) : []));
    const damages: ((file: string, bytes: Buffer) => void)[] = [
      (file) => rmSync(file),
      (file, bytes) => writeFileSync(file, bytes.subarray(0, random.below(bytes.length))),
      (file, bytes) => writeFileSync(file, bytes.fill(0, random.below(bytes.length))),
      // It stays JSON, with other digests in it.
      (file, bytes) => writeFileSync(file, bytes.toString().replaceAll(/(?<=":")\w/g, '0')),
      // A write that went astray: every line is intact, and belongs to a neighbour.
      (file) => {
        const neighbours = files.filter((other) => path.dirname(other) === path.dirname(file) && existsSync(other));
        writeFileSync(file, readFileSync(random.pick(neighbours) ?? file));
      },
    ];
    const surest = random.pick(files.filter((file) => file.includes('/receipts/')));
    const struck = files.filter((file) => file === surest || random.below(2) === 0);
    for (const file of struck) random.pick(damages)?.(file, readFileSync(file));
    if (surest) this.#tally.injected('receipts');
  }
}

function kill(pid: number): boolean {
  try {
    return process.kill(pid, 'SIGKILL');
  } catch {
    return false;
  }
}
