import { contextEngineMachine } from '../../machines/context-engine.ts';
import { provide, rewire } from './faults.js';

const isUpdating = ({ children }) => Object.values(children).some(Boolean);

export const model = {
  chart: contextEngineMachine,
  events: () => [{ type: 'LIGHT' }, { type: 'FULL' }],
  effects: { updateIndex: [undefined] },
  memory: { isWaiting: false, wasAsked: false, updates: 0 },
  remember: ({ event, started, memory }) => ({
    wasAsked: memory.wasAsked || event.type === 'FULL',
    isWaiting: (memory.isWaiting || event.type === 'FULL') && started.length === 0,
    updates: memory.updates + started.length - Number(Boolean(event.resolved ?? event.rejected)),
  }),
  properties: {
    'the index starts only when it is asked for': ({ memory }) => memory.wasAsked || memory.updates === 0,
    'one update at a time, and none is dropped': ({ memory, now }) => memory.updates === Number(isUpdating(now)),
    'each request gets an update that begins after it': ({ memory, now }) => !memory.isWaiting || isUpdating(now),
    'full follows an update that succeeded': ({ before, event, now }) =>
      !now.matches('full') || before.matches('full') || event.resolved === 'updateIndex',
  },
  isSettled: ({ now }) => !isUpdating(now),
  faults: {
    'the index starts only when it is asked for': rewire('initial', 'indexing'),
    'one update at a time, and none is dropped': rewire('states.indexing.invoke.onDone.1'),
    'full follows an update that succeeded': rewire('states.cold.on.LIGHT', '#contextEngine.full'),

    'each request gets an update that begins after it': provide({ guards: { isOvertaken: () => false } }),
  },
};
