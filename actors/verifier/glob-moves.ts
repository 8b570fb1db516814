import path from 'node:path';
import { GlobQuery, splitKey } from '../../machines/contracts/inputs.ts';
import type { Unit } from '../../machines/contracts/receipt.ts';
import type { Footprint, Seen } from '../../machines/policy/footprint.ts';
import { digestOfList } from '../shared/digest.ts';
import { fromRoot, statOf, toPosix } from '../shared/paths.ts';
import type { Workspace } from './peers.ts';

interface Match {
  file: string;
  arrivedAtMs: number;
}

export interface GlobAfterRun {
  key: string;
  seen: Seen;
  digest: string;
  startedAtMs: number;
}

export interface GlobScene {
  workspace: Workspace;
  root: string;
  placedAtMs: (file: string) => number;
  isWrittenByChecks: (file: string) => boolean;
}

/** The files of these units that somebody has deleted since they were listed. That leaves no time behind to tell by. */
export function goneFilesOf(units: Unit[], root: string, { writes }: Footprint): string[] {
  const isGone = (file: string): boolean => !writes.has(file) && !statOf(file, 'keep');
  return units.flatMap(({ files }) => files).filter((file) => isGone(toPosix(path.resolve(root, file))));
}

/**
 * Tells what came to match a pattern under a run. A receipt with today's matches and the run's results would otherwise
 * vouch for a file that the run never saw, such as a test that was saved while the tests were being listed.
 */
export function globMoves(scene: GlobScene): (glob: GlobAfterRun) => Promise<string[]> {
  const { workspace, root, placedAtMs, isWrittenByChecks } = scene;
  const looks = new Map<string, Promise<{ digest: string; matches: Match[] }>>();
  const changedAtMs = (file: string): number => statOf(file, 'keep')?.ctimeMs ?? Infinity;

  async function look(query: GlobQuery): Promise<{ digest: string; matches: Match[] }> {
    const names = await workspace.glob(query);
    const matches = names.map((name) => {
      const file = toPosix(path.resolve(root, query.cwd, name));
      // A new entry moves the time of its folder too. An edit in place does not, and matters only to a search by content.
      const enteredAtMs = query.containing === undefined ? changedAtMs(path.dirname(file)) : Infinity;
      return { file, arrivedAtMs: Math.max(Math.min(changedAtMs(file), enteredAtMs), placedAtMs(file)) };
    });
    return { digest: digestOfList(names), matches };
  }

  return async ({ key, seen, digest, startedAtMs }) => {
    const query = GlobQuery.parse(JSON.parse(splitKey(key)[1]));
    if (typeof seen === 'string') return seen === digest ? [] : query.include;
    const looking = looks.get(key) ?? look(query);
    looks.set(key, looking);
    const now = await looking;
    if (now.digest !== digest) return query.include;
    return now.matches
      .filter(({ file, arrivedAtMs }) => arrivedAtMs >= startedAtMs && !isWrittenByChecks(file))
      .map(({ file }) => fromRoot(root, file));
  };
}
