import { atLeast, printTable, seconds, type Target } from '../shared/output.ts';
import { sum } from '../shared/statistics.ts';
import type { Timing } from './contenders.ts';
import type { Replay } from './replay.ts';

const totalMs = ({ steps }: Replay): number => sum(steps.map(({ ms }) => ms));
const firstFailureMs = ({ breaking }: Replay): number => breaking.firstFailureMs ?? breaking.ms;

/** Each figure stands against the peer that is fastest at it. */
export function targetsOf(heat: string, replays: Replay[]): Target[] {
  const best = (isUes: boolean, measure: typeof totalMs): number =>
    Math.min(...replays.filter((one) => one.isUes === isUes).map(measure));
  const speedUp = (measure: typeof totalMs): number => best(false, measure) / best(true, measure);
  const failure = heat === 'cold' ? [atLeast(5, 'cold, speed-up to the first failure', speedUp(firstFailureMs))] : [];
  return [atLeast(2, `${heat}, total speed-up`, speedUp(totalMs)), ...failure];
}

function cell({ ms, hasPassed, filesRun, isStandIn }: Timing & { isStandIn?: boolean }): string {
  const notes = [filesRun === undefined ? [] : `${filesRun} run`, isStandIn ? 'not run' : hasPassed ? [] : 'failed'];
  return [seconds(ms), ...notes.flat()].join(', ');
}

export function printReplays(replays: Replay[]): void {
  const letterOf = (index: number): string => String.fromCodePoint(65 + index);
  printTable(replays.map(({ contender }, index) => [letterOf(index), contender]));
  printTable([
    ['', ...replays.map((_, index) => letterOf(index))],
    ...(replays[0]?.steps ?? []).map(({ version }, index) => [
      version,
      ...replays.flatMap(({ steps }) => steps.slice(index, index + 1).map(cell)),
    ]),
    ['total', ...replays.map((one) => seconds(totalMs(one)))],
    ['breaking edit: verdict', ...replays.map(({ breaking }) => cell(breaking))],
    [
      'breaking edit: first failure shown',
      ...replays.map(({ breaking: { firstFailureMs: ms } }) => (ms === undefined ? '-' : seconds(ms))),
    ],
  ]);
}
