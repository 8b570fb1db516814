import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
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

/** The variables that this process and each of its ancestors were started with, as text. A parent may clear its child's. */
export async function variablesOfLineage(): Promise<string[]> {
  if (process.platform === 'win32') return Object.entries(process.env).map(([name, value]) => `${name}=${value}`);
  const lineage: string[] = [];
  for (let pid = process.pid; pid > 1;) {
    const { variables, parent } = await describe(pid).catch(() => ({ variables: '', parent: 0 }));
    lineage.push(variables);
    pid = parent;
  }
  return lineage;
}

/** Whether a verifier of this work tree is waiting for this process. */
export async function isStartedByCheckOf(root: string): Promise<boolean> {
  const mark = `/verifier@${digest(root)}/`;
  return (await variablesOfLineage()).some((variables) => variables.includes(mark));
}
