import { readdirSync, readlinkSync } from 'node:fs';
import path from 'node:path';
import { fromRoot, statOf } from '../../actors/shared/paths.ts';
import { signatureOf } from '../../actors/shared/signature.ts';
import { uncommittedIn } from '../../actors/shared/uncommitted.ts';
import { treeOfHead } from '../../actors/shared/head-tree.ts';
import type { Glance } from '../../machines/contracts/session.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isKnownCache } from '../../machines/policy/paths.ts';
import type { Checkout } from './checkout.ts';

function filesUnder(top: string): string[] {
  const [folders, files]: [string[], string[]] = [[top], []];
  for (const folder of folders) {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (/^(?:node_modules|site-packages|\.git)$/.test(entry.name) || isKnownCache(entry.name)) continue;
      (entry.isDirectory() ? folders : files).push(path.join(folder, entry.name));
    }
    if (files.length > LIMITS.pinned.files)
      throw new Error(`${top} is no git repository, and holds over ${LIMITS.pinned.files} files.`);
  }
  return files.map((file) => fromRoot(top, file));
}

/** The first files count by their content and the rest by their times, so a save of the same bytes is seldom a change. */
export async function glance({ top, isGit }: Checkout, signal?: AbortSignal): Promise<Glance> {
  const [head, names] = isGit
    ? await Promise.all([treeOfHead(top), uncommittedIn(top, signal).then((found) => found.map((file) => file.path))])
    : [null, filesUnder(top)];
  if (names.length === 0) return { head, files: {} };
  // Loading node:crypto is a large part of a hook that has nothing to do.
  const { digest, digestFile } = await import('../../actors/shared/digest.ts');
  let bytesLeft: number = LIMITS.pinnedAtOnce.bytes;
  const stateOf = (file: string, index: number): string => {
    const stats = statOf(file, 'keep');
    if (!stats || stats.isSymbolicLink()) return stats ? digest(readlinkSync(file)) : 'absent';
    if (!stats.isFile() || index >= LIMITS.pinnedAtOnce.files || stats.size > bytesLeft) return signatureOf(stats);
    bytesLeft -= stats.size;
    try {
      return `${stats.mode} ${digestFile(file)}`;
    } catch {
      return signatureOf(stats);
    }
  };
  return { head, files: Object.fromEntries(names.sort().map((name, at) => [name, stateOf(path.join(top, name), at)])) };
}

/** `HEAD` stands for whatever a commit or a checkout has changed. */
export function changesBetween(before: Glance, now: Glance): string[] {
  const names = Object.keys({ ...before.files, ...now.files });
  return [
    ...(before.head === now.head ? [] : ['HEAD']),
    ...names.filter((name) => before.files[name] !== now.files[name]),
  ];
}
