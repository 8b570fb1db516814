import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { OWNER_VARIABLE } from '../../machines/contracts/recording.ts';
import { digest } from './digest.ts';

/** The variables that a process was started with, and its parent. */
async function describe(pid: number): Promise<{ variables: string; parent: number }> {
  if (process.platform === 'linux') {
    const status = await readFile(`/proc/${pid}/status`, 'latin1');
    const variables = await readFile(`/proc/${pid}/environ`, 'latin1').catch(() => '');
    return { variables, parent: Number(/^PPid:\s*(\d+)/m.exec(status)?.[1]) };
  }
  const { stdout } = await promisify(execFile)('ps', ['-Eww', '-o', 'ppid=,command=', '-p', String(pid)]);
  return { variables: stdout, parent: Number.parseInt(stdout, 10) };
}

/** Whether a verifier of this work tree is waiting for this process. Ancestors count: a test may clear its child's variables. */
export async function isStartedByCheckOf(root: string): Promise<boolean> {
  const mark = `/verifier@${digest(root)}/`;
  if (process.platform === 'win32') return process.env[OWNER_VARIABLE]?.includes(mark) ?? false;
  for (let pid = process.pid; pid > 1;) {
    const { variables, parent } = await describe(pid).catch(() => ({ variables: '', parent: 0 }));
    if (variables.includes(mark)) return true;
    pid = parent;
  }
  return false;
}
