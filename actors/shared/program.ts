import { execFile } from 'node:child_process';
import type { Ran, RunRequest } from '../../machines/contracts/processes.ts';

type Run = (request: RunRequest, signal?: AbortSignal) => Promise<Ran>;

const MOST_OUTPUT_BYTES = 2 ** 29;

export const runHere: Run = ({ argv: [program = '', ...args], input, timeoutMs: timeout, ...place }, signal) =>
  new Promise((resolve, reject) => {
    const options = {
      ...place,
      encoding: 'buffer',
      maxBuffer: MOST_OUTPUT_BYTES,
      timeout,
      signal,
      windowsHide: true,
    } as const;
    const child = execFile(program, args, options, (error, output, complaint) => {
      if (!error) return resolve({ code: 0, output, complaint: '' });
      if (typeof error.code !== 'number') return reject(error as Error);
      resolve({ code: error.code, output, complaint: complaint.toString().trim() || error.message });
    });
    child.stdin?.on('error', () => undefined).end(input);
  });

/** Runs a short program to its end. It rejects where that gave no exit code. */
export let runProgram = runHere;

/**
 * Called once by an actor's own thread, which serves one supervisor. Only the thread that started a process can reap it,
 * so a program of a thread that dies would stay in the process table.
 */
export function runProgramsThrough(kernel: Run): void {
  runProgram = kernel;
}
