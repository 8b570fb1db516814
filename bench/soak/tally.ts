import { createHistogram, type RecordableHistogram } from 'node:perf_hooks';
import type { Verdict, VerifyResult } from '../../runtime/index.ts';
import type { Oracle } from './oracle.ts';

export const CALLS = ['startRun', 'context', 'consult', 'verify', 'close'] as const;
export type Call = (typeof CALLS)[number];
export const FAULTS = ['worker', 'runner', 'edit', 'receipts'] as const;
export type FaultKind = (typeof FAULTS)[number];

/** One run, as the soak follows it. */
export interface Caller {
  metFault: boolean;
  /** Why it did not reach PASS or FAIL: the first call that rejected, or the first UNVERIFIED. */
  setback?: string;
}

export interface Counts {
  runs: number;
  mostOpen: number;
  faultFree: { runs: number; reached: number };
  faulted: { runs: number; reached: number };
  verdicts: Record<Verdict, number>;
  /** Verdicts for which the work tree was broken from question to answer, so that a PASS would have been caught. */
  traps: number;
  falsePasses: number;
  /** Of calls that met no fault. */
  falseFails: number;
  unsettled: number;
  advised: number;
  faults: Record<FaultKind, number>;
  /** What kept fault-free runs from a verdict, and how often. */
  setbacks: Record<string, number>;
}

const UNSETTLED_MS = 120_000;
const KEPT_SETBACKS = 10;

/** Times and judges every call of one stage, in memory that does not grow. */
export class Tally {
  readonly counts: Counts = {
    runs: 0,
    mostOpen: 0,
    faultFree: { runs: 0, reached: 0 },
    faulted: { runs: 0, reached: 0 },
    verdicts: { PASS: 0, FAIL: 0, UNVERIFIED: 0 },
    traps: 0,
    falsePasses: 0,
    falseFails: 0,
    unsettled: 0,
    advised: 0,
    faults: { worker: 0, runner: 0, edit: 0, receipts: 0 },
    setbacks: {},
  };
  readonly #micros = new Map<string, RecordableHistogram>([...CALLS, 'run'].map((name) => [name, createHistogram()]));
  readonly #pending = new Map<Caller, Call>();
  readonly #oracle: Oracle;
  readonly #unsettledMs: number;

  constructor(oracle: Oracle, unsettledMs = UNSETTLED_MS) {
    this.#oracle = oracle;
    this.#unsettledMs = unsettledMs;
  }

  /** Undefined if it rejects, or is given up for lost. */
  async call<T>(caller: Caller, name: Call, make: () => Promise<T>): Promise<T | undefined> {
    const startMs = performance.now();
    let timer: NodeJS.Timeout | undefined;
    const lost = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        this.counts.unsettled++;
        reject(new Error('It never settled.'));
      }, this.#unsettledMs);
    });
    this.#pending.set(caller, name);
    try {
      return await Promise.race([make(), lost]);
    } catch (error) {
      caller.setback ??= `${name}: ${String(error)}`;
      return undefined;
    } finally {
      clearTimeout(timer);
      this.#pending.delete(caller);
      this.#time(name, startMs);
    }
  }

  async verify(caller: Caller, ask: () => Promise<VerifyResult>): Promise<Verdict | undefined> {
    const isTrue = this.#oracle.begin();
    const result = await this.call(caller, 'verify', ask);
    if (!result) return undefined;
    const { verdict, reasons } = result;
    this.counts.verdicts[verdict]++;
    if (!isTrue('PASS')) this.counts.traps++;
    if (verdict === 'PASS' && !isTrue(verdict)) this.counts.falsePasses++;
    if (verdict === 'FAIL' && !isTrue(verdict) && !caller.metFault) this.counts.falseFails++;
    if (verdict === 'UNVERIFIED') caller.setback ??= `verify: ${reasons[0]?.code}: ${reasons[0]?.message}`;
    return verdict;
  }

  /** A run meets a fault only if a call of its own that the fault can touch is pending. Damaged receipts excuse nothing. */
  injected(kind: FaultKind): void {
    this.counts.faults[kind]++;
    for (const [caller, call] of this.#pending)
      if (kind === 'worker' || (kind !== 'receipts' && call === 'verify')) caller.metFault = true;
  }

  ended({ metFault, setback }: Caller, startMs: number): void {
    const { faulted, faultFree, setbacks } = this.counts;
    const group = metFault ? faulted : faultFree;
    this.counts.runs++;
    group.runs++;
    this.#time('run', startMs);
    if (setback === undefined) group.reached++;
    else if (!metFault && (setback in setbacks || Object.keys(setbacks).length < KEPT_SETBACKS))
      setbacks[setback] = (setbacks[setback] ?? 0) + 1;
  }

  get latencies(): Record<string, { p50Ms: number; p99Ms: number }> {
    return Object.fromEntries(
      [...this.#micros].map(([name, times]) => [
        name,
        { p50Ms: times.percentile(50) / 1000, p99Ms: times.percentile(99) / 1000 },
      ]),
    );
  }

  #time(name: string, startMs: number): void {
    this.#micros.get(name)?.record(Math.max(1, Math.round((performance.now() - startMs) * 1000)));
  }
}
