import { ABSENT, splitKey } from '../contracts/inputs.ts';
import type { Touch } from '../contracts/workspace.ts';
import type { Seen } from './footprint.ts';

/**
 * - `steady`: it is as the run saw it.
 * - `rewritten`: the checks changed it themselves. The pass stands, but says nothing of the next run.
 * - `moved`: it changed under the run. The result is discarded.
 */
export type Steadiness = 'steady' | 'rewritten' | 'moved';

export interface InputAfterRun {
  key: string;
  seen: Seen;
  digest: string;
  changedAtMs: number;
  startedAtMs: number;
  /** What it held before this run first wrote it, if this run did. */
  beforeOwnWrite: string | undefined;
  /** Whether any check of this verification wrote it or, for a folder, an entry of it. */
  isWrittenByChecks: () => boolean;
}

export function steadinessOf(input: InputAfterRun): Steadiness {
  const { seen, digest, beforeOwnWrite } = input;
  const isUntouched = input.changedAtMs < input.startedAtMs;
  const isAsSeen =
    typeof seen === 'string' ? digest.startsWith(seen) : seen === null || seen !== digest.startsWith(ABSENT);
  // A folder's time moves with every passing temporary file; its listing is what counts.
  if (isAsSeen && (isUntouched || typeof seen === 'string')) return 'steady';
  const [kind] = splitKey(input.key);
  if (kind === 'file' || kind === 'manifest') {
    if (beforeOwnWrite === undefined) return 'moved';
    return beforeOwnWrite === digest ? 'steady' : 'rewritten';
  }
  if (!input.isWrittenByChecks()) return 'moved';
  return isAsSeen && kind !== 'dir' ? 'steady' : 'rewritten';
}

export interface TouchEvidence {
  movedLastTimeToo: boolean;
  /** The recorder saw this run write it. */
  isOwnWrite: boolean;
  /** The recorder saw some check of this verification write it or, for a folder, an entry of it. */
  isWrittenByChecks: boolean;
  /** When the last build step of this verification ended. */
  builtUntilMs: number;
}

/**
 * Whether a change under an unobserved run was the checks' own output, and not an edit made beside them.
 * A check writes the same paths every time; a person does not.
 */
export function isOutput(touch: Touch, evidence: TouchEvidence): boolean {
  const { movedLastTimeToo, isWrittenByChecks, isOwnWrite } = evidence;
  if (isWrittenByChecks && (touch.isNew || touch.isIgnored || touch.isFolder)) return true;
  const mayBeOutput = touch.isIgnored && !/(?:^|\/)\.env[^/]*$/.test(touch.path);
  if (mayBeOutput) return touch.isNew || movedLastTimeToo || touch.changedAtMs <= evidence.builtUntilMs;
  return (movedLastTimeToo || isOwnWrite) && (!touch.contentChanged || touch.isFolder);
}
