// The one place that decides whether the advisor is asked, and what may happen meanwhile.
import type { AdvisorTurn, Allowance, Fingerprints, Spent } from '../../contracts/advisor.ts';
import type { Budget } from '../../contracts/budget.ts';
import type { UserSettings } from '../../contracts/settings.ts';
import type { Evidence } from '../budget/evidence.ts';
import { roleFor } from '../budget/roles.ts';
import { signalsOf } from '../budget/task-signals.ts';
import { count } from '../wording.ts';
import { EVIDENCE, POOL } from './bounds.ts';

const ASK_FROM = { subsystems: 3, verifierFailures: 2, competingCauses: 2 };
const READ_ONLY_WORK = ['context', 'index'];

export const NOTHING_SPENT: Spent = { consultations: 0, followUps: 0, evidenceRequests: 0, evidenceChars: 0 };

export interface Circumstances {
  budget: Budget;
  evidence: Pick<Evidence, 'task' | 'scope' | 'verifierFailures'>;
  /** The subsystems that the latest failures point into. */
  failingSubsystems: number;
  /** The advisor has already failed this run. */
  hasFailed: boolean;
}

/** Without an allowance the advisor is not asked, and its worker does not start. */
export interface Decision {
  reason: string;
  allowance?: Allowance;
}

function needOf({ evidence: { task, scope, verifierFailures }, failingSubsystems }: Circumstances): string | undefined {
  if (verifierFailures >= ASK_FROM.verifierFailures) return count(verifierFailures, 'verifier failure');
  if (failingSubsystems >= ASK_FROM.competingCauses) return `competing causes, in ${failingSubsystems} subsystems`;
  if (scope && scope.subsystems >= ASK_FROM.subsystems) return count(scope.subsystems, 'subsystem');
  if (scope?.files === 0) return 'weak discovery: no file is grounded';
  return task.isArchitecture ? 'an architecture decision' : undefined;
}

/** Whether a run asks now. */
export function decideToAsk(circumstances: Circumstances): Decision {
  const { budget, hasFailed } = circumstances;
  const { deepSeekMode: mode, deepSeekAdvisorRole: role, deepSeekPacketTier: tier } = budget;
  if (mode === 'off' || role === 'none' || tier === 'none') return { reason: 'the budget has no advisor turn' };
  const { deepSeekTurnBudget: turns, maxConsultations: consultations, maxFollowUps: followUps } = budget;
  const allowance = { mode, turns, consultations, followUps, role, tier };
  if (mode === 'force') return { reason: 'the mode is force', allowance };
  if (hasFailed) return { reason: 'the advisor has already failed in this run' };
  const reason = needOf(circumstances);
  return reason ? { reason, allowance } : { reason: 'nothing calls for an advisor' };
}

/** A user's question is consent, in any mode, to one consultation and to the evidence that its reply asks for. */
export function decideQuestion(question: string): Required<Decision> {
  const { isArchitecture } = signalsOf(question);
  const noWork = { failure: 'none', hasDiff: false, isHighRisk: false, isInterface: false } as const;
  const role = roleFor({ ...noWork, isPlanning: isArchitecture, isArchitecture, isQuestion: true });
  return {
    reason: 'the user asked',
    allowance: { mode: 'question', turns: 2, consultations: 1, followUps: 1, role, tier: 'medium' },
  };
}

export type Turn = { kind: AdvisorTurn['kind'] } | { refusal: string };

/** A message in the role of the last one is a follow-up. */
export function kindOfTurn({ role }: Allowance, spent: Spent): AdvisorTurn['kind'] {
  return spent.role === role ? 'follow-up' : 'consultation';
}

/** Whether one more message may go. */
export function nextTurn(allowance: Allowance, spent: Spent, now: Fingerprints): Turn {
  const { consultations, followUps, atFollowUp } = spent;
  if (consultations + followUps >= allowance.turns) return { refusal: 'every advisor turn is spent' };
  if (kindOfTurn(allowance, spent) === 'consultation') {
    return consultations < allowance.consultations ? { kind: 'consultation' } : { refusal: 'no consultation is left' };
  }
  if (followUps >= allowance.followUps) return { refusal: 'no follow-up is left' };
  return now.evidence === atFollowUp?.evidence || now.workspace === atFollowUp?.workspace
    ? { refusal: 'a second follow-up needs new verifier evidence and a changed workspace' }
    : { kind: 'follow-up' };
}

export interface EvidenceAmount {
  requests: number;
  chars: number;
}

/** What the next message may carry of the evidence that was asked for. */
export function evidenceRoom({ evidenceRequests, evidenceChars }: Spent): EvidenceAmount {
  return {
    requests: Math.min(EVIDENCE.exchange.requests, EVIDENCE.run.requests - evidenceRequests),
    chars: Math.min(EVIDENCE.exchange.chars, EVIDENCE.run.chars - evidenceChars),
  };
}

export function afterTurn(allowance: Allowance, spent: Spent, now: Fingerprints, evidence: EvidenceAmount): Spent {
  const isFollowUp = kindOfTurn(allowance, spent) === 'follow-up';
  return {
    consultations: spent.consultations + Number(!isFollowUp),
    followUps: spent.followUps + Number(isFollowUp),
    evidenceRequests: spent.evidenceRequests + evidence.requests,
    evidenceChars: spent.evidenceChars + evidence.chars,
    role: allowance.role,
    atFollowUp: isFollowUp ? now : spent.atFollowUp,
  };
}

/** A consultation that never reported back may have sent its message. */
export function afterSilence(allowance: Allowance, spent: Spent): Spent {
  return afterTurn(allowance, spent, { evidence: '', workspace: '' }, { requests: 0, chars: 0 });
}

/** How long the asker waits for a whole consultation. */
export function deadlineMsFor({ mode }: Allowance, { advisorWaitMs, advisorTimeoutMs }: UserSettings): number {
  return mode === 'auto' ? advisorWaitMs : POOL.patientAnswers * advisorTimeoutMs + POOL.graceMs;
}

/** The advisor takes one of the run's lanes, so a run of one lane has none to spare. */
export function mayOverlap(work: string, { parallelReasoning }: Pick<Budget, 'parallelReasoning'>): boolean {
  return parallelReasoning && READ_ONLY_WORK.includes(work);
}
