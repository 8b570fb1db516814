import type { SharedSettings } from '../../actors/shared/actor.ts';
import type { PlainInspection } from '../../actors/shared/inspection.ts';
import { openTrace, traceClockMs, type Trace, type Traced } from '../../actors/shared/trace.ts';
import { Fault } from '../../machines/contracts/fault.ts';
import type { JournalEntry } from '../../machines/contracts/journal.ts';
import type { Message } from '../../machines/contracts/service.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import type { Settled } from '../kernel/kernel.ts';
import { JournalWriter } from './journal-writer.ts';
import { summarize } from './summaries.ts';

const toHundredths = (ms: number): number => Math.round(ms * 100) / 100;

function outcomeOf(result: Parameters<Settled>[0]): string {
  if ('reply' in result) return 'ok';
  return result.isAborted && !(result.error instanceof Fault) ? 'cancelled' : Fault.from(result.error).code;
}

/** Gathers what every thread reports, and writes it in batches. It sits in the supervisor's thread, so it outlives any worker. */
export class Recording {
  readonly #writer: JournalWriter;
  readonly #isKept: boolean;
  readonly #inspect: ((inspection: PlainInspection) => void) | undefined;
  readonly #originMs = traceClockMs();
  readonly #batch: JournalEntry[] = [];
  /** Calls that were sent since the last batch, and are not yet answered. */
  readonly #unanswered = new Map<number, { message: Message; atMs: number }>();
  #lastCall = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(settings: SharedSettings, inspect: ((inspection: PlainInspection) => void) | undefined, isKept = true) {
    this.#isKept = isKept;
    this.#writer = new JournalWriter(settings);
    this.#inspect = inspect;
  }

  get journal(): string {
    return this.#writer.id;
  }

  get isInspected(): boolean {
    return this.#inspect !== undefined;
  }

  traceOf(actor: string): Trace {
    return openTrace(actor, this.isInspected, (traced) => this.take(traced));
  }

  take(traced: Traced): void {
    if (traced.type === 'inspection') return this.#inspect?.(traced);
    if (this.#add(traced) >= LIMITS.journalBatchEntries) this.flush();
    else this.#flushSoon();
  }

  sent(message: Message): Settled {
    const [id, sentAtMs] = [++this.#lastCall, traceClockMs()];
    const { from: actor, to, method } = message;
    this.#unanswered.set(id, { message, atMs: sentAtMs });
    this.#flushSoon();
    return (result) => {
      this.#unanswered.delete(id);
      const atMs = traceClockMs();
      const durationMs = toHundredths(atMs - sentAtMs);
      const summary = summarize(message, 'reply' in result ? result.reply : undefined);
      const outcome = outcomeOf(result);
      this.take({ atMs, actor, type: 'message', id, to, method, summary, durationMs, outcome });
    };
  }

  /** Makes all that has been taken readable. */
  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const [id, { message, atMs }] of this.#unanswered) {
      const { from: actor, to, method } = message;
      this.#add({ atMs, actor, type: 'waiting', id, to, method, summary: summarize(message) });
    }
    this.#unanswered.clear();
    const batch = this.#batch.splice(0);
    if (batch.length > 0 && this.#isKept) this.#writer.write(batch.sort((a, b) => a.atMs - b.atMs));
  }

  close(): void {
    this.#add({ atMs: traceClockMs(), actor: 'supervisor', type: 'closed' });
    this.flush();
  }

  #add(entry: JournalEntry): number {
    entry.atMs = toHundredths(entry.atMs - this.#originMs);
    return this.#batch.push(entry);
  }

  /** The timer holds the process for that moment, so a host that never closes loses nothing. */
  #flushSoon(): void {
    this.#timer ??= setTimeout(() => this.flush(), LIMITS.journalBatchMs);
  }
}
