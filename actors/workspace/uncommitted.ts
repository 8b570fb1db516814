import path from 'node:path';
import { isKnownCache } from '../../machines/policy/paths.ts';
import { git, splitNul } from '../shared/git.ts';
import { statOf } from '../shared/paths.ts';

export interface Uncommitted {
  /** POSIX, from `top`. */
  path: string;
  isInSubmodule: boolean;
}

const STATUS = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=none'];
const NOT_INSTALLED = ['.', ':(exclude,glob)**/node_modules/**', ':(exclude,glob)**/site-packages/**'];

/** Every path that differs from HEAD and is not ignored, in submodules too. */
export async function uncommittedIn(top: string, signal?: AbortSignal): Promise<Uncommitted[]> {
  const lines = splitNul(await git(top, [...STATUS, '--', ...NOT_INSTALLED], { signal }));
  const found: Uncommitted[] = [];
  for (const name of new Set(lines.map((line) => line.slice('XY '.length)))) {
    // With a slash it is a repository of its own, which is no part of this one.
    if (name.endsWith('/') || name.split('/').some(isKnownCache)) continue;
    if (statOf(path.join(top, name, '.git')) && !statOf(path.join(top, name), 'keep')?.isSymbolicLink()) {
      const inner = await uncommittedIn(path.join(top, name), signal);
      for (const file of inner) found.push({ path: `${name}/${file.path}`, isInSubmodule: true });
    } else found.push({ path: name, isInSubmodule: false });
  }
  return found;
}
