import { ABSENT, splitKey } from '../contracts/inputs.ts';
import type { Touched } from '../contracts/receipt.ts';
import type { Touch } from '../contracts/workspace.ts';
import type { Seen } from './footprint.ts';
import { LIMITS } from './limits.ts';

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
  /** Set if it moved under the last run too. */
  earlier: Touched[number] | undefined;
  /** The recorder saw this run write it. */
  isOwnWrite: boolean;
  /** The recorder saw some check of this verification write it or, for a folder, an entry of it. */
  isWrittenByChecks: boolean;
  /** When the last build step of this verification ended. */
  builtUntilMs: number;
}

/** Code, settings or data, in no place and under no name that tools give their products. */
function looksLikeAnInput(file: string): boolean {
  const isProduct =
    /(?:^|[/._-])(?:dist|build|out(?:put)?s?|target|bin|obj|logs?|reports?|results?|junit|coverage|caches?|te?mp|next)(?:[/._-]|$)/i.test(
      file,
    );
  return (
    !isProduct &&
    /(?:^|\/)\.?[^./]+$|\.(?:[cm]?[jt]sx?|py|rb|go|rs|sh|sql|jsonc?|ya?ml|toml|ini|cfg|conf|properties|csv|txt|local)$/.test(
      file,
    )
  );
}

/**
 * Who made a change under an unobserved run. A check writes the same paths every time; a person does not.
 * But a person can save a local setting twice, so where it may be an input that is only a guess, and earns no receipt.
 */
export function authorOf(touch: Touch, evidence: TouchEvidence): 'checks' | 'probably-checks' | 'person' {
  const { earlier, isWrittenByChecks, isOwnWrite } = evidence;
  const isSame = !touch.contentChanged || touch.isFolder;
  if (isWrittenByChecks && (touch.isNew || touch.isIgnored || touch.isFolder)) return 'checks';
  if (!touch.isIgnored || /(?:^|\/)\.env[^/]*$/.test(touch.path))
    return (earlier || isOwnWrite) && isSame ? 'checks' : 'person';
  if (touch.isNew || touch.changedAtMs <= evidence.builtUntilMs) return 'checks';
  if (!earlier) return 'person';
  if (isSame || earlier.isItsOwn || !looksLikeAnInput(touch.path)) return 'checks';
  return earlier.runs >= LIMITS.rounds - 1 ? 'probably-checks' : 'person';
}
