import path from 'node:path';
import { splitKey } from '../../../machines/contracts/inputs.ts';
import type { Movement } from '../../../machines/policy/echoes.ts';
import { toPosix } from '../../shared/paths.ts';
import type { Workspace } from '../peers.ts';
import type { Writes } from '../writes.ts';

export interface Scene {
  root: string;
  workspace: Workspace;
  /** Undefined if nothing ran. */
  writes: Writes | undefined;
  /** Runs were killed, and what they wrote is not known. */
  wasCutShort: boolean;
  /** When the runs after the last check began, if any did. */
  ranAtMs: number | undefined;
}

export function isTree(key: string): boolean {
  return key.startsWith('tree:');
}

export function nameOf(key: string): string {
  const [kind, subject] = splitKey(key);
  return kind === 'tree' ? 'the workspace' : kind === 'glob' ? 'the files that a pattern matches' : subject;
}

/**
 * What changed under a verification, less what its checks were seen to write.
 * `differing` are keys; `discardedFor` are the paths for which results were discarded.
 */
export async function movementsOf(
  scene: Scene,
  differing: string[],
  trees: string[],
  discardedFor: string[],
): Promise<Movement[]> {
  const { root, workspace, writes, wasCutShort, ranAtMs } = scene;
  const isWritten = (file: string): boolean => writes?.has(toPosix(path.resolve(root, file))) ?? false;
  const hasUnseenWrites = writes !== undefined && (wasCutShort || !writes.areAllKnown);
  const hasAnyWrites = hasUnseenWrites || writes?.isEmpty === false;
  const movement = (file: string, mayBeOutput = hasUnseenWrites): Movement => ({
    path: file,
    mayBeOutput,
    isNew: false,
    isIgnored: false,
  });
  const movements = discardedFor.filter((file) => !isWritten(file)).map((file) => movement(file));

  for (const key of differing.filter((one) => !isTree(one))) {
    // A listing does not say which of its entries moved it.
    if (/^(?:dir|stem|glob):/.test(key)) movements.push(movement(nameOf(key), hasAnyWrites));
    else if (!isWritten(nameOf(key))) movements.push(movement(nameOf(key)));
  }
  for (const key of trees) {
    const touches = ranAtMs === undefined ? [] : await workspace.touched({ key, sinceMs: ranAtMs });
    const changes = touches.filter(({ contentChanged }) => contentChanged);
    for (const touch of changes) if (!isWritten(touch.path)) movements.push({ ...touch, mayBeOutput: hasUnseenWrites });
    if (changes.length === 0 && differing.includes(key)) movements.push(movement(nameOf(key), hasAnyWrites));
  }
  return movements;
}
