import { Fault } from '../machines/contracts/fault.ts';
import type { Client } from '../machines/contracts/service.ts';
import type { Hint } from '../machines/contracts/watch.ts';
import type { workspaceService } from '../machines/contracts/workspace.ts';
import { LIMITS } from '../machines/policy/limits.ts';

/** Undefined where the files were left alone for as long as a call may last. */
export function nextHint(workspace: Client<typeof workspaceService>, signal: AbortSignal): Promise<Hint | undefined> {
  return workspace.hint(undefined, signal).catch((error: unknown) => {
    if (Fault.from(error).code === 'DEADLINE') return undefined;
    throw error;
  });
}

/** The paths for the next rescan to try first: the latest few. */
export function withHinted(earlier: string[], latest: string[]): string[] {
  return [...new Set([...latest, ...earlier])].slice(0, LIMITS.hintedPaths);
}
