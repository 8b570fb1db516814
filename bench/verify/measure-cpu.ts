import { cpus } from 'node:os';
import { expectSuccess, runCommand, type Command, type Run } from '../shared/run-command.ts';
import type { Checkout } from '../subjects/prepare.ts';

export interface Cost {
  wallMs: number;
  cpuMs: number;
}

export type CpuMeter = (command: Command) => Promise<Run & Cost>;

const BURN_MS = 400;
const BURN_THEN_DIE = `while (process.cpuUsage().user < ${BURN_MS * 1000}); process.kill(process.pid, 'SIGKILL');`;
const LOSE_A_CHILD = `child_process.spawnSync(process.execPath, ['-e', process.argv[1]]);`;

function busyMs(): number {
  return cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);
}

/**
 * Counts the whole machine's CPU time, which is the one figure that holds killed and orphaned workers too.
 * So nothing else may run beside it. It is first made to prove itself on a child that dies of SIGKILL.
 */
export async function createCpuMeter(checkout: Checkout): Promise<CpuMeter> {
  const measure: CpuMeter = async (command) => {
    const before = busyMs();
    const run = await runCommand(command, checkout);
    return { ...run, cpuMs: busyMs() - before };
  };

  const { cpuMs } = expectSuccess(
    await measure([process.execPath, '-e', LOSE_A_CHILD, BURN_THEN_DIE]),
    'The CPU check',
  );
  if (cpuMs < BURN_MS * 0.9) throw new Error(`The CPU meter saw ${cpuMs} ms of a killed child's ${BURN_MS} ms.`);
  return measure;
}
