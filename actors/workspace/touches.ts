import type { Touch } from '../../machines/contracts/workspace.ts';
import { folderOf } from '../../machines/policy/paths.ts';
import type { Tree } from './tree.ts';

/** What moved in a tree since a run began. `before` is a listing from before that, if there is one. */
export function touchesSince(sinceMs: number, now: Tree, before: Tree | undefined): Omit<Touch, 'isIgnored'>[] {
  const touches: Omit<Touch, 'isIgnored'>[] = [];
  for (const [path, { changedAtMs, digest, isFolder }] of now) {
    if (changedAtMs < sinceMs || (isFolder && before)) continue;
    const earlier = before?.get(path);
    touches.push({
      path,
      changedAtMs,
      isFolder,
      isNew: before ? !earlier : false,
      contentChanged: earlier?.digest !== digest,
    });
  }
  for (const [path, { isFolder }] of before ?? []) {
    // A file that went before the run began has left its folder's time behind.
    const changedAtMs = now.get(folderOf(path))?.changedAtMs ?? sinceMs;
    if (isFolder || now.has(path) || changedAtMs < sinceMs) continue;
    touches.push({ path, changedAtMs, isFolder, isNew: false, contentChanged: true });
  }
  return touches;
}
