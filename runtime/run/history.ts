import { digest } from '../../actors/shared/digest.ts';
import type { Trace } from '../../actors/shared/trace.ts';
import type { Budget } from '../../machines/contracts/budget.ts';
import type { Pack } from '../../machines/contracts/context.ts';
import type { RunRecord } from '../../machines/contracts/run.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { measured, NOT_MEASURED } from '../../machines/policy/telemetry/figures.ts';

function append<Row>(rows: Row[], row: Row): void {
  if (rows.push(row) > LIMITS.recordRows) rows.shift();
}

/** The lists of a run's record, and their entries in the journal. */
export class RunHistory {
  readonly lists: Pick<RunRecord, 'profiles' | 'plan' | 'packs' | 'verdicts'> = {
    profiles: [],
    plan: undefined,
    packs: [],
    verdicts: [],
  };

  readonly #run: string;
  readonly #trace: Trace;
  #decision = '';

  constructor(run: string, trace: Trace) {
    this.#run = run;
    this.#trace = trace;
  }

  decided(budget: Budget): void {
    const { executionProfile: profile, reasons, fingerprint } = budget;
    const decision = JSON.stringify([fingerprint, reasons]);
    if (decision !== this.#decision) this.#trace.record({ type: 'budget', run: this.#run, budget });
    this.#decision = decision;
    if (this.lists.profiles.at(-1)?.profile === profile) return;
    const because = reasons.filter(({ impact }) => impact.startsWith(profile)).map(({ signal }) => signal);
    this.lists.profiles.push({ profile, because });
  }

  packed({ stage, text, files }: Pack, { contextBudget, fingerprint }: Budget, durationMs: number): void {
    const pack = { stage, chars: text.length, contextBudget, fingerprint };
    append(this.lists.packs, pack);
    const shown = files.filter(({ isShown }) => isShown).map(({ path }) => path);
    this.#trace.record({ type: 'pack', run: this.#run, ...pack, digest: digest(text), files: shown, durationMs });
  }

  spent(tokens: number | null): void {
    this.#trace.record({ type: 'usage', run: this.#run, tokens: tokens === null ? NOT_MEASURED : measured(tokens) });
  }

  judged({ verdict, ran, reused, failures, durationMs }: VerifyResult): void {
    append(this.lists.verdicts, {
      verdict,
      ran: ran.length,
      reused: reused.length,
      failures: failures.length,
      durationMs,
    });
  }
}
