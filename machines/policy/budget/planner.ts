import type { BudgetReason } from '../../contracts/budget.ts';
import { BOUNDS, isBounded, isDeterministic, type Evidence, type Score } from './evidence.ts';

export interface PlannerDecision {
  requiresPlan: boolean;
  /** Undefined where nothing called for a plan. */
  reason: BudgetReason | undefined;
}

function floorOf(evidence: Evidence): Omit<BudgetReason, 'impact'> | undefined {
  const { task, scope } = evidence;
  if (evidence.isDeclaredHighRisk) return { signal: 'a declared high risk', basis: 'caller' };
  if (evidence.isLongHorizon) return { signal: 'a declared long horizon', basis: 'caller' };
  if (scope?.domains.length && !isDeterministic(evidence)) return { signal: 'sensitive code', basis: 'repository' };
  if (evidence.verifierFailures >= BOUNDS.deepVerifierFailures)
    return { signal: 'repeated verifier failure', basis: 'verifier' };
  if (task.hasPhases) return { signal: 'explicit phases', basis: 'task-text' };
  return task.isArchitecture ? { signal: 'an architecture change', basis: 'task-text' } : undefined;
}

/** The value gate: it can drop a plan for a change that is proven bounded, and can neither add one nor remove a floor. */
export function plannerFor(evidence: Evidence, { total }: Score): PlannerDecision {
  const floor = floorOf(evidence);
  if (floor) return { requiresPlan: true, reason: { ...floor, impact: 'plan first' } };
  const isWanted = (evidence.task.soundsHard || total >= BOUNDS.hardPoints) && !isDeterministic(evidence);
  if (!isWanted) return { requiresPlan: false, reason: undefined };
  const requiresPlan = !isBounded(evidence.scope);
  const reason: BudgetReason = requiresPlan
    ? { signal: 'hard work that is not proven bounded', basis: 'repository', impact: 'plan first' }
    : { signal: 'a change that is proven bounded', basis: 'repository', impact: 'no plan' };
  return { requiresPlan, reason };
}
