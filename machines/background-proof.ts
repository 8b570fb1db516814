import { assign, setup } from 'xstate';
import { effect, listener } from './effect.ts';
import { LIMITS } from './policy/limits.ts';

type BackgroundEvent =
  | { type: 'EDIT' }
  /** A shell command of the agent's has begun. */
  | { type: 'HOLD' }
  /** The last of them has ended. */
  | { type: 'RELEASE' }
  /** The stop gate is about to verify. */
  | { type: 'GATE' }
  /** It has stopped waiting for that verification. */
  | { type: 'HAND_OVER' }
  | { type: 'SETTLED' }
  | { type: 'STOP' };

/** Proof while the model thinks. It only earns receipts: no verdict of its own is ever shown. */
export const backgroundProofMachine = setup({
  types: { context: {} as { isOwed: boolean }, events: {} as BackgroundEvent },
  actors: {
    /** Whether an input of the last background proof has changed. */
    rescan: effect<boolean>(),
    /** A watch, which sends SETTLED when it has caught up with the edits. */
    prove: listener(),
    /** Sends SETTLED when the gate's verification has ended. */
    linger: listener(),
  },
  guards: { isOwed: ({ context }) => context.isOwed },
  delays: { quiet: LIMITS.backgroundQuietMs, longestHold: LIMITS.backgroundHoldMs },
  actions: {
    owe: assign({ isOwed: true }),
    forgive: assign({ isOwed: false }),
    /** Tells the watch, which cancels the runs that the edit has spoilt. */
    hint: () => {},
    /** Cancels what a gate has handed over. It may write files, so it must not run beside the agent. */
    recall: () => {},
  },
}).createMachine({
  id: 'background-proof',
  context: { isOwed: false },
  initial: 'open',
  states: {
    open: {
      initial: 'resting',
      on: {
        EDIT: { target: '.gathering', actions: 'recall' },
        HOLD: { target: '.givingWay', actions: 'recall' },
        GATE: '.resting',
        HAND_OVER: '.lingering',
        STOP: 'closed',
      },
      states: {
        resting: { entry: 'forgive' },
        gathering: {
          on: { HOLD: { target: 'givingWay', actions: 'owe' } },
          after: { quiet: [{ guard: 'isOwed', target: 'proving' }, { target: 'rescanning' }] },
        },
        rescanning: {
          on: { HOLD: { target: 'givingWay', actions: 'owe' } },
          invoke: {
            src: 'rescan',
            onDone: [{ guard: ({ event }) => event.output, target: 'proving' }, { target: 'resting' }],
            onError: 'resting',
          },
        },
        // The gate waits its turn behind this, and then reuses what it has earned.
        proving: {
          entry: 'owe',
          invoke: { src: 'prove' },
          on: { EDIT: { actions: ['recall', 'hint'] }, GATE: {}, HAND_OVER: {}, SETTLED: 'resting' },
        },
        lingering: { entry: 'owe', invoke: { src: 'linger' }, on: { GATE: {}, SETTLED: 'resting' } },
        // A host does not always say that a command has ended.
        givingWay: {
          on: { EDIT: { actions: 'owe' }, HOLD: {}, RELEASE: 'released' },
          after: { longestHold: 'released' },
        },
        released: { always: [{ guard: 'isOwed', target: 'gathering' }, { target: 'resting' }] },
      },
    },
    closed: { type: 'final' },
  },
});
