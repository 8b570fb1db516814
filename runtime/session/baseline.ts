import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { git } from '../../actors/shared/git.ts';
import type { SessionRecord, TaskStart } from '../../machines/contracts/session.ts';
import { foreignTips } from '../../machines/policy/session/foreign-commits.ts';
import type { Checkout } from './checkout.ts';

export interface Baseline {
  tree: string | null;
  /** The commits that it has followed HEAD to. Empty where it is as the prompt found it. */
  followed: string[];
}

const linesOf = async (top: string, args: string[], signal?: AbortSignal): Promise<string[]> =>
  (await git(top, args, { signal, alsoAccept: 1 })).split('\n').filter(Boolean);

const headOf = async (top: string, signal?: AbortSignal): Promise<string | undefined> =>
  (await linesOf(top, ['rev-parse', '--quiet', '--verify', 'HEAD'], signal))[0];

/** Newest first. */
const movesOf = (top: string, signal?: AbortSignal): Promise<string[]> =>
  linesOf(top, ['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', 'HEAD', '--'], signal);

export async function startOf({ top, isGit }: Checkout, signal?: AbortSignal): Promise<TaskStart> {
  const atMs = Date.now();
  const commit = (isGit && (await headOf(top, signal))) || null;
  return { atMs, commit, moves: commit ? (await movesOf(top, signal)).length : 0 };
}

/** A repository with no commit and no file has a baseline too: all that fails later is new. */
export async function orEmptyTree({ top, isGit }: Checkout, tree: string | null): Promise<string | null> {
  return tree ?? (isGit ? (await git(top, ['mktree'], { input: '' })).trim() : null);
}

/** `onto`, with the files in which `tree` differs from `from`. */
async function carry(top: string, from: string, tree: string, onto: string, signal?: AbortSignal): Promise<string> {
  const changes = await git(top, ['diff-tree', '-r', '-z', from, tree], { signal });
  const input = [...changes.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0/g)]
    .map(([, mode, id, name]) => `${mode} ${id}\t${name}\0`)
    .join('');
  const env = { GIT_INDEX_FILE: path.join(tmpdir(), `ues-index-${randomUUID()}`) };
  using _index = { [Symbol.dispose]: () => rmSync(env.GIT_INDEX_FILE, { force: true }) };
  await git(top, ['read-tree', onto], { env, signal });
  await git(top, ['update-index', '-z', '--index-info'], { env, input, signal });
  return (await git(top, ['write-tree'], { env, signal })).trim();
}

/** The task's baseline, moved along with each checkout, pull or merge of commits that the agent did not make. */
export async function baselineOf({ top }: Checkout, record: SessionRecord, signal?: AbortSignal): Promise<Baseline> {
  const { baseline, start } = record;
  const pinned = { tree: baseline, followed: [] };
  const head = start.commit && (await headOf(top, signal));
  if (!baseline || !start.commit || !head || head === start.commit) return pinned;
  const all = await movesOf(top, signal);
  const moves = all.slice(0, Math.max(0, all.length - start.moves));
  const since = [...new Set([head, ...moves.map((move) => move.slice(0, head.length))]), `^${start.commit}`];
  const [commits, local] = await Promise.all([
    linesOf(top, ['rev-list', '--topo-order', '--reverse', '--timestamp', '--parents', ...since, '--'], signal),
    linesOf(top, ['rev-list', ...since, '--not', '--remotes', '--'], signal),
  ]);
  const tips = foreignTips({ start: start.commit, startMs: start.atMs, head, moves, commits, local });
  const followed = await linesOf(top, ['merge-base', '--independent', ...tips], signal);
  const [first = start.commit, ...others] = followed;
  if (first === start.commit && others.length === 0) return pinned;
  let onto = first;
  if (others.length > 0) {
    // Where git cannot join them by itself, the join was the agent's work.
    const joined = await git(top, ['merge-tree', '--write-tree', ...followed], { signal }).catch(() => undefined);
    if (!joined) return pinned;
    onto = joined.trim();
  }
  const tree = await carry(top, start.commit, baseline, onto, signal);
  return tree === baseline ? pinned : { tree, followed: followed.filter((commit) => commit !== start.commit) };
}
