import path from 'node:path';
import { isKnownCache } from '../../machines/policy/paths.ts';
import { git, splitNul } from './git.ts';
import { statOf } from './paths.ts';

export interface Uncommitted {
  /** POSIX, from `top`. */
  path: string;
  /** As `git status --porcelain` has it: the index's letter, then the work tree's. */
  status: string;
  isInSubmodule: boolean;
}

const STATUS = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=none'];
const NOT_INSTALLED = ['.', ':(exclude,glob)**/node_modules/**', ':(exclude,glob)**/site-packages/**'];

/** Every path that differs from HEAD and is not ignored, in submodules too. */
export async function uncommittedIn(top: string, signal?: AbortSignal): Promise<Uncommitted[]> {
  const lines = splitNul(await git(top, [...STATUS, '--', ...NOT_INSTALLED], { signal }));
  const found: Uncommitted[] = [];
  for (const [name, status] of new Map(lines.map((line) => [line.slice('XY '.length), line.slice(0, 2)]))) {
    // With a slash it is a repository of its own, which is no part of this one.
    if (name.endsWith('/') || name.split('/').some(isKnownCache)) continue;
    const file = path.join(top, name);
    const isSubmodule = statOf(file, 'keep')?.isDirectory() && statOf(path.join(file, '.git')) !== undefined;
    const inner = isSubmodule ? await uncommittedIn(file, signal) : [];
    for (const one of inner) found.push({ ...one, path: `${name}/${one.path}`, isInSubmodule: true });
    if (inner.length === 0) found.push({ path: name, status, isInSubmodule: Boolean(isSubmodule) });
  }
  return found;
}

/** The files that git has been told not to look at. Any of them may hold an edit. */
export async function assumedIn(top: string, signal: AbortSignal): Promise<Uncommitted[]> {
  return splitNul(await git(top, ['ls-files', '-z', '-v'], { signal }))
    .filter((line) => /^[a-zS] /.test(line) && statOf(path.join(top, line.slice(2)), 'keep'))
    .map((line) => ({ path: line.slice(2), status: ' M', isInSubmodule: false }));
}
