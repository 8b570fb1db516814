import { atMost, describeMachine, printTable, printTargets, saveJson, seconds, times } from '../shared/output.ts';
import type { Target } from '../shared/output.ts';
import { runOrThrow } from '../shared/run-command.ts';
import { verifyCommand } from '../shared/ues.ts';
import { findMyWay } from '../subjects/mutated-subjects.ts';
import { prepare } from '../subjects/prepare.ts';
import { EDITED, FILES_PER_TEST, generate } from './generated.ts';
import { INTERFACES, measureCalls, type CallTimes } from './measure-calls.ts';
import { measureScale, type Cost, type Scale } from './measure-scale.ts';
import { measureUnchanged, type Unchanged } from './measure-unchanged.ts';

export const OVERHEAD_PARTS = ['unchanged', 'scale', 'calls'] as const;

export interface OverheadOptions {
  only?: (typeof OVERHEAD_PARTS)[number];
  /** The test files of the large project. */
  tests: number;
  json?: string;
  cli: string;
}

const GROWTH = 10;
const UNCHANGED_RUNS = 21;
const CALL_RUNS = 3;

function reportUnchanged({ node, vitest, turbo, oneShot, resident }: Unchanged): Target[] {
  const rows = {
    'node -e 0': node,
    'vitest run --sinceLastRun': vitest,
    'turbo run test': turbo,
    'ues verify': oneShot,
    'supervisor.verify()': resident,
  };
  printTable([
    ['zod, with nothing changed', 'ms', 'against node -e 0'],
    ...Object.entries(rows).map(([name, ms]) => [name, ms.toFixed(1), times(ms / node)]),
  ]);
  return [
    atMost(0.5, 'nothing changed, one-shot, against Vitest', oneShot / vitest),
    atMost(1, 'nothing changed, one-shot, against Turborepo (the goal)', oneShot / turbo),
    atMost(0.33, 'nothing changed, resident, against Turborepo', resident / turbo),
  ];
}

function reportScale(small: Scale, large: Scale): Target[] {
  const steps = Object.keys(small.costs) as (keyof Scale['costs'])[];
  const shown = ({ ms, peakBytes }: Cost): string => `${seconds(ms)}, ${Math.round(peakBytes / 2 ** 20)} MiB`;
  printTable([
    ['time and peak memory', ...[small, large].map(({ files, tests }) => `${files} files, ${tests} of them tests`)],
    ...steps.map((step) => [step, shown(small.costs[step]), shown(large.costs[step])]),
  ]);
  return steps.flatMap((step) => [
    atMost(GROWTH, `ten times the project, ${step}, time`, large.costs[step].ms / small.costs[step].ms),
    atMost(GROWTH, `ten times the project, ${step}, memory`, large.costs[step].peakBytes / small.costs[step].peakBytes),
  ]);
}

function reportCalls(projects: Record<string, CallTimes>): void {
  const tables = Object.values(projects);
  printTable([
    [`ms: ${Object.keys(projects).join(' / ')}`, ...INTERFACES],
    ...Object.keys(tables[0] ?? {}).map((call) => [
      call,
      ...INTERFACES.map((way) => tables.flatMap((table) => table[call]?.[way]?.toFixed(0) ?? []).join(' / ')),
    ]),
  ]);
}

/** A wrong verdict throws. A missed target is only reported, since it depends on the machine. */
export async function benchOverhead({ only, tests, json, cli }: OverheadOptions): Promise<void> {
  const verify = verifyCommand(cli);
  const wants = (part: OverheadOptions['only']): boolean => (only ?? part) === part;
  console.log(describeMachine());
  const targets: Target[] = [];

  const unchanged = wants('unchanged') ? await measureUnchanged(cli, UNCHANGED_RUNS) : undefined;
  if (unchanged) targets.push(...reportUnchanged(unchanged));

  const small = wants('scale') ? await measureScale(cli, Math.ceil(tests / GROWTH)) : undefined;
  const large = small && (await measureScale(cli, small.tests * GROWTH));
  if (small && large) targets.push(...reportScale(small, large));

  const calls: Record<string, CallTimes> = {};
  if (wants('calls')) {
    const projects = [
      {
        name: findMyWay.name,
        place: await prepare({ ...findMyWay, name: `overhead-${findMyWay.name}` }),
        topic: {
          path: 'lib/url-sanitizer.js',
          symbol: 'safeDecodeURI',
          task: 'An encoded percent sign is decoded twice',
        },
      },
      {
        name: `${(large?.tests ?? tests) * FILES_PER_TEST} files`,
        place: large?.place ?? (await generate(tests)),
        topic: { ...EDITED, task: `${EDITED.symbol} counts one step too many` },
      },
    ];
    for (const { name, place, topic } of projects) {
      await runOrThrow(verify, place);
      calls[name] = await measureCalls(cli, place, topic, CALL_RUNS);
    }
    reportCalls(calls);
  }

  printTargets(targets);
  const scale = [small, large].flatMap((one) => (one ? { ...one, place: undefined } : []));
  saveJson(json, { unchanged, scale, calls, targets });
}
