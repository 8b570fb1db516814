import type { Budget } from '../../contracts/budget.ts';
import { CHILD_VARIABLE, type Access } from '../../contracts/delegation.ts';

/** A `writer` has the work tree to itself. `parent` is an edit of the run's own agent. */
export interface Seat {
  id: string;
  kind: 'reader' | 'writer' | 'parent';
  isTaken: boolean;
}

export interface Bounds {
  children: number;
  parallel: number;
  /** Levels of children that may still follow this run's agent. */
  depth: number;
  mayWrite: boolean;
}

export type Refusal = 'no-children' | 'too-deep' | 'spent' | 'read-only';

export const REFUSALS: Record<Refusal, string> = {
  'no-children': 'The budget of this task allows no child.',
  'too-deep': 'This agent is itself a child, at the greatest depth that the budget allows.',
  spent: 'This task has had all the children that its budget allows.',
  'read-only': 'This agent is a child that may only read, so no child of it may write.',
};

const MARK = new RegExp(String.raw`(?:^|[\0\s])${CHILD_VARIABLE}=([^\0\s]+)`, 'g');

/**
 * `lineage` holds the variables of this process and of its ancestors, as text. The strictest mark among them counts, and
 * one that cannot be read allows nothing. A child's children take turns: depth adds no width.
 */
export function boundsOf({ maxChildren, maxParallel, maxDelegationDepth }: Budget, lineage: string[]): Bounds {
  const marks = lineage.flatMap((variables) => [...variables.matchAll(MARK)].map(([, mark = '']) => mark));
  const levels = marks.map((mark) => Number(/^(?:read|write):(\d)$/.exec(mark)?.[1] ?? 0));
  return {
    children: maxChildren,
    parallel: marks.length > 0 ? 1 : maxParallel,
    depth: Math.min(maxDelegationDepth, ...levels),
    mayWrite: marks.every((mark) => mark.startsWith('write:')),
  };
}

export function markFor(access: Access, { depth }: Bounds): string {
  return `${access}:${depth - 1}`;
}

export function refusalOf(bounds: Bounds, children: number, access: Access): Refusal | undefined {
  if (bounds.children === 0) return 'no-children';
  if (bounds.depth === 0) return 'too-deep';
  if (access === 'write' && !bounds.mayWrite) return 'read-only';
  return children < bounds.children ? undefined : 'spent';
}

/**
 * The first who waits and fits. A host may announce several edits before it ends any, so the parent's edits join each
 * other. They cannot starve a writer for longer than one batch.
 */
export function nextSeated(seats: Seat[], parallel: number): Seat | undefined {
  const taken = seats.filter(({ isTaken }) => isTaken).map(({ kind }) => kind);
  const hasRoom = taken.filter((kind) => kind !== 'parent').length < parallel;
  const fits = {
    reader: hasRoom,
    writer: hasRoom && taken.every((kind) => kind === 'reader'),
    parent: !taken.includes('writer'),
  };
  return seats.find(({ kind, isTaken }) => !isTaken && fits[kind]);
}
