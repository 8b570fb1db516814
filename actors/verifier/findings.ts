import { holdsText, type Progress } from '../../machines/contracts/observer.ts';
import type { Failure, Reason } from '../../machines/contracts/verdict.ts';
import type { VerifyRequest } from '../../machines/contracts/verifier.ts';
import { traceClockMs } from '../shared/trace.ts';
import type { Peers } from './peers.ts';

type WithoutId<Event> = Event extends unknown ? Omit<Event, 'verification'> : never;

function keyOf({ gate, file, test, message }: Failure): string {
  return JSON.stringify([gate, file, test, message]);
}

/** What one verification has found so far. It tells the chart and the observer as it goes. */
export class Findings {
  readonly failures: Failure[] = [];
  readonly doubts: Reason[] = [];
  readonly notes = new Set<string>();
  /** What ran, by name, with why. */
  readonly ran = new Map<string, string[]>();
  /** Paths that moved under the runs of the latest round. */
  readonly moved = new Set<string>();
  /** The caller's environment, whose secrets must not be stored with what was found. */
  readonly env: VerifyRequest['env'];
  readonly id: string;
  readonly #foreseen = new Set<string>();
  readonly #observer: Peers['observer'];
  readonly #tellChart: (event: { type: 'CHECK_FAILED' | 'DOUBT' }) => void;

  constructor(
    { id, env }: VerifyRequest,
    observer: Peers['observer'],
    tellChart: (event: { type: 'CHECK_FAILED' | 'DOUBT' }) => void,
  ) {
    this.id = id;
    this.env = env;
    this.#observer = observer;
    this.#tellChart = tellChart;
  }

  fail(failure: Failure): void {
    this.#tellChart({ type: 'CHECK_FAILED' });
    // An error outside any test is held against every file, and needs telling only once.
    const isRepeat = (known: Failure): boolean =>
      known.gate === failure.gate &&
      known.file === failure.file &&
      known.test === failure.test &&
      known.message === failure.message &&
      known.location?.line === failure.location?.line &&
      known.location?.file === failure.location?.file;
    if (this.failures.some(isRepeat)) return;
    this.failures.push(failure);
    if (!this.#foreseen.delete(keyOf(failure))) void this.report({ type: 'failure', failure });
  }

  /** Shows a failure whose unit is still running. It counts only once `fail` has it, which then does not show it again. */
  foresee(failure: Failure): void {
    this.#foreseen.add(keyOf(failure));
    void this.report({ type: 'failure', failure });
  }

  /** A failure that was shown does not count. If it comes back, it is shown again. */
  withdraw(failure: Failure): void {
    this.#foreseen.delete(keyOf(failure));
  }

  doubt(reason: Reason): void {
    this.#tellChart({ type: 'DOUBT' });
    if (this.doubts.every(({ message }) => message !== reason.message)) this.doubts.push(reason);
  }

  pointsTo(log: string): boolean {
    const texts = [...this.doubts.map(({ message }) => message), ...this.notes];
    return this.failures.some((failure) => failure.log === log) || texts.some((text) => text.includes(log));
  }

  /** Progress never holds up or spoils a verdict. */
  report(event: WithoutId<Progress>): Promise<void> {
    // A plan comes before a gate's other events, so an observer that redacts names too has the secrets by then.
    const env = holdsText(event.type) || event.type === 'planned' ? this.env : undefined;
    const progress = { ...event, verification: this.id };
    return this.#observer.report({ progress, env, atMs: traceClockMs() }).catch(() => undefined);
  }
}
