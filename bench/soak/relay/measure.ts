import { createRequire } from 'node:module';
import path from 'node:path';
import { build, stop } from 'esbuild';
import { median } from '../../shared/statistics.ts';
import { Project } from '../project.ts';
import { openSupervisor, type Bench } from '../stage.ts';
import { drive, type Load } from './contract.ts';
import type * as Host from './host.ts';

export interface MessageRate {
  path: string;
  inFlight: number;
  perSecond: number;
  barePerSecond: number;
  /** The median, over pairs of slices that were measured side by side. */
  ratio: number;
}

const IN_FLIGHT = [1, 64];
const SLICES = 9;
const WARM_UP_SLICES = 3;

/** Bundled as the product is: a loader's helpers would slow one side. */
async function loadHost(folder: string): Promise<typeof Host> {
  const entryPoints = ['host.ts', 'thread.ts'].map((file) => path.join(import.meta.dirname, file));
  const options = { bundle: true, platform: 'node', target: 'node20.19', outExtension: { '.js': '.cjs' } } as const;
  await build({ ...options, entryPoints, outdir: folder, logLevel: 'error' });
  await stop();
  return createRequire(import.meta.url)(path.join(folder, 'host.cjs')) as typeof Host;
}

/** The contenders take turns in short slices, so that whatever else the machine does falls on all of them. */
export async function measureMessages(bench: Bench, totalMs: number): Promise<MessageRate[]> {
  using project = await Project.create();
  const host = await loadHost(project.home);
  await using bare = host.openBareRelay(project.home);
  await using supervised = host.openSupervisedRelay(project.home);
  await using supervisor = await openSupervisor(bench, project);
  const contenders = Object.entries({
    'actor to actor': (load: Load) => supervised.drive(load),
    'supervisor.leases()': (load: Load) => drive(() => supervisor.leases(), load),
  });
  const durationMs = totalMs / (IN_FLIGHT.length * (SLICES + WARM_UP_SLICES) * (contenders.length + 1));
  const rates: MessageRate[] = [];
  for (const inFlight of IN_FLIGHT) {
    const pairs: { path: string; own: number; bare: number }[] = [];
    for (let slice = -WARM_UP_SLICES; slice < SLICES; slice++) {
      const barePerSecond = await bare.drive({ inFlight, durationMs });
      for (const [name, measure] of contenders) {
        const own = await measure({ inFlight, durationMs });
        if (slice >= 0) pairs.push({ path: name, own, bare: barePerSecond });
      }
    }
    for (const [name] of contenders) {
      const of = (pick: (pair: (typeof pairs)[number]) => number): number =>
        median(pairs.filter((pair) => pair.path === name).map(pick));
      const ratio = of((pair) => pair.own / pair.bare);
      rates.push({
        path: name,
        inFlight,
        perSecond: of(({ own }) => own),
        barePerSecond: of((pair) => pair.bare),
        ratio,
      });
    }
  }
  return rates;
}
