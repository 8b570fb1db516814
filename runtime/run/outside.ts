import path from 'node:path';
import { git, splitNul } from '../../actors/shared/git.ts';
import { treeOfHead } from '../../actors/shared/head-tree.ts';
import { connect } from '../../actors/shared/messaging.ts';
import { fromRoot } from '../../actors/shared/paths.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import { workspaceService } from '../../machines/contracts/workspace.ts';
import { isProseFile } from '../../machines/policy/paths.ts';
import { listOf } from '../../machines/policy/wording.ts';
import { persistent } from '../request.ts';
import type { RunHost } from './host.ts';

/** The files of the work tree that differ from a baseline, committed or not. Empty where the root holds them all. */
async function changedAround(host: RunHost, baseline: string | null, signal?: AbortSignal): Promise<string[]> {
  const { root, gitTop } = host.settings;
  if (!gitTop || gitTop === root) return [];
  const now = await connect(workspaceService, persistent(host)).freeze(undefined, signal);
  if (!now || now === baseline) return [];
  const list = baseline ? ['diff-tree', '-r', '-z', '--name-only', baseline] : ['ls-tree', '-r', '-z', '--name-only'];
  return splitNul(await git(gitTop, [...list, now], { signal })).map((name) => path.join(gitTop, name));
}

/** A project's checks say nothing of what a task has changed beside the project, so such a task cannot pass. */
export async function doubtOutside(
  host: RunHost,
  result: VerifyResult,
  baseline: string | null,
  signal: AbortSignal | undefined,
): Promise<VerifyResult> {
  // A cancelled verification answers; it does not reject.
  if (signal?.aborted && result.verdict !== 'PASS') return result;
  const { root } = host.settings;
  const [around, elsewhere = []] = await Promise.all([changedAround(host, baseline, signal), host.elsewhere?.(signal)]);
  const files = [
    ...around.map((file) => fromRoot(root, file)).filter((file) => file.startsWith('../')),
    ...elsewhere.map((file) => fromRoot(root, file)),
  ].filter((file) => !isProseFile(file));
  if (files.length === 0) return result;
  const message = `Only ${root} was checked, and the task has changed files outside it: ${listOf([...new Set(files)])}. Run ues verify where they are.`;
  return {
    ...result,
    verdict: result.verdict === 'PASS' ? 'UNVERIFIED' : result.verdict,
    reasons: [...result.reasons.filter(({ code }) => code !== 'PROVEN'), { code: 'OUTSIDE_PROJECT', message }],
  };
}

export async function doubtUncommitted(
  host: RunHost,
  result: VerifyResult,
  signal: AbortSignal | undefined,
): Promise<VerifyResult> {
  const { root, gitTop } = host.settings;
  return gitTop && gitTop !== root ? await doubtOutside(host, result, await treeOfHead(gitTop), signal) : result;
}
