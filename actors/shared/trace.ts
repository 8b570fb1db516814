import type { Fact, JournalEntry } from '../../machines/contracts/journal.ts';
import type { PlainInspection } from './inspection.ts';

/** An actor's way into its supervisor's journal, from whichever thread. Neither call throws or waits. */
export interface Trace {
  /** The fact is stored as it is, so it must hold no free text. `atMs` is from `traceClockMs`. */
  record(fact: Fact, atMs?: number): void;
  /** Set only where the host has an inspector. */
  inspect: ((event: PlainInspection) => void) | undefined;
}

export type Traced = JournalEntry | PlainInspection;

/** The same in every thread, and never set back. */
export function traceClockMs(): number {
  return Number(process.hrtime.bigint() / 1000n) / 1000;
}

export function openTrace(actor: string, isInspected: boolean, take: (traced: Traced) => void): Trace {
  return {
    record: (fact, atMs = traceClockMs()) => take({ atMs, actor, ...fact }),
    inspect: isInspected ? take : undefined,
  };
}

/** For a worker. A batch leaves before the reply or call that follows it, so a thread that is ended loses nothing. */
export function inBatches(post: (batch: Traced[]) => void): (traced: Traced) => void {
  const batch: Traced[] = [];
  return (traced) => {
    if (batch.push(traced) === 1) queueMicrotask(() => post(batch.splice(0)));
  };
}
