import type { Budget, BudgetReason, Profile } from '../../contracts/budget.ts';
import { count } from '../wording.ts';
import { BOUNDS, hasFailed, isBounded, isDeterministic, type Evidence, type Score } from './evidence.ts';

export interface ProfileDecision {
  profile: Profile;
  floors: string[];
  reasons: BudgetReason[];
}

/** What a run has already been given. It is never taken back. */
export type Reached = Pick<Budget, 'executionProfile' | 'floors'>;

const SHAPE_WORDS = { typo: 'a typo', prose: 'prose', 'version-bump': 'a version bump' };

type Cause = Omit<BudgetReason, 'impact'>;

function floorsOf(evidence: Evidence, { complexity }: Score): Cause[] {
  const floor = (holds: boolean, basis: Cause['basis'], signal: string): Cause[] => (holds ? [{ signal, basis }] : []);
  return [
    ...floor(evidence.isDeclaredHighRisk, 'caller', 'a declared high risk'),
    ...floor(evidence.isLongHorizon, 'caller', 'a declared long horizon'),
    ...(evidence.scope?.domains ?? []).flatMap((domain) => floor(true, 'repository', `grounded in ${domain} code`)),
    ...floor(evidence.verifierFailures >= BOUNDS.deepVerifierFailures, 'verifier', 'repeated verifier failure'),
    ...floor(complexity === 'very-hard', 'repository', 'very hard by its evidence score'),
  ];
}

function belowDeep(evidence: Evidence): [Profile, Cause] {
  const { task, scope, verifierFailures } = evidence;
  if (hasFailed(evidence))
    return ['BALANCED', { signal: 'a failure', basis: verifierFailures > 0 ? 'verifier' : 'runtime' }];
  if (task.shape && isDeterministic(evidence)) return ['FAST', { signal: SHAPE_WORDS[task.shape], basis: 'task-text' }];
  if (!scope) return ['FAST', { signal: 'provisional, until discovery has answered', basis: 'repository' }];
  if (scope.files === 0)
    return ['BALANCED', { signal: 'a scope that discovery could not ground', basis: 'repository' }];
  const signal = `${count(scope.files, 'grounded file')} in ${count(Math.max(1, scope.subsystems), 'subsystem')}`;
  return [isBounded(scope) ? 'FAST' : 'BALANCED', { signal, basis: 'repository' }];
}

/** The first that matches: a floor, a bounded scope, anything else. */
export function profileFor(evidence: Evidence, score: Score, reached: Reached | undefined): ProfileDecision {
  const present = floorsOf(evidence, score);
  const earlier = (reached?.floors ?? []).filter((signal) => !present.some((floor) => floor.signal === signal));
  const floors = [...present, ...earlier.map((signal): Cause => ({ signal, basis: 'runtime' }))];
  if (floors.length > 0) {
    const reasons = floors.map((floor) => ({ ...floor, impact: 'DEEP floor' }));
    return { profile: 'DEEP', floors: floors.map(({ signal }) => signal).sort(), reasons };
  }
  const [earned, cause] = belowDeep(evidence);
  const isHeld = earned === 'FAST' && reached?.executionProfile === 'BALANCED';
  const profile = isHeld ? 'BALANCED' : earned;
  const why: Cause = isHeld ? { signal: 'a profile never falls', basis: 'runtime' } : cause;
  return { profile, floors: [], reasons: [{ ...why, impact: profile }] };
}
