import type { Gate } from '../contracts/gate.ts';
import { splitKey } from '../contracts/inputs.ts';
import type { Unit, UnitHistory } from '../contracts/receipt.ts';
import type { Shape } from '../contracts/verdict.ts';
import { installedPackageOf } from './paths.ts';
import type { Difference } from './validity.ts';

const SHARED_SURFACE =
  /(?:^|\/)(?:package\.json|[jt]sconfig[^/]*\.json|[^/]*\.config\.[^/]+|[^/]*lock[^/]*\.(?:json|yaml)|[^/]*\.lock)$/;
const MANY_FILES = 12;
/** Of the expected running time. */
const SHARE_FOR_CHEAPEST = 0.1;

export interface ShapeEvidence {
  release: boolean;
  isHighRisk: boolean;
  failedLastTime: boolean;
  /** The files that differ from what the receipts recorded. */
  changedFiles: string[];
}

/** The shape sets what must be fresh. It never lowers what PASS means. */
export function shapeOf({ release, isHighRisk, failedLastTime, changedFiles }: ShapeEvidence): Shape {
  if (release) return 'RELEASE';
  const isShared = (file: string): boolean => SHARED_SURFACE.test(file) || installedPackageOf(file) !== undefined;
  if (isHighRisk || failedLastTime || changedFiles.length >= MANY_FILES || changedFiles.some(isShared)) return 'DEEP';
  return changedFiles.length <= 1 ? 'TINY' : 'NORMAL';
}

export function mustBeFresh(gate: Gate, shape: Shape): boolean {
  return shape === 'RELEASE' || (shape === 'DEEP' && gate.stage === 'integration');
}

/** Gates of a later rung wait for all gates of the earlier ones. */
export function rungOf({ stage, role }: Gate): number {
  if (stage === 'release') return 3;
  if (role === 'coverage') return 2;
  return stage === 'integration' ? 1 : 0;
}

export interface Prospects {
  historyOf: (unit: Unit) => UnitHistory;
  /** How it differs from its newest receipt, if it has one. */
  differencesOf: (unit: Unit) => Difference[] | undefined;
  goesFirst: (unit: Unit) => boolean;
}

/** False for a unit that has lost its receipt only because it depends on much, or reads a file that it does not run. */
function runsTheChange({ files }: Unit, differences: Difference[] | undefined): boolean {
  return differences?.some(({ key, isCode }) => isCode || files.includes(splitKey(key)[1])) ?? true;
}

/**
 * Those that failed last, then the cheapest that run the change, or have never run: a failure shows soonest that way.
 * The rest run longest first, so that no core waits at the end for one slow file.
 * Units that must go first do, longest first, behind one that failed last.
 */
export function likelyFailuresFirst(units: Unit[], prospects: Prospects): Unit[] {
  const { historyOf, goesFirst } = prospects;
  const favoured = new Set(units.filter((unit) => !historyOf(unit).failedLast && goesFirst(unit)));
  const durationOf = (unit: Unit): number => historyOf(unit).durationMs ?? 0;
  const others = byLikelihood(
    units.filter((unit) => !favoured.has(unit)),
    prospects,
  );
  const [first] = others;
  const failed = first && historyOf(first).failedLast ? others.splice(0, 1) : [];
  return [...failed, ...[...favoured].sort((a, b) => durationOf(b) - durationOf(a)), ...others];
}

function byLikelihood(units: Unit[], { historyOf, differencesOf }: Prospects): Unit[] {
  const cost = (unit: Unit): number => (historyOf(unit).failedLast ? -1 : (historyOf(unit).durationMs ?? 0));
  const rising = units.toSorted((a, b) => cost(a) - cost(b));
  const totalMs = Math.max(
    0,
    rising.reduce((sum, unit) => sum + cost(unit), 0),
  );
  let leftMs = totalMs * SHARE_FOR_CHEAPEST;
  const isLikely = (unit: Unit): boolean => cost(unit) < 0 || runsTheChange(unit, differencesOf(unit));
  const candidates = [...rising.filter(isLikely), ...rising.filter((unit) => !isLikely(unit))];
  const cheapest = candidates.filter((unit, index) => (leftMs -= Math.max(0, cost(unit))) >= 0 || index === 0);
  const rest = candidates
    .slice(cheapest.length)
    .sort((a, b) => cost(a) - cost(b))
    .reverse();
  // A file that is most of the work decides when the run ends, so it starts at once, beside the first.
  const [longest] = rest;
  const decisive = longest && cost(longest) > totalMs / 2 ? rest.splice(0, 1) : [];
  return [...cheapest.slice(0, 1), ...decisive, ...cheapest.slice(1), ...rest];
}

/** A failure of this kind may be the fault of a neighbour that ran at the same time. */
export function looksLikeAClash(message: string): boolean {
  return /EADDRINUSE|address already in use|EBUSY|ETXTBSY|database is locked|timed out (?:in|after)|Exceeded timeout/i.test(
    message,
  );
}

/** The recorder's stand-in for `process.env` cannot be cloned, as the real one can. */
export function mayBeTheRecordersFault(message: string): boolean {
  return message.includes('could not be cloned');
}
