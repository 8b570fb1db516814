import { readdirSync } from 'node:fs';
import path from 'node:path';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import { toPosix } from '../../shared/paths.ts';
import { catchUp, type LiveRun } from '../watching/edits.ts';
import type { DriverSession } from './driver-session.ts';
import { newFootprint } from './event-log.ts';
import type { RunnerContext } from './runner.ts';

const WORKER_LOG = /^t\d+\..*\.events$/;

export function workerLogsOf({ events }: DriverSession): string[] {
  const folder = events && path.dirname(events);
  return folder ? readdirSync(folder).flatMap((name) => (WORKER_LOG.test(name) ? path.join(folder, name) : [])) : [];
}

/** Tells when a driver is only doing stale work. Its workers cannot be ended one by one, so it first finishes the rest. */
export class StaleWorkers {
  readonly running = new Set<Unit>();
  readonly #context: RunnerContext;
  readonly #session: DriverSession;
  /** Null once its unit has finished. */
  readonly #workers = new Map<string, LiveRun | null>();
  readonly #edits = new Set<string>();
  /** The units that were running, and still sound, when the first was found stale. */
  #spared: Set<Unit> | undefined;

  constructor(context: RunnerContext, session: DriverSession) {
    this.#context = context;
    this.#session = session;
  }

  finish(unit: Unit, eventLogs: string[]): void {
    this.running.delete(unit);
    this.#spared?.delete(unit);
    for (const log of eventLogs) this.#workers.set(log, null);
  }

  /** The edits for which the driver should be ended now; none while it should go on. */
  verdict(): string[] {
    const stale = new Set<Unit>();
    for (const [unit, worker] of this.#liveWorkers()) {
      const edited = this.#context.edits?.staleInputs(this.#context, worker) ?? [];
      if (edited.length > 0) stale.add(unit);
      for (const file of edited) this.#edits.add(file);
    }
    if (stale.size > 0) this.#spared ??= new Set(this.running);
    for (const unit of stale) this.#spared?.delete(unit);
    return this.#spared?.size === 0 && this.running.size > 0 ? [...this.#edits] : [];
  }

  /** A worker's log names its unit by the test file that it has loaded. */
  *#liveWorkers(): Generator<[Unit, LiveRun]> {
    const { root } = this.#context;
    for (const events of workerLogsOf(this.#session)) {
      const known = this.#workers.get(events);
      if (known === null) continue;
      const worker = known ?? {
        startedAtMs: this.#session.startedAtMs,
        footprint: newFootprint(root, this.#session.footprint),
        events,
      };
      this.#workers.set(events, worker);
      catchUp(worker);
      const loaded = new Set(worker.footprint.modules().map((module) => module.path));
      for (const unit of this.running) {
        if (unit.files.some((file) => loaded.has(toPosix(path.resolve(root, file))))) yield [unit, worker];
      }
    }
  }
}
