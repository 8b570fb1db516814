// Plays every scenario against the build, and exits 1 if one ends wrongly or an invariant breaks.
import type * as Api from '../../runtime/index.ts';
import { printTable, printTargets } from '../shared/output.ts';
import { INVARIANTS } from './invariants.ts';
import { play, type Played } from './play.ts';
import { SCENARIOS } from './scenarios.ts';

const api = (await import(new URL('../../dist/index.js', import.meta.url).href)) as typeof Api;
const rows: Played[] = [];
const wrong: string[] = [];
for (const scenario of SCENARIOS) {
  const row = await play(api, scenario);
  const isAsExpected =
    row.budgets.at(-1)?.executionProfile === scenario.ends && row.verdicts.join() === (scenario.verdicts ?? []).join();
  if (!isAsExpected) wrong.push(scenario.name);
  rows.push(row);
}

const course = (values: (string | number)[]): string => [...new Set(values)].join(' > ');
printTable([
  ['Scenario', 'Profile', 'Turns', 'Characters sent', 'Role', 'Verdicts'],
  ...rows.map(({ name, budgets, sent, verdicts }) => [
    name,
    course(budgets.map((budget) => budget.executionProfile)),
    course(budgets.map((budget) => budget.deepSeekTurnBudget)),
    sent.map(({ chars }) => chars).join(' '),
    course(budgets.map((budget) => budget.deepSeekAdvisorRole)),
    verdicts.join(' '),
  ]),
]);
const checks = [
  ['each scenario ends as expected', wrong] as const,
  ...Object.entries(INVARIANTS).map(([name, check]) => [name, check(rows)] as const),
];
printTargets(checks.map(([name, broken]) => ({ name, met: broken.length === 0, measured: broken.join(', ') })));
process.exitCode = checks.some(([, broken]) => broken.length > 0) ? 1 : 0;
