import { spawnSync } from 'node:child_process';
import { isInstalled } from './file-notes.ts';
import { findProgram } from './node-program.ts';
import { readStart } from './unmocked.ts';

/** The program keeps its process id and its parent, stops only at these calls, and no argument of it is written. */
const FLAGS = [
  ...'-D -f --seccomp-bpf -qq -y -xx -s0 -e verbose=none -e signal=none -e status=successful,failed'.split(' '),
  '-e',
  'trace=%file,fchdir,?getdents,getdents64,socket,connect,ptrace,io_uring_setup,open_by_handle_at',
];
const NATIVE_PROGRAM = '\u007FELF';
const STANDARD_ERROR = 2;
const spawnNow = spawnSync;

/** One stream of a child, as `spawn` is given it or as `spawnSync` has parsed it. */
type Stream = string | number | { type?: string } | null | undefined;

export interface SpawnOptions {
  file: string;
  args: string[];
  cwd?: string;
  envPairs?: string[];
  stdio?: string | Stream[];
  detached?: boolean;
  uid?: number;
  gid?: number;
}

/**
 * Whether anyone may wait for the child's standard error, or a later stream, to close. A tracer holds those open for
 * as long as any descendant lives, so it would turn a program that leaves a daemon behind into a hang.
 */
export function isAwaited({ stdio = 'pipe' }: SpawnOptions, isOwnAwaited: boolean): boolean {
  const streams = typeof stdio === 'string' ? [stdio] : [stdio[STANDARD_ERROR], ...stdio.slice(STANDARD_ERROR + 1)];
  return streams.some((stream, index) => {
    const kind = typeof stream === 'object' ? stream?.type : stream;
    return kind !== 'ignore' && (isOwnAwaited || index > 0 || (kind !== 'inherit' && kind !== STANDARD_ERROR));
  });
}

/** Starts the native helpers of installed packages under strace, where the machine has one that works. */
export class Tracer {
  readonly #searchPath = process.env.PATH;
  #found: { strace: string | undefined } | undefined;

  /** Whether `options` now start `program` traced into `trace`. */
  wrap(options: SpawnOptions, program: string, trace: string): boolean {
    const isPlain =
      !options.detached && typeof (options.uid ?? options.gid) !== 'number' && options.args[0] === options.file;
    // No trace shows a search of the PATH, so a program that came to stand earlier on it would go unseen.
    const isSearched = !options.file.includes('/');
    if (process.platform !== 'linux' || !isPlain || isSearched || !isInstalled(program)) return false;
    if (readStart(program, NATIVE_PROGRAM.length).toString('latin1') !== NATIVE_PROGRAM) return false;
    const { strace } = (this.#found ??= { strace: this.#find() });
    if (strace === undefined) return false;
    options.args = [strace, ...FLAGS, '-o', trace, '--', ...options.args];
    options.file = strace;
    return true;
  }

  /** An old strace, a container or a debugger around us may each refuse. */
  #find(): string | undefined {
    const { file } = findProgram(['strace'], '/', this.#searchPath);
    if (file === undefined || isInstalled(file)) return undefined;
    const trial = spawnNow(file, [...FLAGS, '-o', '/dev/null', '--', file, '-V'], { env: {} });
    return trial.status === 0 && trial.stderr.length === 0 ? file : undefined;
  }
}
