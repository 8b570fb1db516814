import { assign, setup } from 'xstate';
import type { GateOutcome, TaskStanding } from './contracts/session.ts';
import { effect } from './effect.ts';
import { LIMITS } from './policy/limits.ts';
import { afterSilence, type Assessment } from './policy/session/assessment.ts';

interface StopGateContext extends TaskStanding {
  waitMs: number;
  /** Of the latest stop. */
  outcome: GateOutcome | undefined;
}

/** A host's session, from prompt to stop. It decides whether the agent may stop, and never what the verdict is. */
export const stopGateMachine = setup({
  types: {
    context: {} as StopGateContext,
    input: {} as TaskStanding,
    events: {} as { type: 'PROMPT' } | { type: 'STOP'; waitMs: number },
  },
  actors: {
    /** Whether HEAD has moved since the gate last let the agent stop, which is a person's doing. */
    survey: effect<boolean>(),
    /** Takes the work tree as the new baseline. */
    pin: effect(),
    /** Whether the work tree differs from the mark. */
    look: effect<boolean>(),
    prove: effect<Assessment>(),
    /** Stores the standing, for the next process. */
    save: effect<void, TaskStanding>(),
  },
  guards: { mayBlock: ({ context }) => context.blocks < LIMITS.stopBlocks },
  delays: { wait: ({ context }) => context.waitMs },
  actions: {
    end: assign((_, outcome: GateOutcome) => ({ outcome })),
    stand: assign((_, task: TaskStanding['task']) => ({ task, isCarried: task === 'told' })),
    /** From now on, only what differs from the latest look is a change. */
    mark: () => {},
    /** The regressions just found block no later task. They stay out of the baseline all the same. */
    waive: () => {},
    /** Lets the verification run on without the gate. */
    handOver: () => {},
  },
}).createMachine({
  id: 'stop-gate',
  context: ({ input }) => ({ ...input, waitMs: 0, outcome: undefined }),
  initial: 'resting',
  states: {
    resting: {
      on: {
        PROMPT: { target: 'prompted', actions: assign({ outcome: undefined }) },
        STOP: { target: 'gating', actions: assign(({ event }) => ({ waitMs: event.waitMs, outcome: undefined })) },
      },
    },
    // Hosts send a block's own text back as a prompt, so a prompt in mid-task renews nothing.
    prompted: {
      always: [{ guard: ({ context }) => context.task === 'open', target: 'saving' }, { target: 'surveying' }],
    },
    surveying: {
      invoke: {
        src: 'survey',
        onDone: [
          { guard: ({ context, event }) => context.task === 'none' || event.output, target: 'pinning' },
          { target: 'saving', actions: ['mark', assign({ task: 'open', blocks: 0 })] },
        ],
        onError: 'resting',
      },
    },
    pinning: {
      invoke: {
        src: 'pin',
        onDone: { target: 'saving', actions: ['mark', { type: 'stand', params: 'open' }, assign({ blocks: 0 })] },
        onError: 'resting',
      },
    },
    gating: {
      initial: 'looking',
      after: { wait: { target: 'saving', actions: ['handOver', assign({ task: 'open', outcome: 'unfinished' })] } },
      states: {
        looking: {
          invoke: {
            src: 'look',
            onDone: [{ guard: ({ event }) => event.output, target: 'proving' }, { target: '#stop-gate.unchanged' }],
            onError: '#stop-gate.broken',
          },
        },
        proving: {
          invoke: {
            src: 'prove',
            onDone: [
              { guard: ({ event }) => event.output === 'regressed', target: '#stop-gate.regressed' },
              { guard: ({ event }) => event.output === 'unverified', target: '#stop-gate.yielding' },
              {
                target: '#stop-gate.saving',
                actions: [
                  'mark',
                  { type: 'stand', params: 'none' },
                  { type: 'end', params: ({ event }) => (event.output === 'proven' ? 'proven' : 'no-worse') },
                ],
              },
            ],
            onError: '#stop-gate.broken',
          },
        },
      },
    },
    unchanged: {
      entry: assign(({ context }) => ({ ...afterSilence(context), outcome: 'unchanged' })),
      always: 'saving',
    },
    regressed: {
      always: [
        { guard: 'mayBlock', target: 'counting' },
        { target: 'yielding', actions: 'waive' },
      ],
    },
    // A block that is not stored would not be counted, and could come for ever.
    counting: {
      entry: assign(({ context }) => ({ task: 'open', blocks: context.blocks + 1 })),
      invoke: {
        src: 'save',
        input: ({ context }) => context,
        onDone: { target: 'resting', actions: { type: 'end', params: 'blocked' } },
        onError: 'broken',
      },
    },
    yielding: {
      entry: ['mark', { type: 'stand', params: 'told' }, { type: 'end', params: 'unverified' }],
      always: 'saving',
    },
    // Nothing was judged, so the task stays open and the next stop tries again.
    broken: { entry: assign({ task: 'open', outcome: 'unverified' }), always: 'saving' },
    saving: { invoke: { src: 'save', input: ({ context }) => context, onDone: 'resting', onError: 'resting' } },
  },
});
