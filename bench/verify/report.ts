import { atLeast, atMost, printTable, printTargets, seconds, times, type Target } from '../shared/output.ts';
import { median, sum } from '../shared/statistics.ts';
import type { Timing } from './first-failure.ts';
import type { Cost } from './measure-cpu.ts';
import type { EditTiming, Measurements } from './measure-subject.ts';

function totalOf(edits: readonly Timing[]): Timing {
  return {
    site: 'total',
    uesMs: sum(edits.map(({ uesMs }) => uesMs)),
    peerMs: sum(edits.map(({ peerMs }) => peerMs)),
  };
}

function speedUp({ uesMs, peerMs }: Timing): number {
  return peerMs / uesMs;
}

export function targetsOf(measurements: Measurements): Target[] {
  const { plain, plainOnAllCores, firstRun, noChange, edits, firstFailures } = measurements;
  const totalSpeedUp = speedUp(totalOf(edits));
  return [
    atMost(1.1, 'first run, CPU against the plain command', firstRun.cpuMs / plain.cpuMs),
    atMost(1.1, 'first run, CPU against the plain command on all cores', firstRun.cpuMs / plainOnAllCores.cpuMs),
    { name: 'no change: no test file runs', measured: String(noChange.filesRun), met: noChange.filesRun === 0 },
    // Half of Vitest 5's no-change run, which takes 5.6 times `node -e 0`.
    atMost(2.8, 'no change, time against `node -e 0`', noChange.uesMs / noChange.bareNodeMs),
    atLeast(2, 'edits, total speed-up (the floor)', totalSpeedUp),
    atLeast(3, 'edits, total speed-up', totalSpeedUp),
    atLeast(5, 'edits, median speed-up', median(edits.map(speedUp))),
    atLeast(5, 'first failure shown, total speed-up', speedUp(totalOf(firstFailures))),
    atLeast(5, 'first failure shown, median speed-up', median(firstFailures.map(speedUp))),
  ];
}

function costRow(name: string, { wallMs, cpuMs }: Cost): string[] {
  return [name, seconds(wallMs), seconds(cpuMs)];
}

function timesOf(timing: Timing): string[] {
  return [seconds(timing.uesMs), seconds(timing.peerMs), times(speedUp(timing))];
}

function editRow(edit: EditTiming): (string | number)[] {
  return [edit.site, edit.filesRun, ...timesOf(edit)];
}

export function printMeasurements(measurements: Measurements): void {
  const { noChange, peer, breaking, edits, discardedEdits, firstFailures } = measurements;
  const total = { ...totalOf(edits), filesRun: sum(edits.map(({ filesRun }) => filesRun)) };
  console.log(
    `\n${measurements.package}: ${measurements.testFiles} test files. Every verdict matched the plain command's.\n`,
  );
  printTable([
    ['', 'wall', 'CPU'],
    costRow('plain command, as users run it', measurements.plain),
    costRow(`plain command, ${measurements.workers} workers`, measurements.plainOnAllCores),
    costRow('ues, first run', measurements.firstRun),
    ['ues, no change (median)', seconds(noChange.uesMs)],
    ['node -e 0 (median)', seconds(noChange.bareNodeMs)],
  ]);
  console.log(`  Fastest peer: ${peer.script}`);
  if (peer.standInMs.length > 0) {
    console.log(
      `  It does not depend on the edit, so the median of ${peer.standInMs.map(seconds).join(', ')} stands for each harmless edit.`,
    );
  }
  if (discardedEdits.length > 0) console.log(`  Redrawn, because a full run failed too: ${discardedEdits.join(', ')}`);
  console.log();
  printTable([
    ['edited function', 'files run', 'ues', 'peer', 'speed-up'],
    ...[...edits, total, { ...breaking, site: `breaking ${breaking.site}, to the verdict` }].map(editRow),
  ]);
  printTable([
    ['broken function, to the first failure shown', 'ues', 'peer', 'speed-up'],
    ...[...firstFailures, totalOf(firstFailures)].map((timing) => [timing.site, ...timesOf(timing)]),
  ]);
  printTargets(targetsOf(measurements));
}
