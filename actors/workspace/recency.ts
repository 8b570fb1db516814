import path from 'node:path';
import { splitKey } from '../../machines/contracts/inputs.ts';
import { fromRoot, statOf } from '../shared/paths.ts';
import { settledAtMs } from '../shared/signature.ts';
import type { Reading } from './readings.ts';
import type { Tree } from './tree.ts';

export interface Looks {
  readings: Map<string, Reading>;
  /** The folders in which patterns were matched. Absolute. */
  searched: Set<string>;
  tree: Tree | undefined;
}

/** What has gone, or was renamed into place, leaves its time on a folder above it. Installed folders are too many to ask. */
function ownFoldersOf(root: string, { readings, searched }: Looks): Set<string> {
  const folders = new Set<string>();
  const add = (folder: string): void => {
    if (!/^\.\.(?:\/|$)|node_modules/.test(folder) && !path.isAbsolute(folder)) folders.add(folder);
  };
  for (const key of readings.keys()) {
    if (!/^(?:glob|tree|summary):|node_modules/.test(key)) add(path.posix.dirname(splitKey(key)[1]));
  }
  for (const folder of searched) add(fromRoot(root, folder));
  for (const folder of folders) add(path.posix.dirname(folder));
  return folders;
}

/** Whether any of what was read may have changed since that time. It errs toward yes. */
export function mayHaveChanged(root: string, looks: Looks, sinceMs: number): boolean {
  const isFresh = (ctimeMs = 0): boolean => settledAtMs({ ctimeMs }) > sinceMs;
  return (
    [...looks.readings.values(), ...(looks.tree?.values() ?? [])].some(({ changedAtMs }) => isFresh(changedAtMs)) ||
    [...ownFoldersOf(root, looks)].some((folder) => isFresh(statOf(path.join(root, folder))?.ctimeMs))
  );
}
