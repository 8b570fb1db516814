import { setTimeout } from 'node:timers/promises';
import type * as Api from '../../runtime/index.ts';
import { createRandom } from '../shared/random.ts';
import { leaksSince, takeCensus } from './census.ts';
import { Faults } from './faults.ts';
import { gapsOf } from './invariants.ts';
import { Project } from './project.ts';
import { FAULTS, Tally, type Counts, type FaultKind } from './tally.ts';
import { Threads } from './threads.ts';
import { Vitals, type Figures } from './vitals.ts';
import { playWave, type Scene, type WavePlan } from './wave.ts';

export interface Bench {
  api: typeof Api;
  advisorUrl: string;
  seed: number;
}

export interface StagePlan {
  name: string;
  concurrency: number;
  durationMs: number;
  /** No worker is killed, since a new one would hide what the old had piled up. Memory is sampled after each wave. */
  isSteady: boolean;
}

export interface MemorySample {
  runs: number;
  rssBytes: number;
  handles: number;
  /** By thread. */
  liveBytes: Record<string, number>;
}

export interface Stage extends StagePlan, Counts, Figures {
  latencies: Tally['latencies'];
  restarts: number;
  memory: MemorySample[];
  leaks: string[];
  isOracleRight: boolean;
}

/** Each stage has a PASS, a FAIL and every fault, however short it is. What it lacks is tried again, up to `most`. */
const WAVES = { leastSteady: 9, most: 12 };
const LEAST_RUNS = 20;
const COMMIT_EVERY = 4;
const LEASE_LOOKS = 50;

/** Every other wave is free of faults. The others bring those that have not struck yet, or else one or two. */
function planWave({ tally, random }: Scene, wave: number, runs: number, kinds: FaultKind[]): WavePlan {
  if (wave % 2 === 1) return { runs, hasMistake: wave % 4 === 1, faults: [] };
  const missing = kinds.filter((kind) => tally.counts.faults[kind] === 0);
  const drawn = [random.pick(kinds) ?? [], random.pick(kinds) ?? []].flat();
  return { runs, hasMistake: wave === 0 || random.below(2) === 0, faults: missing.length > 0 ? missing : drawn };
}

export async function leasesOf(supervisor: Pick<Api.Supervisor, 'leases'>, looks = LEASE_LOOKS): Promise<string[]> {
  const leaks = Object.entries(await supervisor.leases()).flatMap(([name, { held, waiting }]) =>
    held + waiting > 0 ? `${name} leases: ${held} held, ${waiting} awaited` : [],
  );
  return leaks.length === 0 || looks <= 1 ? leaks : await setTimeout(100).then(() => leasesOf(supervisor, looks - 1));
}

export function openSupervisor({ api, advisorUrl }: Bench, { root, env }: Project): Promise<Api.Supervisor> {
  return api.createSupervisor({ root, env, settings: { advisorMode: 'auto', advisorBaseUrl: advisorUrl } });
}

/** Waves of runs against one new repository and one supervisor, until the time is up. */
export async function runStage(bench: Bench, plan: StagePlan): Promise<Stage> {
  using project = await Project.create();
  const before = takeCensus(project.home);
  using threads = new Threads();
  await using supervisor = await openSupervisor(bench, project);
  const random = createRandom(bench.seed, plan.name);
  const tally = new Tally(project.oracle);
  const scene = { supervisor, project, tally, threads, random, faults: new Faults(project, tally, random) };
  const kinds = FAULTS.filter((kind) => kind !== 'worker' || !plan.isSteady);

  const vitals = new Vitals();
  const memory: MemorySample[] = [];
  const leaks = new Set<string>();
  const endMs = performance.now() + plan.durationMs;
  const isDue = (wave: number): boolean =>
    (plan.isSteady && wave < WAVES.leastSteady) ||
    tally.counts.runs < LEAST_RUNS ||
    performance.now() < endMs ||
    (wave < WAVES.most && gapsOf({ ...plan, ...tally.counts }).length > 0);
  for (let wave = 0; isDue(wave) && tally.counts.unsettled === 0; wave++) {
    await vitals.during(() => playWave(scene, planWave(scene, wave, plan.concurrency, kinds)));
    // Now, before a death or the close frees them.
    for (const leak of [...(await leasesOf(supervisor)), ...(await leaksSince(before, project.home, ['processes']))])
      leaks.add(leak);
    if (wave % COMMIT_EVERY === COMMIT_EVERY - 1) await project.commit();
    if (!plan.isSteady) continue;
    const liveBytes = await threads.liveBytes();
    const handles = takeCensus(project.home).handles.length;
    memory.push({ runs: tally.counts.runs, liveBytes, rssBytes: process.memoryUsage.rss(), handles });
  }

  const restarts = threads.deaths;
  await tally.call({ metFault: false }, 'close', () => supervisor.close());
  for (const leak of await leaksSince(before, project.home)) leaks.add(leak);
  const wasRight = await project.isOracleRight();
  scene.faults.spoil();
  return {
    ...plan,
    ...tally.counts,
    ...vitals.figures,
    latencies: tally.latencies,
    restarts,
    memory,
    leaks: [...leaks],
    isOracleRight: wasRight && (await project.isOracleRight()),
  };
}
