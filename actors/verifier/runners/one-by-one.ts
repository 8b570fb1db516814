import type { Unit } from '../../../machines/contracts/receipt.ts';
import type { Launcher } from '../launcher.ts';
import type { RunOptions, UnitResult } from './runner.ts';

/** Runs units that each have a process of their own, in order, each under a lease. */
export async function runEach(
  launcher: Launcher,
  units: Unit[],
  options: RunOptions & { atOnce?: number | undefined },
  runOne: (unit: Unit) => Promise<UnitResult>,
): Promise<void> {
  const { cores } = launcher.settings;
  const queue = units.values();
  async function work(): Promise<void> {
    for (const unit of queue) {
      await using _lease = await launcher.lease('CPU_HEAVY', options.alone ? cores : 1, unit.id);
      options.onStart(unit);
      options.onResult(await runOne(unit));
    }
  }
  const lanes = await Promise.allSettled(Array.from({ length: Math.min(cores, options.atOnce ?? cores) }, work));
  for (const lane of lanes) if (lane.status === 'rejected') throw lane.reason;
}
