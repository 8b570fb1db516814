import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Progress, Run, RunOptions, Supervisor, Verdict } from '../../runtime/index.ts';
import type { Random } from '../shared/random.ts';
import type { Faults } from './faults.ts';
import { MODULES, sourceOf, type Project } from './project.ts';
import type { Caller, FaultKind, Tally } from './tally.ts';
import type { Threads } from './threads.ts';

export interface Scene {
  supervisor: Supervisor;
  project: Project;
  tally: Tally;
  faults: Faults;
  threads: Threads;
  random: Random;
}

export interface WavePlan {
  runs: number;
  /** One agent's edit is wrong. */
  hasMistake: boolean;
  faults: readonly FaultKind[];
}

interface Agent extends Caller {
  serial: number;
  startMs: number;
  run?: Run | undefined;
  verdict?: Verdict | undefined;
}

/** A group arrives once the one before has edited, so that each has a baseline of its own. */
const GROUPS = 4;
/** One task in so many is of a kind for which the policy asks the advisor. */
const ADVISED_EVERY = 20;
/** One run in so many asks for its verdict only after the faults, while an earlier verification is still going. */
const LATE_EVERY = 4;
const FAULT_SPREAD_MS = 120;

async function start({ supervisor, project, tally }: Scene, agent: Agent): Promise<void> {
  const { serial } = agent;
  const module = serial % MODULES;
  const options: RunOptions =
    serial % ADVISED_EVERY === 0
      ? { task: `Redesign the prices, beginning with ${sourceOf(module)}, for order ${serial}`, risk: 'high' }
      : { task: `Round the result in ${sourceOf(module)} for order ${serial}` };
  agent.run = await tally.call(agent, 'startRun', () => supervisor.startRun({ ...options, env: project.env }));
}

/** From `startRun` to the moment before `verify`. */
async function arrive(scene: Scene, runs: number): Promise<Agent[]> {
  const { project, tally } = scene;
  const agents: Agent[] = [];
  const consulting: Promise<void>[] = [];
  while (agents.length < runs) {
    const size = Math.min(Math.ceil(runs / GROUPS), runs - agents.length);
    const starting: Promise<void>[] = [];
    while (starting.length < size) {
      const agent: Agent = { metFault: false, serial: tally.counts.runs + agents.length, startMs: performance.now() };
      agents.push(agent);
      starting.push(start(scene, agent));
      await setImmediate();
    }
    await Promise.all(starting);
    const group = agents.slice(-size);
    await each(group, async (agent, run) => {
      await tally.call(agent, 'context', () => run.context());
      project.revise(agent.serial % MODULES);
    });
    consulting.push(
      each(group, async (agent, run) => {
        const consultation = await tally.call(agent, 'consult', () => run.consult());
        if (consultation?.outcome === 'advised') tally.counts.advised++;
      }),
    );
  }
  await Promise.all(consulting);
  return agents;
}

/** Each in a turn of its own, as requests reach a host. */
async function each(agents: Agent[], step: (agent: Agent, run: Run) => Promise<unknown>): Promise<void> {
  const steps: Promise<unknown>[] = [];
  for (const agent of agents) {
    if (agent.run) steps.push(step(agent, agent.run));
    await setImmediate();
  }
  await Promise.all(steps);
}

/** The first verdicts, with the faults striking once a test is running. */
async function verifyUnderFire(
  scene: Scene,
  agents: Agent[],
  strike: (isOver: () => boolean) => Promise<void>,
): Promise<void> {
  let testStarted = (): void => undefined;
  const running = new Promise<void>((resolve) => (testStarted = resolve));
  const onProgress = ({ type }: Progress): void => (type === 'started' ? testStarted() : undefined);
  const verify = async (agent: Agent, run: Run): Promise<void> => {
    agent.verdict = await scene.tally.verify(agent, () => run.verify({ onProgress }));
  };
  const isLate = (_: Agent, index: number): boolean => index % LATE_EVERY === LATE_EVERY - 1;
  let isOver = false;
  const early = each(
    agents.filter((agent, index) => !isLate(agent, index)),
    verify,
  ).then(() => (isOver = true));
  await Promise.race([running, early]);
  await strike(() => isOver);
  await Promise.all([early, each(agents.filter(isLate), verify)]);
}

/**
 * So many runs, all open at once in one work tree. Agents edit only while nobody verifies, since an edit under a
 * verification is one of the faults.
 */
export async function playWave(scene: Scene, plan: WavePlan): Promise<void> {
  const { supervisor, project, tally, faults, threads, random } = scene;
  const has = (kind: FaultKind): boolean => plan.faults.includes(kind);
  const workers = has('worker') ? await threads.byName() : undefined;
  const killWorker = async (): Promise<void> => {
    await setTimeout(random.below(FAULT_SPREAD_MS));
    if (workers) await faults.killWorker(workers);
  };
  const isKillEarly = has('worker') && random.below(3) === 0;
  const [agents] = await Promise.all([arrive(scene, plan.runs), isKillEarly && killWorker()]);
  tally.counts.mostOpen = Math.max(tally.counts.mostOpen, agents.filter(({ run }) => run).length);
  if (plan.hasMistake) faults.spoil();
  if (has('receipts')) faults.corruptReceipts();

  await verifyUnderFire(scene, agents, async (isOver) => {
    await Promise.all([
      has('runner') && faults.killRunner(isOver),
      has('worker') && !isKillEarly && killWorker(),
      has('edit') && setTimeout(random.below(FAULT_SPREAD_MS)).then(() => faults.editInMidRun()),
    ]);
  });
  // Whatever the faults have left in the receipts shows now, on a work tree that stands still.
  if (plan.faults.length > 0) await tally.verify({ metFault: false }, () => supervisor.verify({ env: project.env }));

  project.repair();
  await each(
    agents.filter(({ verdict }) => verdict !== 'PASS'),
    async (agent, run) => {
      await tally.call(agent, 'context', () => run.context());
      await tally.verify(agent, () => run.verify());
    },
  );
  await each(agents, (agent, run) => tally.call(agent, 'close', () => run.close()));
  for (const agent of agents) tally.ended(agent, agent.startMs);
}
