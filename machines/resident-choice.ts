import { assign, setup } from 'xstate';
import { effect, listener } from './effect.ts';
import { LIMITS } from './policy/limits.ts';

/** Why a caller does the work itself. */
export type Miss = 'UNREACHABLE' | 'SILENT' | 'MISMATCH' | 'UNFIT' | 'FAILED' | 'OVERDUE' | 'CANCELLED';

export type Choice<Answer = unknown> = { answer: Answer } | { miss: Miss };

type ChoiceEvent =
  /** The resident is still at work on the request. */
  | { type: 'PULSE' }
  /** The connection closed, or carried something that is no message. */
  | { type: 'LOST' }
  | { type: 'CANCEL' };

const missed = (miss: Miss) => ({ target: '#residentChoice.alone', actions: { type: 'miss', params: miss } }) as const;

/** A caller's dealings with the resident over one request. Whatever goes wrong, it ends, and the caller works alone. */
export const residentChoiceMachine = setup({
  types: {
    context: {} as { timeoutMs: number; choice: Choice },
    input: {} as { timeoutMs: number },
    events: {} as ChoiceEvent,
    output: {} as Choice,
  },
  actors: {
    /** Sends PULSE and LOST. Hanging up is what cancels the request. */
    connection: listener(),
    /** Shakes hands, and sends nothing of the caller's environment. `UNFIT`: this request could wait on its own caller. */
    greet: effect<'FIT' | 'UNFIT' | 'MISMATCH'>(),
    /** Rejects unless the answer keeps its contract. */
    ask: effect<unknown>(),
  },
  delays: {
    greeting: LIMITS.residentGreetingMs,
    silence: LIMITS.residentSilenceMs,
    timeout: ({ context }) => context.timeoutMs,
    grace: LIMITS.verifyGraceMs,
  },
  actions: { miss: assign((_, miss: Miss) => ({ choice: { miss } })) },
}).createMachine({
  id: 'residentChoice',
  context: ({ input }) => ({ ...input, choice: { miss: 'UNREACHABLE' } }),
  output: ({ context }) => context.choice,
  initial: 'connected',
  states: {
    connected: {
      invoke: { src: 'connection' },
      on: { CANCEL: missed('CANCELLED'), LOST: missed('UNREACHABLE') },
      initial: 'greeting',
      states: {
        greeting: {
          after: { greeting: missed('SILENT') },
          invoke: {
            src: 'greet',
            onDone: [
              { guard: ({ event }) => event.output === 'FIT', target: 'asking' },
              { guard: ({ event }) => event.output === 'UNFIT', ...missed('UNFIT') },
              missed('MISMATCH'),
            ],
            onError: missed('UNREACHABLE'),
          },
        },
        asking: {
          invoke: {
            src: 'ask',
            onDone: {
              target: '#residentChoice.answered',
              actions: assign({ choice: ({ event }) => ({ answer: event.output }) }),
            },
            onError: missed('FAILED'),
          },
          initial: 'inTime',
          states: {
            inTime: {
              after: { timeout: 'late' },
              initial: 'listening',
              states: {
                listening: {
                  after: { silence: missed('SILENT') },
                  on: { PULSE: { target: 'listening', reenter: true } },
                },
              },
            },
            // A live resident is now saving what had passed. A silent one gets less patience than before.
            late: {
              after: { grace: missed('OVERDUE') },
              initial: 'listening',
              states: {
                listening: {
                  after: { greeting: missed('SILENT') },
                  on: { PULSE: { target: 'listening', reenter: true } },
                },
              },
            },
          },
        },
      },
    },
    answered: { type: 'final' },
    alone: { type: 'final' },
  },
});
