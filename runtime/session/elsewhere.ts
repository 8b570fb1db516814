import path from 'node:path';
import { git, splitNul } from '../../actors/shared/git.ts';
import { fromRoot, statOf } from '../../actors/shared/paths.ts';
import { uncommittedIn, type Uncommitted } from '../../actors/shared/uncommitted.ts';
import type { SessionRecord } from '../../machines/contracts/session.ts';
import { checkoutAround, type Checkout } from './checkout.ts';
import { hasActed } from './traces.ts';

/** Whatever the user's settings are. A file that was renamed is gone from its old place too. */
const NAMES_ONLY = ['-z', '--format=', '--name-only', '--no-renames', '--no-show-signature'];

/** Absolute paths that a task has changed where no baseline reaches: in other work trees, and in submodules beside the root. */
export async function changedElsewhere(
  checkout: Checkout,
  session: string,
  { root, start }: SessionRecord,
  signal: AbortSignal | undefined,
): Promise<string[]> {
  if (!checkout.isGit) return [];
  const { top } = checkout;
  const recent = (folder: string, files: Uncommitted[]): string[] =>
    files
      .map((file) => path.join(folder, file.path))
      .filter((file) => ((statOf(file, 'keep') ?? statOf(path.dirname(file)))?.ctimeMs ?? Infinity) >= start.atMs);
  const inSubmodules = top === root ? [] : (await uncommittedIn(top, signal)).filter((file) => file.isInSubmodule);
  const found = recent(top, inSubmodules).filter((file) => fromRoot(root, file).startsWith('../'));
  if (!statOf(path.join(checkout.state, '../worktrees'))) return found;
  const listing = await git(top, ['worktree', 'list', '--porcelain'], { signal });
  for (const [, folder = '', commit = ''] of listing.matchAll(/^worktree (.*)\nHEAD (\w+)$/gm)) {
    const other = statOf(folder) && checkoutAround(folder);
    if (!other || other.top === top || !hasActed(other, session, start.atMs)) continue;
    const since = `--max-age=${Math.floor(start.atMs / 1000)}`;
    const log = ['log', ...NAMES_ONLY, '--ignore-missing', since, commit, '--not', 'HEAD', '--'];
    const committed = splitNul(await git(top, log, { signal })).map((name) => path.join(other.top, name));
    found.push(...committed, ...recent(other.top, await uncommittedIn(other.top, signal)));
  }
  return found;
}
