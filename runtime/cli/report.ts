import type { Colors } from 'picocolors/types.js';
import { duration, printable } from '../../machines/policy/wording.ts';
import type { Account, Figure, Part, TimeReport, Waste } from '../index.ts';
import { figure, table } from './figures.ts';

const BAR_CELLS = 20;

const PART_WORDS: Record<Part, string> = {
  checks: 'running checks',
  runners: 'starting runners, sealing results',
  receipts: 'checking receipts',
  lock: "taking the work tree's lock",
  audit: 'looking for weakened tests',
  baseline: 'trying failures on the baseline',
  'wind-down': 'winding down',
  'start-up': 'waiting for the verifier',
  advisor: 'the advisor',
  context: 'packing context',
  discovery: 'discovery',
  agent: 'the agent',
  other: 'other',
};

function renderAccount(account: Account, colours: Colors): string[] {
  const { kind, verdict, endedAt, wallMs, parts, slowest, run } = account;
  const { bold, dim } = colours;
  const [time, amount] = [
    (ms: Figure): string[] => figure(ms, colours, duration),
    (n: Figure): string[] => figure(n, colours),
  ];
  const share = ({ value }: Figure): string => {
    const fraction = (value ?? 0) / (wallMs.value || 1);
    return `${String(Math.round(fraction * 100)).padStart(3)}% ${'█'.repeat(Math.round(fraction * BAR_CELLS))}`;
  };
  const sections: Record<string, string[][]> = {
    'Where the time went': [
      ...parts.map(({ part, ms }) => [PART_WORDS[part], ...time(ms), share(ms)]),
      ['wall time', ...time(wallMs)],
    ],
    Checks: [
      ['ran', ...amount(account.ran)],
      ['reused', ...amount(account.reused)],
      ['their own times, summed', ...time(account.checkMs)],
      ['saved by running side by side', ...time(account.savedByOverlapMs)],
      ['saved by reuse', ...time(account.savedByReuseMs)],
      ['secrets in the progress shown', ...amount(account.secretsShown)],
    ],
    Slowest: slowest.map(({ name, ms }) => [printable(name), ...time(ms)]),
    [`The run (${run?.profile ?? 'its profile is lost'})`]: run
      ? [
          ["the agent's turns", ...amount(run.turns)],
          ['verifications', ...amount(run.verifications)],
          ['context, in characters', ...amount(run.contextChars)],
          ['context, in tokens', ...amount(run.contextTokens)],
          ["the agent's tokens", ...amount(run.agentTokens)],
          ['tokens to the advisor', ...amount(run.advisorPromptTokens)],
          ['tokens from the advisor', ...amount(run.advisorCompletionTokens)],
        ]
      : [],
  };
  return [
    `${bold(`The last ${kind}`)} ended at ${new Date(endedAt).toLocaleString()} ${dim(`with ${verdict}; ues status says what holds now`)}`,
    ...(account.isPartial ? ['Its journal has lost its start, so this covers only the rest.'] : []),
    ...Object.entries(sections).flatMap(([title, rows]) => (rows.length > 0 ? ['', bold(title), ...table(rows)] : [])),
  ];
}

function renderWaste(waste: Waste[], colours: Colors): string[] {
  const rows = waste.map(({ kind, count, ms }) => [
    kind.replaceAll('-', ' '),
    ...figure(count, colours),
    ...(count.value ? [figure(ms, colours, duration).join(' ')] : []),
  ]);
  return table(rows).flatMap((row, at) => {
    const { cases = [], advice = '' } = waste[at] ?? {};
    const details = cases.map(({ name, count }) => `    ${count.value}× ${printable(name)}`);
    return cases.length > 0 ? [row, ...details, `    ${colours.dim(advice)}`] : [row];
  });
}

export function renderReport({ last, history, waste }: TimeReport, colours: Colors): string {
  if (history.since === null) return 'There is no journal yet. Run ues verify first.';
  const span = `since ${new Date(history.since).toLocaleString()}; verifications: ${history.verifications.value}`;
  return [
    ...(last ? renderAccount(last, colours) : ['No journal that is kept holds a verdict. Run ues verify first.']),
    '',
    `${colours.bold('Waste')} ${colours.dim(span)}`,
    ...renderWaste(waste, colours),
  ].join('\n');
}
