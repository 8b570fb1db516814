import { assign, setup } from 'xstate';
import { effect, listener } from './effect.ts';
import { LIMITS } from './policy/limits.ts';

type WorkspaceEvent =
  | { type: 'CAPTURE' }
  | { type: 'READ' }
  | { type: 'RELEASE' }
  | { type: 'WATCH' }
  | { type: 'UNWATCH' }
  /** Some changes will bring no event: a limit of the system is reached, or the file system sends none. */
  | { type: 'BLIND' };

export const workspaceMachine = setup({
  types: { context: {} as { generation: number }, events: {} as WorkspaceEvent },
  actors: {
    /** Replaces the snapshot with one of the given generation. Never rejects. */
    openSnapshot: effect<void, { generation: number }>(),
    /** Watches the folders that hold known inputs. This and the next send BLIND. */
    watchInputs: listener(),
    /** Watches all of the project's own folders, for what could become an input. */
    watchTree: listener(),
  },
  actions: { closeSnapshot: () => {}, poll: () => {} },
  delays: { pollInterval: LIMITS.watchPollMs },
}).createMachine({
  id: 'workspace',
  context: { generation: 0 },
  type: 'parallel',
  states: {
    snapshot: {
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
    },
    // File events are hints for a watch. No snapshot is kept or dropped on their word.
    files: {
      initial: 'unwatched',
      states: {
        unwatched: { on: { WATCH: 'watching' } },
        watching: {
          invoke: { src: 'watchInputs' },
          initial: 'notified',
          on: { UNWATCH: 'unwatched' },
          states: {
            // Leaving gives the tree's watches back to the system, for the inputs and for other programs.
            notified: { invoke: { src: 'watchTree' }, on: { BLIND: 'polling' } },
            polling: { entry: 'poll', after: { pollInterval: { target: 'polling', reenter: true } } },
          },
        },
      },
    },
  },
});
