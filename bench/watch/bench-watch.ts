import {
  describeMachine,
  percent,
  printTable,
  printTargets,
  saveJson,
  seconds,
  times,
  type Target,
} from '../shared/output.ts';
import { median, sum } from '../shared/statistics.ts';
import { verifyCommand } from '../shared/ues.ts';
import { prepare } from '../subjects/prepare.ts';
import { timedSubjects } from '../subjects/timed-subjects.ts';
import { measureEndurance, type Endurance } from './measure-endurance.ts';
import { measureSaves, type SaveTimings } from './measure-saves.ts';

export interface WatchOptions {
  only?: 'saves' | 'endurance';
  edits: number;
  enduranceEdits: number;
  seed: number;
  json?: string;
  cli: string;
}

/** Those that Vitest's watch mode can run. */
export const watchedSubjects = timedSubjects.filter(({ testScript }) => testScript.startsWith('vitest'));

function reportSaves({ workers, edits, breaking, discardedEdits }: SaveTimings): Target[] {
  const row = ({ site, ues, peer }: SaveTimings['breaking']): (string | number)[] => [
    site,
    seconds(ues.ms),
    ues.filesRun,
    seconds(peer.ms),
    peer.filesRun,
    times(peer.ms / ues.ms),
  ];
  console.log(`From save to verdict, with ${workers} workers each:`);
  printTable([
    ['edit', 'ues watch', 'files', 'vitest --watch', 'files', 'speed-up'],
    ...edits.map(row),
    row({ ...breaking, site: `breaking ${breaking.site} (not in the total)` }),
  ]);
  if (discardedEdits.length > 0)
    console.log(`Left out, because they really fail a test: ${discardedEdits.join(', ')}\n`);
  const ratio = sum(edits.map(({ peer }) => peer.ms)) / sum(edits.map(({ ues }) => ues.ms));
  return [{ name: 'saves, total speed-up: at least 3x', measured: times(ratio), met: ratio >= 3 }];
}

function reportEndurance({ memory, idle }: Endurance): Target[] {
  printTable([
    ['edits', ...memory.map(({ edits }) => edits)],
    ['MiB', ...memory.map(({ rssBytes }) => Math.round(rssBytes / 2 ** 20))],
  ]);
  printTable([
    ['idle, to second', ...idle.cpuMs.map((_, index) => ((index + 1) * idle.windowMs) / 1000)],
    ['ms of CPU', ...idle.cpuMs.map((ms) => ms.toFixed(1))],
  ]);
  // Heaps grow to their working size first, and then rise and fall with each collection.
  const [middle, last] = [memory.slice(-6, -3), memory.slice(-3)].map((part) =>
    median(part.map(({ rssBytes }) => rssBytes)),
  );
  const growth = (last ?? NaN) / (middle ?? NaN);
  const share = median(idle.cpuMs.slice(-3)) / idle.windowMs;
  return [
    {
      name: 'memory, last three samples against the three before: at most 1.05x',
      measured: times(growth),
      met: growth <= 1.05,
    },
    {
      name: 'idle, median of the last three windows: at most 0.1% of a core',
      measured: percent(share),
      met: share <= 0.001,
    },
  ];
}

/** A wrong verdict throws. A missed target is only reported, since it depends on the machine. */
export async function benchWatch({ only, edits, enduranceEdits, seed, json, cli }: WatchOptions): Promise<void> {
  verifyCommand(cli);
  console.log(`${describeMachine()}; seed ${seed}`);
  const saves: SaveTimings[] = [];
  for (const subject of only === 'endurance' ? [] : watchedSubjects)
    saves.push(await measureSaves(await prepare(subject), cli, edits, seed));
  const endurance = only === 'saves' ? undefined : await measureEndurance(cli, enduranceEdits);
  const targets = [...saves.flatMap(reportSaves), ...(endurance ? reportEndurance(endurance) : [])];
  printTargets(targets);
  saveJson(json, { seed, saves, endurance, targets });
}
