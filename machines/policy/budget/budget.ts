import { hash } from 'node:crypto';
import type { Budget, BudgetReason } from '../../contracts/budget.ts';
import { derived, measured, NOT_MEASURED } from '../telemetry/figures.ts';
import { count } from '../wording.ts';
import { isDeterministic, scoreOf, type Evidence } from './evidence.ts';
import { plannerFor } from './planner.ts';
import { profileFor, type Reached } from './profile.ts';
import { roleFor } from './roles.ts';
import { turnBudgetFor } from './turns.ts';

const SPEND = {
  FAST: {
    taskPolicyExecutionProfile: 'fast',
    contextBudget: 8000,
    skillBudget: { maxSkills: 1, capsuleChars: 1200 },
    maxAdvertisedTools: 6,
    toolDescriptionProfile: 'minimal',
    delegationMode: 'parent-direct',
    maxChildren: 0,
    maxParallel: 1,
    maxDelegationDepth: 0,
    verificationStrategy: 'targeted',
  },
  BALANCED: {
    taskPolicyExecutionProfile: 'standard',
    contextBudget: 20_000,
    skillBudget: { maxSkills: 3, capsuleChars: 2600 },
    maxAdvertisedTools: 12,
    toolDescriptionProfile: 'compact',
    delegationMode: 'delegated',
    maxChildren: 2,
    maxParallel: 2,
    maxDelegationDepth: 1,
    verificationStrategy: 'targeted+affected',
  },
  DEEP: {
    taskPolicyExecutionProfile: 'deep',
    contextBudget: 48_000,
    skillBudget: { maxSkills: 5, capsuleChars: 4200 },
    maxAdvertisedTools: 20,
    toolDescriptionProfile: 'full',
    delegationMode: 'delegated',
    maxChildren: 3,
    maxParallel: 3,
    maxDelegationDepth: 2,
    verificationStrategy: 'targeted+integration',
  },
} as const;
const SHARE_UNDER_PRESSURE = 0.9;

function measurementsOf({ scope, runtimeFailures, verifierFailures }: Evidence, score: number): Budget['measurements'] {
  return {
    evidenceScore: derived(score),
    groundedFiles: scope ? measured(scope.files) : NOT_MEASURED,
    subsystems: scope ? measured(scope.subsystems) : NOT_MEASURED,
    repositoryFiles: scope ? measured(scope.repositoryFiles) : NOT_MEASURED,
    runtimeFailures: measured(runtimeFailures),
    verifierFailures: measured(verifierFailures),
  };
}

/** The whole budget, from the evidence alone and what the run has already reached. */
export function decideBudget(evidence: Evidence, reached?: Reached): Budget {
  const { task, scope, advisor } = evidence;
  const score = scoreOf(evidence);
  const { profile, floors, reasons } = profileFor(evidence, score, reached);
  const spend = SPEND[profile];
  const planner = plannerFor(evidence, score);
  // One file of authentication code scores as easy, and a DEEP run must not go without its advisor.
  const complexity = profile === 'DEEP' && score.complexity !== 'very-hard' ? 'hard' : score.complexity;
  const isFixedWork = isDeterministic(evidence);
  const { turns, consultations, followUps, tier } = turnBudgetFor(
    advisor,
    complexity,
    profile === 'FAST' || isFixedWork,
  );
  const role = roleFor({
    ...task,
    failure: evidence.lastFailure,
    hasDiff: (scope?.changedFiles ?? 0) > 0,
    isHighRisk: evidence.isDeclaredHighRisk || (scope?.domains.length ?? 0) > 0,
    isInterface: scope?.isInterface ?? false,
    isPlanning: planner.requiresPlan,
  });
  const contextBudget = evidence.isUnderPressure
    ? Math.max(SPEND.FAST.contextBudget, spend.contextBudget * SHARE_UNDER_PRESSURE)
    : spend.contextBudget;

  const decision = {
    executionProfile: profile,
    complexity,
    isDeterministic: isFixedWork,
    floors,
    ...spend,
    skillBudget: { ...spend.skillBudget },
    contextBudget,
    deepSeekMode: turns === 0 ? 'off' : advisor.mode,
    deepSeekTurnBudget: turns,
    maxConsultations: consultations,
    maxFollowUps: followUps,
    deepSeekAdvisorRole: turns === 0 ? 'none' : role,
    deepSeekPacketTier: tier,
    parallelReasoning: turns > 0 && spend.maxParallel > 1,
    requiresPlan: planner.requiresPlan,
  } as const;
  const pressure: BudgetReason = {
    signal: 'context pressure',
    basis: 'runtime',
    impact: `${contextBudget} characters`,
  };
  const asking: BudgetReason = {
    signal: advisor.mode === 'off' ? 'the advisor is off' : `advisor ${advisor.mode}, ${advisor.reasoningMode}`,
    basis: 'settings',
    impact: count(turns, 'advisor turn'),
  };
  return {
    ...decision,
    reasons: [reasons, score.reasons, planner.reason ?? [], evidence.isUnderPressure ? pressure : [], asking].flat(),
    measurements: measurementsOf(evidence, score.total),
    provenance: 'DERIVED',
    fingerprint: hash('sha256', JSON.stringify(decision)),
  };
}
