import { setTimeout as sleep } from 'node:timers/promises';
import { ABSENT } from '../../../machines/contracts/inputs.ts';
import type { Footprint } from '../../../machines/policy/footprint.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { installedPackageOf, isProseFile, isWithin } from '../../../machines/policy/paths.ts';
import { fromRoot, statOf, toPosix } from '../../shared/paths.ts';
import { foldEventLog } from '../runners/event-log.ts';
import type { RunnerContext } from '../runners/runner.ts';

/** A run that has not ended. What it has recorded so far is folded from `events` into `footprint`. */
export interface LiveRun {
  startedAtMs: number;
  footprint: Footprint;
  events: string | undefined;
  eventsRead?: number;
}

export interface Cancellation extends Disposable {
  /** From the root. */
  cancelledFor: string[] | undefined;
}

export function catchUp(run: LiveRun): void {
  // An empty log is of a process that has yet to start, not of one that runs unrecorded.
  if (run.events && (statOf(run.events)?.size ?? 0) > (run.eventsRead ?? 0))
    run.eventsRead = foldEventLog(run.footprint, run.events, run.eventsRead);
}

/** Tells running work of edits, so that it can stop where its result would only be discarded. */
export class Edits {
  readonly #listeners = new Set<() => void>();
  #byHand = new Set<string>();

  /** Some file may have changed. */
  announce(): void {
    for (const listener of this.#listeners) listener();
  }

  madeByHand(files: string[]): void {
    this.#byHand = new Set([...this.#byHand, ...files.map(toPosix)].slice(-LIMITS.attributedPaths));
  }

  /** Calls `look` after each announcement, one call at a time and with rests. Its errors are dropped. */
  afterEach(look: () => unknown): Disposable {
    let state: 'idle' | 'busy' | 'owed' = 'idle';
    const listener = async (): Promise<void> => {
      if (state !== 'idle') return void (state = 'owed');
      state = 'busy';
      await Promise.resolve()
        .then(look)
        .catch(() => undefined);
      await sleep(LIMITS.staleCheckMs, undefined, { ref: false });
      const isOwed = (state as string) === 'owed';
      state = 'idle';
      if (isOwed && this.#listeners.has(start)) start();
    };
    const start = (): void => void listener();
    this.#listeners.add(start);
    return { [Symbol.dispose]: () => void this.#listeners.delete(start) };
  }

  /** From the first announcement on, asks `why` until it names edits, and then kills. A run may reach an edited file late. */
  cancelWhen(why: () => string[], child: { kill(): Promise<void> }): Cancellation {
    let timer: NodeJS.Timeout | undefined;
    const check = (): void => {
      const edited = why();
      if (edited.length === 0) return;
      cancellation[Symbol.dispose]();
      cancellation.cancelledFor = edited;
      void child.kill();
    };
    const listener = (): void => {
      if (timer) return;
      timer = setInterval(check, LIMITS.staleCheckMs);
      check();
    };
    const cancellation: Cancellation = {
      cancelledFor: undefined,
      [Symbol.dispose]: () => {
        clearInterval(timer);
        this.#listeners.delete(listener);
      },
    };
    this.#listeners.add(listener);
    return cancellation;
  }

  cancelIfStale(context: RunnerContext, run: LiveRun, child: { kill(): Promise<void> }): Cancellation {
    return this.cancelWhen(() => this.staleInputs(context, run), child);
  }

  /** The files whose change has spoilt a run. None where stopping it could do harm. */
  staleInputs({ root, gate }: RunnerContext, run: LiveRun): string[] {
    const { footprint, startedAtMs } = run;
    catchUp(run);
    const read = [...footprint.inputs].flatMap(([key, { path, seen }]) =>
      key.startsWith('file:') ? { path, found: seen === true } : [],
    );
    const known = [...read, ...footprint.modules()].filter(({ path }) => !installedPackageOf(path));
    const hasMoved = (file: string, wasThere: boolean): boolean =>
      (statOf(file)?.ctimeMs ?? (wasThere ? Infinity : 0)) >= startedAtMs;
    const moved = known.filter(({ path, found }) => hasMoved(path, found)).map(({ path }) => path);
    // A write is logged before it is made, so this accounts for all that has moved.
    catchUp(run);
    // It may be about to put back a file of the project's.
    const isAltering = [...footprint.writes].some(
      ([file, { before }]) => before !== ABSENT && isWithin(file, toPosix(root)),
    );
    if (isAltering) return [];
    if (footprint.opaque().length === 0)
      return moved.filter((file) => !footprint.writes.has(file)).map((file) => fromRoot(root, file));

    // What an unobserved program writes looks like an edit. Only a file that a person has just edited is taken for one, once.
    const mayBeRead = (file: string): boolean => moved.includes(file) || (!gate.inputs && !isProseFile(file));
    const edited =
      gate.effect === 'SOURCE_WRITE'
        ? []
        : [...this.#byHand].filter((file) => mayBeRead(file) && hasMoved(file, false));
    for (const file of edited) setImmediate(() => this.#byHand.delete(file));
    return edited.map((file) => fromRoot(root, file));
  }
}
