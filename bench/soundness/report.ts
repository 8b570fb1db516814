import { percent, printTable, printTargets, type Target } from '../shared/output.ts';
import { sum } from '../shared/statistics.ts';
import { MUTATION_KINDS } from './mutate.ts';
import type { Outcome, Trial } from './trial.ts';

const COUNTED_OUTCOMES: readonly Outcome[] = ['false PASS', 'false FAIL', 'no report', 'UNVERIFIED', 'hang', 'flaky'];

/** Fewer mutations than this say little about a share. */
export const FULL_SAMPLE = 300;

function count(trials: readonly Trial[], outcome: Outcome): number {
  return trials.filter((trial) => trial.outcome === outcome).length;
}

/** Hangs and flaky mutants have no one right verdict, so they count towards no share. */
function sharesOf(trials: readonly Trial[]): { decided: number; breaking: number; unverified: number; reused: number } {
  const decided = trials.filter(({ outcome }) => outcome !== 'hang' && outcome !== 'flaky');
  return {
    decided: decided.length,
    breaking: decided.filter(({ oracle }) => oracle === 'FAIL').length / (decided.length || 1),
    unverified: count(decided, 'UNVERIFIED') / (decided.length || 1),
    reused: sum(decided.map(({ reused }) => reused)) / (sum(decided.map(({ testFiles }) => testFiles)) || 1),
  };
}

export function targetsOf(trials: readonly Trial[]): Target[] {
  const { decided, breaking, unverified, reused } = sharesOf(trials);
  const never = (outcome: Outcome, name: string): Target => ({
    name,
    measured: String(count(trials, outcome)),
    met: count(trials, outcome) === 0,
  });
  return [
    never('false PASS', 'no false PASS'),
    never('false FAIL', 'no false FAIL'),
    never('no report', 'always a valid report'),
    { name: 'at most 2% UNVERIFIED', measured: percent(unverified), met: unverified <= 0.02 },
    { name: 'over half of the test files reused', measured: percent(reused), met: reused > 0.5 },
    { name: 'at least half of the mutations break a test', measured: percent(breaking), met: breaking >= 0.5 },
    {
      name: `at least ${FULL_SAMPLE} mutations, hangs and flaky ones apart`,
      measured: String(decided),
      met: decided >= FULL_SAMPLE,
    },
  ];
}

export function describeTrial({ subject, number, kind, name, where, answer, oracle }: Trial): string {
  return `${subject} ${number}, ${kind} (${name}) at ${where}: ues ${answer}, plain run ${oracle}`;
}

export function printEvidence(trial: Trial, seed: number, kind?: string): void {
  if (!trial.evidence) return;
  console.log(`\n${trial.outcome}: ${describeTrial(trial)}`);
  const flag = kind === undefined ? '' : ` --kind '${kind}'`;
  console.log(
    `Replay: npm run bench -- soundness --seed ${seed} --subject ${trial.subject} --only ${trial.number}${flag}`,
  );
  console.log(`ues: ${trial.evidence.ues}\n${trial.evidence.diff}`);
}

export function printSummary(trials: readonly Trial[]): void {
  function row(label: string, group: readonly Trial[]): (string | number)[] {
    const { breaking, reused } = sharesOf(group);
    return [
      label,
      group.length,
      percent(breaking),
      percent(reused),
      ...COUNTED_OUTCOMES.map((outcome) => count(group, outcome)),
    ];
  }
  const subjects = [...new Set(trials.map(({ subject }) => subject))];
  console.log();
  printTable([
    ['', 'mutations', 'breaking', 'reused', ...COUNTED_OUTCOMES],
    ...subjects.map((name) =>
      row(
        name,
        trials.filter(({ subject }) => subject === name),
      ),
    ),
    [],
    ...MUTATION_KINDS.map((name) =>
      row(
        name,
        trials.filter(({ kind }) => kind === name),
      ),
    ),
    [],
    row('all', trials),
  ]);
  printTargets(targetsOf(trials));
}
