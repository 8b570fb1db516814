// What the writer of a journal and its readers agree on.
import type { EntryOf } from '../../contracts/journal.ts';

/** The fields of a message's summary that hold an id, and how much of it. */
export const ID_FIELDS = new Set(['id', 'scope', 'verification']);
export const ID_CHARS = 8;

/** A thread that ends tells nothing of its charts. Its supervision chart does. */
export function endsChartsOf({ chart, label, states }: EntryOf<'transition'>, actor: string): boolean {
  return chart === 'supervision' && label === actor && !states.some((state) => state.startsWith('alive'));
}
