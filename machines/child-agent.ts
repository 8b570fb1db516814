import { assign, setup } from 'xstate';
import { effect } from './effect.ts';

/** `abandoned`: it was cancelled, or could not be run. `error` says why, and there is no hand-off. */
export type ChildEnding = 'finished' | 'failed' | 'timed-out' | 'abandoned';

interface ChildContext {
  timeoutMs: number;
  ending: ChildEnding;
  error: unknown;
}

const abandon = {
  type: 'abandon',
  params: ({ event }: { event: { error: unknown } }): unknown => event.error,
} as const;

/** One child agent. A cancelled effect rejects, so each way out passes through the clean-up that it needs. */
export const childAgentMachine = setup({
  types: {
    context: {} as ChildContext,
    input: {} as { timeoutMs: number },
    output: {} as Pick<ChildContext, 'ending' | 'error'>,
  },
  actors: {
    lease: effect<void>(),
    brief: effect<void>(),
    spawn: effect<void>(),
    /** Whether the process exited with success. */
    exit: effect<boolean>(),
    /** Ends the process, and all that it has started. */
    kill: effect<void>(),
    collect: effect<void>(),
    release: effect<void>(),
  },
  actions: {
    end: assign((_, ending: ChildEnding) => ({ ending })),
    abandon: assign(({ context }, error: unknown) => ({ ending: 'abandoned' as const, error: context.error ?? error })),
  },
  guards: { isAbandoned: ({ context }) => context.ending === 'abandoned' },
  delays: { timeLimit: ({ context }) => context.timeoutMs },
}).createMachine({
  id: 'childAgent',
  context: ({ input }) => ({ ...input, ending: 'abandoned', error: undefined }),
  output: ({ context: { ending, error } }) => ({ ending, error }),
  initial: 'leasing',
  states: {
    leasing: { invoke: { src: 'lease', onDone: 'briefing', onError: { target: 'releasing', actions: abandon } } },
    briefing: { invoke: { src: 'brief', onDone: 'starting', onError: { target: 'releasing', actions: abandon } } },
    starting: { invoke: { src: 'spawn', onDone: 'working', onError: { target: 'stopping', actions: abandon } } },
    working: {
      invoke: {
        src: 'exit',
        onDone: {
          target: 'stopping',
          actions: { type: 'end', params: ({ event }) => (event.output ? 'finished' : 'failed') },
        },
        onError: { target: 'stopping', actions: abandon },
      },
      after: { timeLimit: { target: 'stopping', actions: { type: 'end', params: 'timed-out' } } },
    },
    // Also after a clean exit: what it left running could still write.
    stopping: {
      invoke: {
        src: 'kill',
        onDone: [{ guard: 'isAbandoned', target: 'releasing' }, { target: 'collecting' }],
        onError: { target: 'releasing', actions: abandon },
      },
    },
    collecting: { invoke: { src: 'collect', onDone: 'releasing', onError: { target: 'releasing', actions: abandon } } },
    releasing: { invoke: { src: 'release', onDone: 'ended', onError: 'ended' } },
    ended: { type: 'final' },
  },
});
