import { assign, setup } from 'xstate';
import type { Verdict } from './contracts/verdict.ts';
import { effect } from './effect.ts';

/** `unfinished`: the checks pass, but the agent's last turn failed. `abandoned`: the loop itself could not go on. */
export type LoopEnding = 'proven' | 'failed' | 'unverified' | 'unfinished' | 'abandoned';

interface LoopContext {
  attempt: number;
  attempts: number;
  hasFinishedTurn: boolean;
  ending: LoopEnding;
  error: unknown;
}

const onError = {
  target: 'abandoned',
  actions: { type: 'keepError', params: ({ event }: { event: { error: unknown } }): unknown => event.error },
} as const;

/** Hands a run to a command-line agent, until the verifier is satisfied or the attempts are spent. */
export const agentLoopMachine = setup({
  types: {
    context: {} as LoopContext,
    input: {} as { attempts: number },
    output: {} as Pick<LoopContext, 'ending' | 'error'>,
  },
  actors: {
    /** Whether the run is waiting for a plan. */
    brief: effect<boolean>(),
    plan: effect<void, { attempt: number }>(),
    /** Whether the agent exited with success. */
    edit: effect<boolean, { attempt: number }>(),
    verify: effect<{ verdict: Verdict; isWorthRetrying: boolean }>(),
  },
  actions: {
    keepError: assign((_, error: unknown) => ({ error })),
    end: assign((_, ending: LoopEnding) => ({ ending })),
  },
}).createMachine({
  id: 'agentLoop',
  context: ({ input }) => ({ ...input, attempt: 0, hasFinishedTurn: false, ending: 'abandoned', error: undefined }),
  output: ({ context: { ending, error } }) => ({ ending, error }),
  initial: 'briefing',
  states: {
    briefing: {
      entry: assign({ attempt: ({ context }) => context.attempt + 1 }),
      invoke: {
        src: 'brief',
        onDone: [{ guard: ({ event }) => event.output, target: 'planning' }, { target: 'editing' }],
        onError,
      },
    },
    planning: { invoke: { src: 'plan', input: ({ context }) => context, onDone: 'editing', onError } },
    editing: {
      invoke: {
        src: 'edit',
        input: ({ context }) => context,
        onDone: { target: 'verifying', actions: assign({ hasFinishedTurn: ({ event }) => event.output }) },
        onError,
      },
    },
    verifying: {
      invoke: {
        src: 'verify',
        onDone: [
          { guard: ({ event }) => event.output.verdict === 'UNVERIFIED', target: 'unverified' },
          {
            guard: ({ context, event }) => event.output.verdict === 'PASS' && context.hasFinishedTurn,
            target: 'proven',
          },
          { guard: ({ event }) => event.output.verdict === 'PASS', target: 'unfinished' },
          {
            guard: ({ context, event }) => event.output.isWorthRetrying && context.attempt < context.attempts,
            target: 'briefing',
          },
          { target: 'failed' },
        ],
        onError,
      },
    },
    proven: { type: 'final', entry: { type: 'end', params: 'proven' } },
    failed: { type: 'final', entry: { type: 'end', params: 'failed' } },
    unverified: { type: 'final', entry: { type: 'end', params: 'unverified' } },
    unfinished: { type: 'final', entry: { type: 'end', params: 'unfinished' } },
    abandoned: { type: 'final' },
  },
});
