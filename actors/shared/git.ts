import { execFile } from 'node:child_process';
import { TEAM_VARIABLES } from '../../machines/policy/environment.ts';

/** Inherited from a git hook, these would point every command at the hook's repository and index. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|NAMESPACE)$/;

export interface GitOptions {
  input?: string;
  env?: Record<string, string>;
  /** An exit code besides 0 that is an answer, not an error. */
  alsoAccept?: number;
  signal?: AbortSignal;
}

/** Runs git and returns its output. Any error rejects: it must never read as "no changes". */
export function gitBytes(cwd: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !REPOSITORY_VARIABLE.test(name) && !TEAM_VARIABLES.includes(name),
  );
  const env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', LC_ALL: 'C', ...options.env };
  return new Promise((resolve, reject) => {
    const child = execFile(
      'git',
      args,
      { cwd, env, encoding: 'buffer', maxBuffer: 2 ** 29, signal: options.signal },
      (error, out, err) => {
        if (!error || (options.alsoAccept !== undefined && error.code === options.alsoAccept)) resolve(out);
        else reject(new Error(err.toString().trim() || error.message, { cause: error }));
      },
    );
    child.stdin?.on('error', () => undefined).end(options.input);
  });
}

export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  return (await gitBytes(cwd, args, options)).toString();
}

export function splitNul(output: string): string[] {
  return output.split('\0').filter(Boolean);
}
