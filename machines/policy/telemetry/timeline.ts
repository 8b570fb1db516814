import type { EntryOf, JournalEntry } from '../../contracts/journal.ts';
import { PARTS, type Part } from '../../contracts/review.ts';

export interface Span {
  fromMs: number;
  toMs: number;
}
export type Stretch = Span & { part: Part };

/** The entries of one journal, in order of time. */
export interface History {
  id: string;
  startedAt: number;
  isOneShot: boolean;
  entries: JournalEntry[];
}

export function only<Type extends JournalEntry['type']>(entries: JournalEntry[], type: Type): EntryOf<Type>[] {
  return entries.filter((entry): entry is EntryOf<Type> => entry.type === type);
}

/** For an entry that is written at the end of its work. */
export function spanOf({ atMs, durationMs }: { atMs: number; durationMs: number }): Span {
  return { fromMs: atMs - durationMs, toMs: atMs };
}

/** How long one chart stood in each of its configurations. */
export function staysOf(transitions: EntryOf<'transition'>[]): (Span & { states: string[] })[] {
  return transitions.map(({ atMs, states, status }, at) => ({
    states,
    fromMs: atMs,
    toMs: status === 'active' ? (transitions[at + 1]?.atMs ?? atMs) : atMs,
  }));
}

/** Gives each whole millisecond of the window to exactly one part, so the parts add up to it. */
export function attribute(window: Span, stretches: Stretch[]): Map<Part, number> {
  const [startMs, endMs] = [Math.round(window.fromMs), Math.round(window.toMs)];
  const within = (ms: number): number => Math.min(endMs, Math.max(startMs, Math.round(ms)));
  const edges = [...stretches, { ...window, part: 'other' as const }]
    .filter(({ fromMs, toMs }) => toMs > fromMs)
    .flatMap(({ part, fromMs, toMs }) => [
      { part, atMs: within(fromMs), step: 1 },
      { part, atMs: within(toMs), step: -1 },
    ])
    .sort((a, b) => a.atMs - b.atMs);
  const open = new Map<Part, number>();
  const totals = new Map<Part, number>();
  let sinceMs = startMs;
  for (const { part, atMs, step } of edges) {
    const owner = PARTS.find((one) => open.get(one));
    if (owner && atMs > sinceMs) totals.set(owner, (totals.get(owner) ?? 0) + atMs - sinceMs);
    open.set(part, (open.get(part) ?? 0) + step);
    sinceMs = atMs;
  }
  return totals;
}
