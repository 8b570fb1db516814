import type { GroundedFile, PackRequest } from '../../contracts/context.ts';
import type { Candidate } from '../../contracts/search.ts';

const LISTED = { FAST: 10, BALANCED: 15, DEEP: 25 };
const SUREST = 5;
const [POINTED_AT, EXECUTED, REMEMBERED, UNCOMMITTED] = [3, 4, 2, 3];
const [LINES_BEFORE, LINES_AFTER] = [8, 20];

function asCandidate({ path, reason, line }: GroundedFile): Candidate {
  return { path, reason, ranges: line ? [{ start: Math.max(1, line - LINES_BEFORE), end: line + LINES_AFTER }] : [] };
}

export interface Leads {
  ranked: Candidate[];
  /** What the failing tests ran, the most particular first. */
  executed: Candidate[];
  remembered: Candidate[];
}

export interface Listed extends Candidate {
  /** False for a file that only fills the list: nothing in it bears on the task. */
  isWanted: boolean;
}

/** The files of a pack. What the run has observed comes before what a search suggests. */
export function orderFiles(request: PackRequest, leads: Leads, has: (path: string) => boolean): Listed[] {
  const { executed, remembered } = leads;
  const { grounded, changed, uncommitted, setbacks, budget, stage } = request;
  const from = (source: GroundedFile['source']): Candidate[] =>
    grounded.filter((file) => file.source === source).map(asCandidate);
  const pointedAt = (isCode: boolean): Candidate[] =>
    grounded
      .filter((file) => setbacks.length > 0 && file.source === 'failure' && file.isCode === isCode)
      .slice(0, POINTED_AT)
      .map(asCandidate);
  const isChanged = ({ path }: Candidate): boolean => changed.includes(path);
  const most = LISTED[budget.executionProfile];
  const named = from('task').slice(0, most);
  const reasons = new Map(named.map(({ path, reason }) => [path, reason]));
  const ranked = leads.ranked.map((file) => ({ ...file, reason: reasons.get(file.path) ?? file.reason }));
  const inOrder = [
    executed.filter(isChanged).map((file) => ({ ...file, reason: `changed by this run; ${file.reason}` })),
    pointedAt(true),
    executed.slice(0, EXECUTED),
    pointedAt(false),
    changed.slice(0, SUREST).map((path) => ({ path, reason: 'changed by this run', ranges: [] })),
    from('plan').slice(0, SUREST),
    // A scope that is small enough for LIGHT is the answer. A wider one is only a lead, which the search has weighed.
    stage === 'LIGHT' ? ranked.filter(({ path }) => reasons.has(path)) : ranked.slice(0, SUREST),
    named,
    ranked.slice(0, SUREST).filter(({ ranges }) => ranges.length > 0),
    remembered.slice(0, REMEMBERED),
    uncommitted.slice(0, UNCOMMITTED).map((path) => ({ path, reason: 'has uncommitted changes', ranges: [] })),
    ranked,
  ].flat();
  const merged = new Map<string, Candidate>();
  for (const file of inOrder) {
    if (!merged.has(file.path) && (merged.size === most || !has(file.path))) continue;
    const first = merged.get(file.path) ?? file;
    merged.set(file.path, { ...first, ranges: [...new Set([...first.ranges, ...file.ranges])] });
  }
  const known = new Set([grounded, executed, remembered].flat().map(({ path }) => path));
  return [...merged.values()].map((file, place) => ({
    ...file,
    isWanted: place === 0 || file.ranges.length > 0 || known.has(file.path),
  }));
}
