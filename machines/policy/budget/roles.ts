import type { AdvisorRole } from '../../contracts/budget.ts';

export interface Situation {
  /** Of the latest verification. */
  failure: 'none' | 'new' | 'repeated';
  hasDiff: boolean;
  isHighRisk: boolean;
  isInterface: boolean;
  isPlanning: boolean;
  isArchitecture: boolean;
  isQuestion: boolean;
}

/** The first that matches. */
export function roleFor(situation: Situation): AdvisorRole {
  const { failure, hasDiff, isHighRisk, isInterface, isPlanning, isArchitecture, isQuestion } = situation;
  if (failure !== 'none') return failure === 'repeated' ? 'alternative-fix' : 'verifier-failure';
  if (hasDiff && isHighRisk) return 'adversarial-review';
  if (hasDiff) return isInterface ? 'ui-ux-review' : 'code-review';
  if (isPlanning) return isArchitecture ? 'architecture' : 'implementation-plan';
  return isQuestion ? 'research' : 'root-cause';
}
