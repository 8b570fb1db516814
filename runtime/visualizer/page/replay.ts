import type { EntryOf } from '../../../machines/contracts/journal.ts';
import type { Step } from './steps.ts';
import type { Story } from './story.ts';

/** What every view is given. */
export interface Replay {
  story: Story;
  /** The index of the step that is shown. */
  cursor: number;
  /** The cursor stays at the end as the journal grows. */
  isFollowing: boolean;
  seek: (index: number) => void;
}

/** These charts move with nearly every call. Of supervision, only a death and what follows it is news. */
function isRoutine({ chart, states }: EntryOf<'transition'>): boolean {
  if (chart === 'supervision') return !states.some((state) => ['reaping', 'backingOff', 'failed'].includes(state));
  return ['request', 'workspace', 'observer', 'governor'].includes(chart);
}

/** The steps that the buttons, the keys and the list go through. */
export const SCOPES = {
  'main steps': ({ entry }) =>
    entry.type === 'transition' ? !isRoutine(entry) : !['waiting', 'message', 'lease'].includes(entry.type),
  'this chart': ({ entry }, chart) => entry.type === 'transition' && entry.chart === chart,
  messages: ({ entry }) => entry.type === 'waiting' || entry.type === 'message',
  everything: () => true,
} satisfies Record<string, (step: Step, chart: string) => boolean>;

export type Scope = keyof typeof SCOPES;

/** The chart that this step moves, or else the last that a main step did. */
export function chartAt({ moves }: Story, cursor: number): string | undefined {
  return moves.findLast(({ index, entry }) => index === cursor || (index < cursor && !isRoutine(entry)))?.entry.chart;
}
