import type { Consultation } from './advisor.ts';
import type { Budget, Profile } from './budget.ts';
import type { Stage } from './context.ts';
import type { Verdict, VerifyResult } from './verdict.ts';

export type Phase = 'discovering' | 'planning' | 'executing' | 'verifying' | 'settled' | 'closed';

/** What a run decided, and what it spent. */
export interface RunRecord {
  id: string;
  budget: Budget;
  /** Each profile that the run has had since discovery, with what led to it. */
  profiles: { profile: Profile; because: string[] }[];
  stage: Stage;
  movedUpBecause: string | undefined;
  grounded: { path: string; reason: string }[];
  discoveryOperations: number;
  /** The files that the plan named: those that exist, and those that do not. */
  plan: PlanCheck | undefined;
  /** `fingerprint` is that of the budget that the pack was made under. */
  packs: { stage: Stage; chars: number; contextBudget: number; fingerprint: string }[];
  verdicts: { verdict: Verdict; ran: number; reused: number; failures: number; durationMs: number }[];
  /** Each time that the policy called for the advisor, with what was sent and what came of it. */
  consultations: Consultation[];
  /** As last surveyed. */
  changed: string[];
  notes: string[];
}

export interface PlanCheck {
  files: string[];
  missing: string[];
}

export interface Turn {
  kind: 'plan' | 'edit';
  attempt: number;
  profile: Profile;
  stage: Stage;
}

export interface FinishedTurn extends Turn {
  /** Undefined where the agent exited with success. */
  failure: string | undefined;
  durationMs: number;
}

/** The last verdict of a supervised agent, and how it came about. */
export interface AgentResult extends VerifyResult {
  run: RunRecord & { turns: FinishedTurn[] };
}
