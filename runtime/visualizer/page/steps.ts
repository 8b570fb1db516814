import type { EntryOf, JournalEntry } from '../../../machines/contracts/journal.ts';

/** One thing that happened. A replay's cursor is the index of a step. */
export interface Step<Entry = JournalEntry> {
  index: number;
  /** Never less than the step's before it, though threads report apart. */
  atMs: number;
  entry: Entry;
  /** For a call: how it ended, and the step from which that is known. */
  answer?: { index: number; entry: EntryOf<'message'> };
}

export type StepOf<Type extends JournalEntry['type']> = Step<EntryOf<Type>>;

/** The place of the last item at or before the cursor, or -1. */
export function placeAt(items: readonly { index: number }[], cursor: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((items[middle]?.index ?? 0) <= cursor) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export function lastAt<Item extends { index: number }>(items: readonly Item[], cursor: number): Item | undefined {
  return items[placeAt(items, cursor)];
}

export function upTo<Item extends { index: number }>(items: readonly Item[], cursor: number): Item[] {
  return items.slice(0, placeAt(items, cursor) + 1);
}

export function entryFor<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}
