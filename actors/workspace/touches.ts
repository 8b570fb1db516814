import type { Touch } from '../../machines/contracts/workspace.ts';
import { folderOf } from '../../machines/policy/paths.ts';
import type { Tree } from './tree.ts';

/** What moved in a tree since a run began. `before` is a listing from before that, if there is one. */
export function touchesSince(sinceMs: number, now: Tree, before: Tree | undefined): Omit<Touch, 'isIgnored'>[] {
  const touches: Omit<Touch, 'isIgnored'>[] = [];
  // A file keeps its time when a folder above it is renamed into place.
  const placedAtMs = (path: string): number => {
    const folder = folderOf(path);
    return folder === '.' || folder === path ? 0 : Math.max(now.get(folder)?.changedAtMs ?? 0, placedAtMs(folder));
  };
  for (const [path, { changedAtMs: ownAtMs, digest, isFolder }] of now) {
    const earlier = before?.get(path);
    const changedAtMs = before && earlier?.digest !== digest ? Math.max(ownAtMs, placedAtMs(path)) : ownAtMs;
    if (changedAtMs < sinceMs || (isFolder && before)) continue;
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
