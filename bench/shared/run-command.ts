import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';

export type Command = readonly [program: string, ...args: string[]];

/** Where and with which variables a command runs. */
export interface Place {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The Node to use, if it is not this one. */
  node?: string;
}

export interface Run {
  /** Null when a signal ended the command. */
  exitCode: number | null;
  timedOut: boolean;
  wallMs: number;
  /** When its output first matched the mark. */
  markedMs?: number;
  stdout: string;
  stderr: string;
}

export interface Mark {
  pattern: RegExp;
  /** Whether the command is then told to end. */
  stops?: boolean;
}

/** How ues, Vitest, Jest and node:test begin the line for a failed test or file. */
export const FAILURE_LINE = /^\s*(?:[✗×✖❯]|not ok|FAIL) /m;

const DEFAULT_TIMEOUT_MS = 15 * 60_000;
/** A mutant may print in an endless loop. */
const MAX_OUTPUT_CHARS = 16 * 1024 * 1024;
const PIPE_DRAIN_MS = 2000;

function killGroup(leader: number | undefined, signal: NodeJS.Signals = 'SIGKILL'): void {
  try {
    if (leader !== undefined) process.kill(-leader, signal);
  } catch {
    // The group has already gone.
  }
}

/** Runs a command in its own process group, and leaves nothing of that group behind. */
export async function runCommand(
  command: Command,
  place: Place,
  timeoutMs = DEFAULT_TIMEOUT_MS,
  mark?: Mark,
): Promise<Run> {
  const [program, ...args] = command;
  const startedMs = performance.now();
  const child = spawn(program, args, {
    cwd: place.cwd,
    env: place.env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const run: Run = { exitCode: null, timedOut: false, wallMs: 0, stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      if (run[stream].length < MAX_OUTPUT_CHARS) run[stream] += text;
      if (run.markedMs !== undefined || !mark?.pattern.test(stripVTControlCharacters(text))) return;
      run.markedMs = performance.now() - startedMs;
      if (mark.stops) killGroup(child.pid, 'SIGTERM');
    });
  }
  const closed = new Promise((resolve) => child.once('close', resolve));
  const kill = (): void => killGroup(child.pid);
  const deadline = setTimeout(() => {
    run.timedOut = true;
    kill();
  }, timeoutMs);
  process.once('exit', kill);
  try {
    await once(child, 'exit');
    run.wallMs = performance.now() - startedMs;
    run.exitCode = child.exitCode;
  } finally {
    clearTimeout(deadline);
    process.off('exit', kill);
    kill();
  }
  // A descendant that left the group could hold the pipes open for ever.
  const drain = setTimeout(() => child.stdio.forEach((pipe) => pipe?.destroy()), PIPE_DRAIN_MS);
  await closed;
  clearTimeout(drain);
  return run;
}

export function outputTail(run: Run): string {
  return `${run.stdout.slice(-3000)}\n${run.stderr.slice(-3000)}`.trim();
}

export function expectSuccess<R extends Run>(run: R, what: string): R {
  if (run.exitCode !== 0) throw new Error(`${what} ${run.timedOut ? 'timed out' : 'failed'}:\n${outputTail(run)}`);
  return run;
}

export async function runOrThrow(command: Command, place: Place): Promise<Run> {
  return expectSuccess(await runCommand(command, place), `\`${command.join(' ')}\` in ${place.cwd}`);
}

export function shell(script: string): Command {
  return ['sh', '-c', script];
}
