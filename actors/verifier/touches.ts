import path from 'node:path';
import type { Touched } from '../../machines/contracts/receipt.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { authorOf } from '../../machines/policy/steadiness.ts';
import { toPosix } from '../shared/paths.ts';
import type { Workspace } from './peers.ts';
import type { SealRequest } from './sealing.ts';
import type { Writes } from './writes.ts';

interface Attribution {
  /** By someone other than the checks. */
  edited: string[];
  /** A path that is only taken for the run's output. */
  guessed: string | undefined;
  /** For the unit's next run to compare with. */
  touched: Touched;
}

/** Tells who changed what under a pass that depends on the whole workspace. Any other run has no `treeKey`, and no touches. */
export async function attributeTouches(
  { footprint, kind, startedAtMs, touchedLastTime }: SealRequest,
  treeKey: string | undefined,
  { workspace, root, writes }: { workspace: Workspace; root: string; writes: Writes },
): Promise<Attribution> {
  const touches = treeKey && kind !== 'failure' ? await workspace.touched({ key: treeKey, sinceMs: startedAtMs }) : [];
  const lastTime = new Map(touchedLastTime.map((earlier) => [earlier.path, earlier]));
  const authors = touches.map((touch) => {
    const file = toPosix(path.resolve(root, touch.path));
    return authorOf(touch, {
      earlier: lastTime.get(touch.path),
      isOwnWrite: footprint.writes.has(file),
      isWrittenByChecks: writes.has(file),
      builtUntilMs: writes.builtUntilMs,
    });
  });
  return {
    edited: touches.filter((_, index) => authors[index] === 'person').map((touch) => touch.path),
    guessed: touches.find((_, index) => authors[index] === 'probably-checks')?.path,
    touched: touches.map(({ path: file, isNew }) => {
      const earlier = lastTime.get(file);
      return {
        path: file,
        runs: Math.min((earlier?.runs ?? 0) + 1, LIMITS.rounds),
        isItsOwn: isNew || earlier?.isItsOwn === true,
      };
    }),
  };
}
