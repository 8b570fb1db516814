import type { Budget } from '../../runtime/index.ts';
import type { Scenario } from './scenarios.ts';

/** What one scenario did. */
export interface Row extends Pick<Scenario, 'name' | 'is'> {
  /** After discovery, and after each verdict. */
  budgets: Budget[];
  /** The first budget of the same task, in a supervisor of its own. */
  twin: Budget;
  /** Each message that reached the advisor. `chars` is as the advisor received it. */
  sent: { kind: 'consultation' | 'follow-up'; tier: Budget['deepSeekPacketTier']; chars: number }[];
}

// Stated again here, so that a wrong bound in the product is not held against itself.
const [TURNS, CONSULTATIONS, FOLLOW_UPS, CHILDREN, DEPTH, ROLES] = [6, 3, 2, 3, 2, 3];
const TIER_CHARS = { none: 0, small: 10_000, medium: 20_000, large: 36_000 };

/** Gives the names of the rows that break it. */
type Invariant = (rows: Row[]) => string[];

const eachRow =
  (holds: (row: Row) => boolean): Invariant =>
  (rows) =>
    rows.filter((row) => !holds(row)).map(({ name }) => name);
const eachBudget = (holds: (budget: Budget, row: Row) => boolean): Invariant =>
  eachRow((row) => row.budgets.every((budget) => holds(budget, row)));
const sentAs = ({ sent }: Row, kind: Row['sent'][number]['kind']): number =>
  sent.filter((one) => one.kind === kind).length;
const decisionOf = (budget: Budget): string => JSON.stringify({ ...budget, reasons: [], measurements: {} });

export const INVARIANTS = {
  fingerprintsDeterministic: (rows) => {
    const all = rows.flatMap(({ budgets }) => budgets);
    const isItsOwn = (budget: Budget): boolean =>
      all.every((other) => other.fingerprint !== budget.fingerprint || decisionOf(other) === decisionOf(budget));
    return eachRow(({ budgets, twin }) => budgets[0]?.fingerprint === twin.fingerprint && budgets.every(isItsOwn))(
      rows,
    );
  },
  turnBudgetWithinPolicyCeiling: eachRow(({ budgets, sent }) => {
    const most = Math.max(...budgets.map((budget) => budget.deepSeekTurnBudget));
    return most <= TURNS && sent.length <= most;
  }),
  laneFollowUpsBounded: eachBudget(
    (budget, row) =>
      Math.max(budget.maxConsultations, sentAs(row, 'consultation')) <= CONSULTATIONS &&
      Math.max(budget.maxFollowUps, sentAs(row, 'follow-up')) <= FOLLOW_UPS,
  ),
  packetNeverLarger: eachRow(({ sent }) => sent.every(({ tier, chars }) => chars <= TIER_CHARS[tier])),
  noEscalationWithoutEvidence: eachBudget(
    ({ executionProfile, floors, reasons }) =>
      executionProfile !== 'DEEP' ||
      reasons.some(({ signal, basis }) => floors.includes(signal) && basis !== 'task-text'),
  ),
  noDeepSeekOnDeterministicWork: eachBudget(
    (budget, { is, sent }) => is !== 'deterministic' || budget.deepSeekTurnBudget + sent.length === 0,
  ),
  riskEscalationReachesDeep: eachRow(
    ({ is, budgets }) => is !== 'high-risk' || budgets.at(-1)?.executionProfile === 'DEEP',
  ),
  advisorRolesDiscriminate: (rows) => {
    const roles = new Set(rows.flatMap(({ budgets }) => budgets.map((budget) => budget.deepSeekAdvisorRole)));
    roles.delete('none');
    return roles.size >= ROLES ? [] : ['the whole corpus'];
  },
  noAdvisorRoleWhenDeepSeekOff: eachBudget(
    ({ deepSeekMode, deepSeekTurnBudget, deepSeekAdvisorRole }) =>
      (deepSeekMode !== 'off' && deepSeekTurnBudget > 0) || deepSeekAdvisorRole === 'none',
  ),
  delegationWithinHardMax: eachBudget(
    ({ maxChildren, maxParallel, maxDelegationDepth }) =>
      Math.max(maxChildren, maxParallel) <= CHILDREN && maxDelegationDepth <= DEPTH,
  ),
} satisfies Record<string, Invariant>;
