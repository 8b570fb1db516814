import { realpathSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../machines/contracts/fault.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isSecretFile } from '../../machines/policy/secret-files.ts';
import type { Settings } from './actor.ts';
import { git, splitNul } from './git.ts';
import { otherIgnoreRules, type EarlierRules } from './ignore-rules.ts';
import { fromRoot, statOf } from './paths.ts';

/** `path` is POSIX from the root. A refusal is a sentence that names the target. */
export type Contained = { path: string } | { refusal: string };

function isOutside(relative: string): boolean {
  return relative === '..' || relative.startsWith('../') || path.isAbsolute(relative);
}

/** What is absent is judged by its nearest existing parent. Throws on a link that leads nowhere. */
function realPathOf(file: string): string {
  let existing = file;
  while (!statOf(existing, 'keep') && existing !== path.dirname(existing)) existing = path.dirname(existing);
  return path.join(realpathSync.native(existing), path.relative(existing, file));
}

function locate(root: string, target: string): { path: string; real: string } | { refusal: string } {
  const refuse = (why: string): { refusal: string } => ({ refusal: `${JSON.stringify(target)} ${why}.` });
  if (target === '' || target.includes('\0') || target.length > LIMITS.pathChars) return refuse('is not a path');
  try {
    const realRoot = realpathSync.native(root);
    const file = path.resolve(root, target);
    const named = [root, realRoot].map((base) => fromRoot(base, file)).find((one) => !isOutside(one));
    if (named === undefined) return refuse('is outside the project');
    if (isSecretFile(named)) return refuse('is a file that may hold secrets');
    const real = fromRoot(realRoot, realPathOf(file));
    if (isOutside(real)) return refuse('leads outside the project');
    return isSecretFile(real) ? refuse('leads to a file that may hold secrets') : { path: named, real };
  } catch (error) {
    return refuse(`cannot be resolved (${messageOf(error)})`);
  }
}

/** Whether `target` may be read on behalf of someone else. Read the `path` that it returns, not the target. */
export function contain(root: string, target: string): Contained {
  const found = locate(root, target);
  return 'refusal' in found ? found : { path: found.path };
}

/** git will not look beyond a link, so a path through one is asked about as far as the link. */
function upToFirstLink(root: string, file: string): string {
  const names = file.split('/');
  const link = names.findIndex((_, at) => statOf(path.join(root, ...names.slice(0, at + 1)), 'keep')?.isSymbolicLink());
  return link < 0 ? file : names.slice(0, link + 1).join('/');
}

/** As `contain`, for each target, and refuses what git ignores too. */
export async function sendable(
  { root, gitTop }: Pick<Settings, 'root' | 'gitTop'>,
  targets: string[],
  signal: AbortSignal,
  earlierRules: EarlierRules = [],
): Promise<Contained[]> {
  signal.throwIfAborted();
  const located = targets.map((target) => locate(root, target));
  // The prefix keeps a leading colon from being read as pathspec magic.
  const asked = located.map((one) =>
    'refusal' in one ? [] : [upToFirstLink(root, one.path), one.real].map((file) => `./${file}`),
  );
  const input = [...new Set(asked.flat())].map((file) => `${file}\0`).join('');
  let ignored = new Set<string>();
  let failure: string | undefined;
  try {
    const isIgnored = await otherIgnoreRules(root, gitTop !== undefined, earlierRules);
    ignored = new Set(asked.flat().filter((file) => isIgnored(file.slice('./'.length))));
    if (gitTop !== undefined && input !== '') {
      // With the index, git would refuse the whole question over one path in a submodule.
      const args = ['check-ignore', '--no-index', '-z', '--stdin'];
      for (const file of splitNul(await git(root, args, { input, alsoAccept: 1, signal }))) ignored.add(file);
    }
  } catch (error) {
    signal.throwIfAborted();
    failure = messageOf(error);
  }
  return located.map((one, at) => {
    if ('refusal' in one) return one;
    const name = JSON.stringify(targets[at]);
    if (failure !== undefined) return { refusal: `git could not say whether ${name} is ignored (${failure}).` };
    return asked[at]?.some((file) => ignored.has(file))
      ? { refusal: `${name} is ignored by git.` }
      : { path: one.path };
  });
}
