import { assign, setup } from 'xstate';
import { effect } from './effect.ts';

type WorkspaceEvent = { type: 'CAPTURE' } | { type: 'READ' } | { type: 'RELEASE' };

export const workspaceMachine = setup({
  types: { context: {} as { generation: number }, events: {} as WorkspaceEvent },
  actors: {
    /** Replaces the snapshot with one of the given generation. Never rejects. */
    openSnapshot: effect<void, { generation: number }>(),
  },
  actions: { closeSnapshot: () => {} },
}).createMachine({
  id: 'workspace',
  context: { generation: 0 },
  initial: 'stale',
  states: {
    stale: { on: { CAPTURE: 'capturing', READ: 'capturing' } },
    // A snapshot reads nothing before it is current, so a capture that arrives now is already served.
    capturing: {
      entry: assign({ generation: ({ context }) => context.generation + 1 }),
      invoke: { src: 'openSnapshot', input: ({ context }) => context, onDone: 'current' },
    },
    current: { on: { CAPTURE: 'capturing', RELEASE: { target: 'stale', actions: 'closeSnapshot' } } },
  },
});
