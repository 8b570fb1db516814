import path from 'node:path';
import { COPIED_AT } from '../../../machines/contracts/baseline.ts';
import type { Gate } from '../../../machines/contracts/gate.ts';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import { statOf } from '../../shared/paths.ts';
import type { BaselineCopy } from './copy.ts';

/** Runs the copy's own build steps, in order. Returns whether all of them passed. */
export async function build(copy: BaselineCopy, steps: Gate[]): Promise<boolean> {
  for (const step of steps) {
    await using runner = await copy.runnerFor(step);
    const { units } = await runner.list(false);
    let passed = 0;
    await runner.run(units, {
      record: false,
      alone: false,
      onStart: () => undefined,
      onResult: ({ findings, doubt }) => void (passed += Number(findings.length === 0 && !doubt)),
    });
    if (passed < units.length) return false;
  }
  return true;
}

/** After a build. `foreign`: an ignored file of the work tree's, which the baseline's build has not replaced. */
export function originOf({ files }: Unit, copyRoot: string): 'baseline' | 'absent' | 'foreign' {
  const found = files.map((file) => statOf(path.join(copyRoot, file)));
  if (found.length > 0 && found.every((stats) => !stats)) return 'absent';
  return found.some((stats) => stats?.mtimeMs === COPIED_AT.getTime()) ? 'foreign' : 'baseline';
}
