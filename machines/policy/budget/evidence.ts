import type { BudgetReason, Complexity } from '../../contracts/budget.ts';
import { count } from '../wording.ts';
import type { Situation } from './roles.ts';
import type { TaskSignals } from './task-signals.ts';
import type { AdvisorPolicy } from './turns.ts';

/** The grounded files, in numbers. */
export interface Scope {
  files: number;
  /** Those that are code, and that the run has changed. */
  changedCode: number;
  changedFiles: number;
  subsystems: number;
  /** The sensitive kinds of code among them. */
  domains: string[];
  isInterface: boolean;
  repositoryFiles: number;
}

/** Every input of the budget. An escalation recomputes the whole budget from this. */
export interface Evidence {
  task: TaskSignals;
  isDeclaredHighRisk: boolean;
  isLongHorizon: boolean;
  advisor: AdvisorPolicy;
  /** Undefined until discovery has answered. */
  scope: Scope | undefined;
  runtimeFailures: number;
  verifierFailures: number;
  lastFailure: Situation['failure'];
  isUnderPressure: boolean;
}

export const BOUNDS = {
  fastFiles: 3,
  manyFiles: 12,
  largeRepositoryFiles: 2000,
  /** More failures of one kind than this add no point. */
  failures: 3,
  deepVerifierFailures: 2,
  hardPoints: 3,
  contextPressure: 0.8,
} as const;

export interface Score {
  total: number;
  complexity: Complexity;
  reasons: BudgetReason[];
}

/** Discovery has grounded a few files in one subsystem. An unknown scope is not a small one. */
export function isBounded(scope: Scope | undefined): boolean {
  return scope !== undefined && scope.files > 0 && scope.files <= BOUNDS.fastFiles && scope.subsystems <= 1;
}

export function hasFailed({ runtimeFailures, verifierFailures }: Evidence): boolean {
  return runtimeFailures + verifierFailures > 0;
}

/** The task's shape counts only until the work contradicts it. */
export function isDeterministic(evidence: Evidence): boolean {
  const { task, scope } = evidence;
  const isWide = scope !== undefined && scope.changedCode > (scope.subsystems > 1 ? 1 : BOUNDS.fastFiles);
  return task.shape !== undefined && !isWide && !hasFailed(evidence);
}

export function scoreOf({ task, scope, runtimeFailures, verifierFailures }: Evidence): Score {
  const { files = 0, subsystems = 0, repositoryFiles = 0 } = scope ?? {};
  const wording = Number(task.soundsHard || task.isArchitecture);
  const rows: [points: number, basis: BudgetReason['basis'], signal: string][] = [
    [Math.min(runtimeFailures, BOUNDS.failures), 'runtime', count(runtimeFailures, 'runtime failure')],
    [Math.min(Math.max(0, subsystems - 1), 2), 'repository', count(subsystems, 'subsystem')],
    [files === 1 ? -1 : Number(files >= BOUNDS.manyFiles), 'repository', count(files, 'grounded file')],
    [Number(repositoryFiles > BOUNDS.largeRepositoryFiles), 'repository', `a repository of ${repositoryFiles} files`],
    [
      verifierFailures >= BOUNDS.failures ? 2 : Math.min(verifierFailures, 1),
      'verifier',
      count(verifierFailures, 'verifier failure'),
    ],
    [wording, 'task-text', 'wording that suggests hard work'],
  ];
  const total = rows.reduce((sum, [points]) => sum + points, 0);
  const reasons = rows
    .filter(([points]) => points !== 0)
    .map(([points, basis, signal]) => ({ signal, basis, impact: `score ${points > 0 ? '+' : ''}${points}` }));
  return { total, reasons, complexity: complexityOf(total, total - wording, files) };
}

function complexityOf(total: number, withoutWording: number, files: number): Complexity {
  if (withoutWording >= BOUNDS.hardPoints) return 'very-hard';
  if (total >= BOUNDS.hardPoints) return 'hard';
  return total <= 0 && files === 1 ? 'easy' : 'normal';
}
