import { outputTail, runCommand, type Command, type Place, type Run } from '../shared/run-command.ts';
import { median } from '../shared/statistics.ts';
import { readReport } from '../shared/ues.ts';

/** Does the thing once, and tells how many milliseconds that took. */
export type Timer = () => Promise<number>;

/** The median of each. They take turns, so that a slow moment of the machine hits all alike. The first turn only warms up. */
export async function medians<Name extends string>(
  timers: Record<Name, Timer>,
  runs: number,
): Promise<Record<Name, number>> {
  const rows = Object.entries<Timer>(timers).map(([name, time]) => ({ name, time, samples: [] as number[] }));
  for (let turn = 0; turn <= runs; turn++) for (const { time, samples } of rows) samples.push(await time());
  return Object.fromEntries(rows.map(({ name, samples }) => [name, median(samples.slice(1))])) as Record<Name, number>;
}

/** It throws unless the verdict is a PASS for which just so many test files ran. */
export async function prove(command: Command, place: Place, filesRun: number): Promise<Run> {
  const run = await runCommand(command, place);
  const report = readReport(run);
  if (report?.verdict !== 'PASS' || report.ran.length !== filesRun)
    throw new Error(`Expected a PASS after ${filesRun} test files, and ${report?.ran.length} ran:\n${outputTail(run)}`);
  return run;
}
