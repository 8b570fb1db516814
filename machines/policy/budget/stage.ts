import type { Budget } from '../../contracts/budget.ts';
import type { Evidence } from './evidence.ts';

/** Why a LIGHT pack will not do, by the evidence alone. A search can give a reason of its own. */
export function reasonForFullContext({ scope }: Evidence, budget: Budget): string | undefined {
  if (budget.executionProfile === 'DEEP') return 'the profile is DEEP';
  if (!scope || budget.isDeterministic) return undefined;
  if (scope.files === 0) return 'discovery grounded no file';
  return scope.subsystems > 1 ? `the scope spans ${scope.subsystems} subsystems` : undefined;
}
