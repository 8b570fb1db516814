import { observerMachine } from '../../machines/observer.ts';
import { provide, rewire } from './faults.js';

const times = (actions, name) => actions.filter(({ type }) => type === name).length;

export const model = {
  chart: observerMachine,
  inputs: [{ mode: 'live' }, { mode: 'plain' }, { mode: 'off' }],
  events: () => [{ type: 'PROGRESS' }, { type: 'SETTLED' }],
  memory: { isDrawn: false },
  remember: ({ actions, memory }) => ({
    isDrawn: times(actions, 'drawFrame') > 0 || (memory.isDrawn && times(actions, 'clearView') === 0),
  }),
  isSettled: ({ now }) => now.matches('idle'),
  properties: {
    'each report is journalled once': ({ event, actions }) =>
      times(actions, 'journal') === Number(['PROGRESS', 'SETTLED'].includes(event.type)),
    'progress is shown once, in the chosen way': ({ input: { mode }, event, actions }) =>
      times(actions, 'printLine') === Number(event.type === 'PROGRESS' && mode === 'plain') &&
      times(actions, 'updateView') === Number(event.type === 'PROGRESS' && mode === 'live'),
    'output is scanned after it ends, and only if there was some': ({ before, event, actions }) =>
      times(actions, 'scanOutput') === Number(event.type === 'SETTLED' && !before.matches('idle')),
    'only a terminal is drawn on': ({ input, memory }) => input.mode === 'live' || !memory.isDrawn,
    'a verdict clears the view and leaves no timer': ({ event, now, memory }) =>
      event.type !== 'SETTLED' || (!memory.isDrawn && now._nodes.every(({ after }) => after.length === 0)),
  },
  faults: {
    'each report is journalled once': rewire('on.SETTLED.actions'),
    'progress is shown once, in the chosen way': provide({ guards: { isLive: () => true } }),
    'output is scanned after it ends, and only if there was some': rewire('states.plain.on.SETTLED.actions'),
    'only a terminal is drawn on': provide({ guards: { isLive: () => true } }),
    'a verdict clears the view and leaves no timer': rewire('states.live.exit'),
  },
};
