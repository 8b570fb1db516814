import type { PackRequest } from '../../contracts/context.ts';
import { headlineOf } from '../budget/task-signals.ts';
import { count, failureHeading, listOf } from '../wording.ts';
import { regressionsFirst } from './failure-delta.ts';
import { shorten } from './rows.ts';

const ROW_CHARS = 260;

function actionOf({ isPlanning, setbacks, grounded }: PackRequest): string {
  if (isPlanning) return 'Write a plan that names the files to change. Edit nothing yet.';
  if (setbacks.length > 0) return 'Fix the cause of the current failure.';
  return grounded.length > 0
    ? 'Make the change, starting from the known files.'
    : 'Find the file, then make the change.';
}

/** Where the run stands, from what it already holds. It adds no plan, and what has no evidence is UNKNOWN. */
export function decisionCapsule(request: PackRequest): string[] {
  const { task, budget, grounded, missing, ambiguous, changed, setbacks, runtimeFailure } = request;
  const latest = setbacks.at(-1);
  const [failure] = regressionsFirst(latest?.failures ?? []);
  const tried = setbacks.filter((setback) => setback.changed.length > 0 && setback.failures.length > 0);
  const when = (holds: boolean, text: string): string[] => (holds ? [text] : []);
  const rows = {
    GOAL: [headlineOf(task)],
    KNOWN: [
      ...grounded.slice(0, 2).map(({ path, reason }) => `${path}: ${reason}`),
      ...when(changed.length > 0, `${count(changed.length, 'file')} changed so far`),
    ],
    'KNOWN FILES': when(grounded.length > 0, listOf([...new Set(grounded.map(({ path }) => path))])),
    'CURRENT FAILURE': [
      failure ? failureHeading(failure) : (latest?.reasons[0]?.message ?? []),
      runtimeFailure ?? [],
    ].flat(),
    UNKNOWN: [
      ...when(grounded.length === 0, 'which file to change'),
      ...when(missing.length > 0, `the repository has no ${listOf(missing)}`),
      ...when(ambiguous.length > 0, `several files could be meant by ${listOf(ambiguous)}`),
    ],
    'CURRENT ACTION': [actionOf(request)],
    'VERIFICATION REQUIRED': [
      `The project's checks must pass${budget.executionProfile === 'DEEP' ? ', its integration checks afresh' : ''}. Skipping or deleting a test does not count.`,
    ],
    'DO NOT REPEAT': tried
      .slice(-2)
      .map(
        (setback) => `the edit to ${listOf(setback.changed, 3)} that left ${count(setback.failures.length, 'failure')}`,
      ),
  };
  return Object.entries(rows).map(
    ([name, facts]) => `${name}: ${shorten([...new Set(facts)].join('; '), ROW_CHARS) || 'UNKNOWN'}`,
  );
}
