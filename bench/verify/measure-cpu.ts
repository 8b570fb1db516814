import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expectSuccess, outputTail, runCommand, runOrThrow, type Command, type Run } from '../shared/run-command.ts';
import type { Checkout } from '../subjects/prepare.ts';

export interface Cost {
  wallMs: number;
  cpuMs: number;
}

export type CpuMeter = (command: Command) => Promise<Run & Cost>;

const TREE_CPU = fileURLToPath(new URL('tree-cpu.py', import.meta.url));
const BURN_MS = 400;
const BURN_THEN_DIE = `while (process.cpuUsage().user < ${BURN_MS * 1000}); process.kill(process.pid, 'SIGKILL');`;
const LEAVE_AN_ORPHAN = `child_process.spawn(process.execPath, ['-e', process.argv[1]], { detached: true, stdio: 'ignore' }).unref();`;

/** The meter is first made to prove itself on the hardest case: an orphan that dies of SIGKILL. */
export async function createCpuMeter(checkout: Checkout): Promise<CpuMeter> {
  if (process.platform !== 'linux') throw new Error("Measuring a process tree's CPU time needs Linux and python3.");
  // A version manager's shim needs the real HOME, and would add its own variables to the command's.
  const found = await runOrThrow(['python3', '-c', 'import sys; print(sys.executable)'], {
    ...checkout,
    env: process.env,
  });
  const python = found.stdout.trim();
  const resultFile = join(checkout.scratch, 'tree-cpu.json');

  const measure: CpuMeter = async (command) => {
    rmSync(resultFile, { force: true });
    // Python sets LC_CTYPE in a bare environment; left in, it would tell these runs from the unmetered ones.
    const run = await runCommand([python, TREE_CPU, resultFile, 'env', '-u', 'LC_CTYPE', ...command], checkout);
    if (!existsSync(resultFile)) throw new Error(`No CPU time for \`${command.join(' ')}\`:\n${outputTail(run)}`);
    return { ...run, ...(JSON.parse(readFileSync(resultFile, 'utf8')) as Cost) };
  };

  const { cpuMs } = expectSuccess(
    await measure([process.execPath, '-e', LEAVE_AN_ORPHAN, BURN_THEN_DIE]),
    'The CPU check',
  );
  if (cpuMs < BURN_MS) throw new Error(`The CPU meter saw ${cpuMs} ms of an orphan's ${BURN_MS} ms.`);
  return measure;
}
