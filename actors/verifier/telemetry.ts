// What the verifier tells the journal for the sake of `ues report`.
import type { EntryOf, Fact } from '../../machines/contracts/journal.ts';
import type { Receipt, Unit } from '../../machines/contracts/receipt.ts';
import { sum } from '../../machines/policy/telemetry/figures.ts';
import { digest } from '../shared/digest.ts';
import type { Trace } from '../shared/trace.ts';
import type { GateLedger } from './gate-ledger.ts';
import { labelOf, namesOf } from './unit-names.ts';

/** Of a module, only the code that ran counts. */
function digestOfInputs({ inputs, code }: Receipt): string {
  const rows = [...Object.entries(inputs), ...Object.entries(code).map(([file, [, , ran]]) => [file, ran])];
  return digest(rows.map(String).sort().join('\n'));
}

export class UnitLog {
  readonly #trace: Trace;
  readonly #about: { verification: string; gate: string };

  constructor(trace: Trace, verification: string, gate: string) {
    this.#trace = trace;
    this.#about = { verification, gate };
  }

  ran(unit: Unit, outcome: string, durationMs: number): void {
    this.#trace.record({
      type: 'ran',
      ...this.#about,
      name: labelOf(unit),
      outcome,
      durationMs: Math.round(durationMs),
    });
  }

  unkept(unit: Unit, fate: EntryOf<'unkept'>['fate'], receipt?: Receipt): void {
    const inputs = receipt && digestOfInputs(receipt);
    this.#trace.record({ type: 'unkept', ...this.#about, name: labelOf(unit), fate, inputs });
  }
}

export function reuseOf(verification: string, ledgers: GateLedger[], reused: string[]): Fact {
  const names = new Set(reused);
  const durations = ledgers.flatMap((ledger) =>
    (ledger.latestStatus?.units ?? [])
      .filter((unit) => namesOf(unit).every((name) => names.has(name)))
      .map((unit) => ledger.historyOf(unit).durationMs),
  );
  const timed = durations.filter((ms) => ms !== undefined);
  const longestMs = timed.reduce((most, ms) => Math.max(most, ms), 0);
  return { type: 'reuse', verification, units: durations.length, timed: timed.length, totalMs: sum(timed), longestMs };
}
