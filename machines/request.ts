import { assign, setup } from 'xstate';
import { Fault } from './contracts/fault.ts';
import type { VerifyResult } from './contracts/verdict.ts';
import { effect } from './effect.ts';
import { LIMITS } from './policy/limits.ts';

export type RequestOutput = { answer: VerifyResult | null } | { fault: Fault };

interface RequestContext {
  attempts: number;
  outcome: RequestOutput;
}

/** The supervisor's side of one verification. It passes the verifier's answer on, and never makes one up. */
export const requestMachine = setup({
  types: { context: {} as RequestContext, output: {} as RequestOutput },
  actors: { askVerifier: effect<VerifyResult | null>() },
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
        src: 'askVerifier',
        onDone: { target: 'answered', actions: assign({ outcome: ({ event }) => ({ answer: event.output }) }) },
        onError: { target: 'lost', actions: assign({ outcome: ({ event }) => ({ fault: Fault.from(event.error) }) }) },
      },
    },
    // Receipts were saved as they were earned, so asking again repeats only what was cut short.
    lost: { always: [{ guard: 'mayAskAgain', target: 'asking' }, { target: 'abandoned' }] },
    answered: { type: 'final' },
    abandoned: { type: 'final' },
  },
});
