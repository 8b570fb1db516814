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

/** The steps that the buttons, the keys and the list go through. */
export const SCOPES = {
  'states and results': ({ entry }) =>
    entry.type === 'transition'
      ? entry.chart !== 'request' &&
        (entry.chart !== 'supervision' || !/^xstate\.(?:init|done)|^STOP$/.test(entry.event))
      : !['waiting', 'message', 'lease'].includes(entry.type),
  'this chart': ({ entry }, chart) => entry.type === 'transition' && entry.chart === chart,
  messages: ({ entry }) => entry.type === 'waiting' || entry.type === 'message',
  everything: () => true,
} satisfies Record<string, (step: Step, chart: string) => boolean>;

export type Scope = keyof typeof SCOPES;
