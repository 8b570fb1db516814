import { workspaceMachine } from '../../machines/workspace.ts';

const GENERATIONS = 4;

export const model = {
  chart: workspaceMachine,
  events: ({ now }) =>
    ['RELEASE', ...(now.context.generation < GENERATIONS ? ['CAPTURE', 'READ'] : [])].map((type) => ({ type })),
  effects: { openSnapshot: [undefined] },
  errors: { openSnapshot: [] },
  memory: { snapshots: 0, isOpen: false },
  remember: ({ event, started, actions, memory }) => ({
    snapshots: memory.snapshots + started.length,
    isOpen:
      event.resolved === 'openSnapshot' || (memory.isOpen && actions.every(({ type }) => type !== 'closeSnapshot')),
  }),
  isSettled: ({ now, memory }) => now.matches('stale') && !memory.isOpen,
  properties: {
    'each generation has exactly one snapshot': ({ now, memory }) => now.context.generation === memory.snapshots,
    'a capture is never served by a snapshot that was already read': ({ event, now }) =>
      event.type !== 'CAPTURE' || now.matches('capturing'),
    'a read keeps the current generation': ({ event, before, started }) =>
      !(event.type === 'READ' && before.matches('current') && started.length > 0),
    'only an open snapshot is current': ({ now, memory }) => !now.matches('current') || memory.isOpen,
  },
};
