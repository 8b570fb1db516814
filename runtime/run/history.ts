import type { Budget } from '../../machines/contracts/budget.ts';
import type { Pack } from '../../machines/contracts/context.ts';
import type { RunRecord } from '../../machines/contracts/run.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import { LIMITS } from '../../machines/policy/limits.ts';

function append<Row>(rows: Row[], row: Row): void {
  if (rows.push(row) > LIMITS.recordRows) rows.shift();
}

/** The lists of a run's record. */
export class RunHistory {
  readonly lists: Pick<RunRecord, 'profiles' | 'plan' | 'packs' | 'verdicts'> = {
    profiles: [],
    plan: undefined,
    packs: [],
    verdicts: [],
  };

  decided({ executionProfile: profile, reasons }: Budget): void {
    if (this.lists.profiles.at(-1)?.profile === profile) return;
    const because = reasons.filter(({ impact }) => impact.startsWith(profile)).map(({ signal }) => signal);
    this.lists.profiles.push({ profile, because });
  }

  packed({ stage, text }: Pack, { contextBudget, fingerprint }: Budget): void {
    append(this.lists.packs, { stage, chars: text.length, contextBudget, fingerprint });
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
