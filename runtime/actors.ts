import type { StartActor } from '../actors/shared/actor.ts';

interface ActorEntry {
  load(): Promise<{ start: StartActor }>;
  restartsWith?: string[];
}

/** The supervision tree. Actors stop from the last to the first. */
export const ACTORS = {
  observer: { load: () => import('../actors/observer/actor.ts') },
  governor: { load: () => import('../actors/governor/actor.ts') },
  // A new governor knows of no lease, and a new workspace of no generation.
  workspace: { load: () => import('../actors/workspace/actor.ts'), restartsWith: ['governor'] },
  context: { load: () => import('../actors/context/actor.ts'), restartsWith: ['governor'] },
  verifier: { load: () => import('../actors/verifier/actor.ts'), restartsWith: ['governor', 'workspace'] },
  advisor: { load: () => import('../actors/advisor/actor.ts'), restartsWith: ['governor'] },
} satisfies Record<string, ActorEntry>;

export type ActorName = keyof typeof ACTORS;
