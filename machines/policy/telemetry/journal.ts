import type { EntryOf } from '../../contracts/journal.ts';

/** A thread that ends tells nothing of its charts. Its supervision chart does. */
export function endsChartsOf({ chart, label, states }: EntryOf<'transition'>, actor: string): boolean {
  return chart === 'supervision' && label === actor && !states.some((state) => state.startsWith('alive'));
}
