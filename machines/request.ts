import { assign, setup } from 'xstate';
import { Fault } from './contracts/fault.ts';
import { effect } from './effect.ts';
import { LIMITS } from './policy/limits.ts';

export type RequestOutput<Answer = unknown> = { answer: Answer } | { fault: Fault };

interface RequestContext {
  attempts: number;
  outcome: RequestOutput;
}

/** The supervisor's side of one request, such as a verification. It passes the actor's answer on, and never makes one up. */
export const requestMachine = setup({
  types: { context: {} as RequestContext, output: {} as RequestOutput },
  actors: { ask: effect<unknown>() },
  guards: {
    mayAskAgain: ({ context: { attempts, outcome } }) =>
      attempts < LIMITS.verifyAttempts && 'fault' in outcome && outcome.fault.code === 'WORKER_DIED',
  },
}).createMachine({
  id: 'request',
  context: { attempts: 0, outcome: { answer: null } },
  output: ({ context }) => context.outcome,
  initial: 'asking',
  states: {
    asking: {
      entry: assign({ attempts: ({ context }) => context.attempts + 1 }),
      invoke: {
        src: 'ask',
        onDone: { target: 'answered', actions: assign({ outcome: ({ event }) => ({ answer: event.output }) }) },
        onError: { target: 'lost', actions: assign({ outcome: ({ event }) => ({ fault: Fault.from(event.error) }) }) },
      },
    },
    // Work is saved as it is done, so asking again repeats only what was cut short.
    lost: { always: [{ guard: 'mayAskAgain', target: 'asking' }, { target: 'abandoned' }] },
    answered: { type: 'final' },
    abandoned: { type: 'final' },
  },
});
