import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

const run = promisify(execFile);
/** A process may fork between being found and being killed, so the search repeats. */
const MAX_SWEEPS = 10;

/** Whether the process, or with a negative number the group, was there to be signalled. */
export function signalProcess(pid: number, signal: 'SIGKILL' | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

export async function killGroup(leader: number): Promise<void> {
  if (process.platform !== 'win32') signalProcess(-leader, 'SIGKILL');
  else await run('taskkill', ['/pid', String(leader), '/T', '/F']).catch(() => undefined);
}

/** Ends every process whose environment holds `mark`: those that left their group are found this way. */
export async function killMarked(mark: string): Promise<void> {
  for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
    const found = (await findMarked(mark).catch(() => [])).filter((pid) => pid !== process.pid);
    if (found.length === 0) return;
    for (const pid of found) {
      signalProcess(-pid, 'SIGKILL');
      signalProcess(pid, 'SIGKILL');
    }
  }
}

export async function commandsMarked(mark: string, except: Set<number>): Promise<string[]> {
  const commandOf = async (pid: number): Promise<string> =>
    process.platform === 'linux'
      ? await readFile(`/proc/${pid}/cmdline`, 'utf8')
      : (await run('ps', ['-o', 'command=', '-p', String(pid)])).stdout;
  const pids = (await findMarked(mark)).filter((pid) => !except.has(pid));
  // One that has just ended has none.
  return (await Promise.all(pids.map((pid) => commandOf(pid).catch(() => '')))).filter(Boolean);
}

async function findMarked(mark: string): Promise<number[]> {
  if (process.platform === 'win32') return [];
  if (process.platform !== 'linux') {
    const { stdout } = await run('ps', ['-axEww', '-o', 'pid=,command='], { maxBuffer: 2 ** 28 });
    return stdout.split('\n').flatMap((line) => (line.includes(mark) ? [Number.parseInt(line, 10)] : []));
  }
  const found: number[] = [];
  for (const pid of (await readdir('/proc')).map(Number).filter(Number.isInteger)) {
    const environment = await readFile(`/proc/${pid}/environ`, 'latin1').catch(() => '');
    if (environment.includes(mark)) found.push(pid);
  }
  return found;
}
