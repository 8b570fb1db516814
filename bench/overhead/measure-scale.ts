import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { progress } from '../shared/output.ts';
import type { Command, Place } from '../shared/run-command.ts';
import { median } from '../shared/statistics.ts';
import { verifyCommand } from '../shared/ues.ts';
import { EDITED, FILES_PER_TEST, generate, stepSource } from './generated.ts';
import { prove } from './timing.ts';

export interface Cost {
  ms: number;
  /** Of the `ues` process with all its threads, and without the tests' own processes. */
  peakBytes: number;
}

export interface Scale {
  files: number;
  tests: number;
  costs: Record<'first run' | 'no change' | 'one edit', Cost>;
}

const RUNS = 3;

/** The project is left proven. */
export async function measureScale(
  cli: string,
  tests: number,
): Promise<Scale & { place: Place & { scratch: string } }> {
  const place = await generate(tests);
  const [probe, peak] = [join(place.scratch, 'probe.cjs'), join(place.scratch, 'peak')];
  const note = `require('node:fs').writeFileSync(${JSON.stringify(peak)}, String(process.resourceUsage().maxRSS))`;
  writeFileSync(probe, `process.on('exit', () => ${note});`);
  const [node, ...args] = verifyCommand(cli);
  const command: Command = [node, '--require', probe, ...args];

  async function cost(filesRun: number, runs: number, before?: (run: number) => void): Promise<Cost> {
    const costs: Cost[] = [];
    for (let run = 1; run <= runs; run++) {
      before?.(run);
      const { wallMs } = await prove(command, place, filesRun);
      costs.push({ ms: wallMs, peakBytes: Number(readFileSync(peak, 'utf8')) * 1024 });
    }
    return { ms: median(costs.map(({ ms }) => ms)), peakBytes: median(costs.map(({ peakBytes }) => peakBytes)) };
  }
  const edit = (run: number): void =>
    writeFileSync(join(place.cwd, EDITED.path), stepSource(0, 0, `value + ${run + 1} - ${run}`));

  progress(`${tests} test files: the first run`);
  const costs = {
    'first run': await cost(tests, 1),
    'no change': await cost(0, RUNS),
    'one edit': await cost(1, RUNS, edit),
  };
  return { files: tests * FILES_PER_TEST, tests, costs, place };
}
