import { mkdirSync, readdirSync, realpathSync, rmSync, utimesSync } from 'node:fs';
import path from 'node:path';
import lockfile from 'proper-lockfile';
import { statOf } from '../../actors/shared/paths.ts';
import { Fault } from '../../machines/contracts/fault.ts';
import { TEAM } from '../../machines/policy/team/limits.ts';

export interface Seat {
  folder: string;
  release(): Promise<void>;
}

/** The first numbered folder that no other worker has. A worker that starts again so finds its checkouts. */
export async function takeSeat(parent: string, onLost: () => void): Promise<Seat> {
  for (let number = 1; number <= TEAM.seats; number++) {
    const folder = path.join(parent, `worker-${number}`);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    try {
      const release = await lockfile.lock(folder, { stale: TEAM.seatStaleMs, onCompromised: onLost });
      return { folder: realpathSync(folder), release: () => release().catch(() => undefined) };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
    }
  }
  throw new Fault('BAD_OPTION', `${TEAM.seats} workers use ${parent} already. Give this one another folder.`);
}

/** The project's folder in a seat. Those of the projects that have gone unused for longest make room. */
export function placeFor({ folder }: Seat, project: string): string {
  const place = path.join(folder, `project-${project}`);
  mkdirSync(place, { recursive: true });
  utimesSync(place, new Date(), new Date());
  readdirSync(folder)
    .filter((name) => name.startsWith('project-'))
    .map((name) => path.join(folder, name))
    .sort((a, b) => (statOf(b)?.mtimeMs ?? 0) - (statOf(a)?.mtimeMs ?? 0))
    .slice(TEAM.checkouts)
    .forEach((old) => rmSync(old, { recursive: true, force: true }));
  return place;
}
