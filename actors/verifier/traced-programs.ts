import { readFileSync, statSync } from 'node:fs';
import { inputKey, type InputKind } from '../../machines/contracts/inputs.ts';
import type { Footprint, Observed, Traced } from '../../machines/policy/footprint.ts';
import { mayBeTheRecordersFault } from '../../machines/policy/ladder.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isSystemPath, isWithin } from '../../machines/policy/paths.ts';
import { pathUsesIn, type PathUse } from '../../machines/policy/system-calls.ts';
import type { Attempt } from './runners/runner.ts';

function usesBy({ trace, cwd }: Traced): PathUse[] | undefined {
  try {
    return statSync(trace).size > LIMITS.traceBytes ? undefined : pathUsesIn(readFileSync(trace, 'latin1'), cwd);
  } catch {
    // The tracer never started, or a path is not text.
    return undefined;
  }
}

/**
 * What the run's other programs depend on, if all of them were traced and only read. `top` is the folder that
 * the receipt would otherwise depend on as a whole.
 */
export function tracedInputs(footprint: Footprint, top: string): Map<string, Observed> | undefined {
  if (!footprint.isTraced) return undefined;
  const inputs = new Map<string, Observed>();
  for (const uses of footprint.traced().map(usesBy)) {
    if (!uses) return undefined;
    for (const use of uses) {
      const path = footprint.follow(use.path);
      if (isSystemPath(path) || footprint.isScratch(path)) continue;
      if (use.kind === 'write') return undefined;
      // Resolvers list every folder up to the top of the disk, where other work comes and goes.
      if (isWithin(top, path) && (use.kind === 'look' || path !== top)) continue;
      const kinds: InputKind[] = use.kind === 'list' ? ['dir'] : use.found ? ['file', 'stat'] : ['path'];
      for (const kind of kinds) inputs.set(inputKey(kind, footprint.subjectOf(kind, path)), { path, seen: use.found });
    }
  }
  return inputs;
}

/** A program that starts others or debugs itself may not work under a tracer. */
export function mayHaveFailedForBeingRecorded({ findings, footprint }: Attempt): boolean {
  return (
    findings.some(({ message }) => mayBeTheRecordersFault(message)) ||
    footprint.traced().some((program) => usesBy(program) === undefined)
  );
}
