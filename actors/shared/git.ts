import type { Environment } from '../../machines/contracts/processes.ts';
import { TEAM_VARIABLES } from '../../machines/policy/environment.ts';
import { runProgram } from './program.ts';

/** Inherited from a git hook, these would point every command at the hook's repository and index. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|NAMESPACE)$/;
/** Editors set these, and they change what each of our patterns means. */
const PATTERN_VARIABLE = /^GIT_\w+_PATHSPECS$/;
/** An index of our own must leave nothing in the repository, hold every file, and set off no hook of the user's. */
const PLAIN_INDEX = ['splitIndex=false', 'sparseCheckout=false', 'fsmonitor=false', 'hooksPath=/dev/null'].flatMap(
  (setting) => ['-c', `core.${setting}`],
);

export interface GitOptions {
  input?: string;
  env?: Record<string, string>;
  /** An exit code besides 0 that is an answer, not an error. */
  alsoAccept?: number;
  signal?: AbortSignal;
}

/** Runs git and returns its output. Any error rejects: it must never read as "no changes". */
export async function gitBytes(cwd: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const inherited = Object.entries(process.env as Environment).filter(
    ([name]) => !REPOSITORY_VARIABLE.test(name) && !PATTERN_VARIABLE.test(name) && !TEAM_VARIABLES.includes(name),
  );
  // A partial clone fetches what it lacks, and must not wait for a password.
  const own = { GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C', ...options.env };
  const env = { ...Object.fromEntries(inherited), ...own };
  const argv = ['git', ...('GIT_INDEX_FILE' in own ? PLAIN_INDEX : []), ...args];
  const { input, signal, alsoAccept } = options;
  const { code, output, complaint } = await runProgram({ argv, cwd, env, input }, signal);
  if (code !== 0 && code !== alsoAccept) throw new Error(complaint);
  return Buffer.from(output.buffer, output.byteOffset, output.length);
}

export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  return (await gitBytes(cwd, args, options)).toString();
}

export function splitNul(output: string): string[] {
  return output.split('\0').filter(Boolean);
}

/** The files below a folder that are tracked, or neither ignored nor installed. A tracked one may be gone. */
export async function listProjectFiles(folder: string): Promise<string[]> {
  const installed = ['--exclude=node_modules', '--exclude=site-packages'];
  return splitNul(await git(folder, ['ls-files', '-z', '--cached', '--others', '--exclude-standard', ...installed]));
}
