import { assign, setup } from 'xstate';
import type { Currency, Watched } from './contracts/watch.ts';
import { effect, listener } from './effect.ts';
import { LIMITS } from './policy/limits.ts';

interface WatchContext {
  /** The file events that have come since the inputs were last looked at. `named`: one was about an input. */
  hint: 'none' | 'vague' | 'named';
  runsAll: boolean;
  /** Verifications in a row whose inputs changed while they ran, and not in between. */
  echoes: number;
  /** How long the last rescan took to find nothing. */
  rescanMs: number;
}

type WatchEvent =
  | { type: 'HINT'; isNamed: boolean }
  | { type: 'RERUN' }
  | { type: 'RUN_ALL' }
  /** Also sent when no hint can come any more. */
  | { type: 'STOP' };

export interface Rescan {
  hasChanged: boolean;
  durationMs: number;
}

/** Continuous verification. It decides when to ask the verifier, and never what the verdict is. */
export const watchMachine = setup({
  types: { context: {} as WatchContext, events: {} as WatchEvent },
  actors: {
    /** Sends HINT. */
    listen: listener(),
    verify: effect<Currency, Watched>(),
    /** Has the file watcher cover the inputs of the last verification. */
    follow: effect(),
    /** Compares those inputs with what they were. */
    rescan: effect<Rescan>(),
  },
  guards: {
    isHinted: ({ context }) => context.hint !== 'none',
    wasNamed: ({ context }) => context.hint === 'named',
    isNamed: ({ event }) => event.type === 'HINT' && event.isNamed,
  },
  delays: {
    quiet: LIMITS.watchQuietMs,
    longestStorm: LIMITS.watchStormMs,
    // Events from a log or a dev server must not keep a core busy.
    patience: ({ context }) => Math.max(LIMITS.watchPatienceMs, context.rescanMs * LIMITS.watchRestFactor),
    echoPause: ({ context }) => (context.echoes - 1) * LIMITS.watchEchoPauseMs,
  },
  actions: {
    noteHint: assign({
      hint: ({ context, event }) =>
        context.hint === 'named' || (event.type === 'HINT' && event.isNamed) ? 'named' : 'vague',
    }),
    forgetHints: assign({ hint: 'none' }),
    forgetEchoes: assign({ echoes: 0 }),
    /** Lets the verifier end the runs whose results it would have to discard. */
    cancelStaleWork: () => {},
    publish: () => {},
  },
}).createMachine({
  id: 'watch',
  context: { hint: 'none', runsAll: false, echoes: 0, rescanMs: 0 },
  initial: 'open',
  states: {
    open: {
      invoke: { src: 'listen' },
      initial: 'verifying',
      on: {
        HINT: { actions: 'noteHint' },
        RERUN: { target: '.verifying', actions: 'forgetEchoes' },
        RUN_ALL: { target: '.verifying', actions: ['forgetEchoes', assign({ runsAll: true })] },
        STOP: 'closed',
      },
      states: {
        verifying: {
          entry: 'forgetHints',
          exit: assign(({ context, event }) => ({ runsAll: context.runsAll && event.type === 'RUN_ALL' })),
          on: { HINT: { actions: ['noteHint', 'cancelStaleWork'] } },
          invoke: {
            src: 'verify',
            input: ({ context: { runsAll, echoes } }) => ({ runsAll, acceptsEchoes: echoes === LIMITS.watchEchoes }),
            onDone: [
              {
                guard: ({ event }) => event.output === 'settled',
                target: 'following',
                actions: ['publish', 'forgetEchoes'],
              },
              {
                guard: ({ context, event }) => event.output === 'echoed' && context.echoes < LIMITS.watchEchoes,
                target: 'pausing',
                actions: assign({ echoes: ({ context }) => context.echoes + 1 }),
              },
              { target: 'verifying', reenter: true, actions: 'forgetEchoes' },
            ],
            onError: '#watch.closed',
          },
        },
        // A check's output stands still while no check runs. A person's edits need not.
        pausing: { after: { echoPause: 'probing' } },
        probing: {
          invoke: {
            src: 'rescan',
            onDone: [
              { guard: ({ event }) => event.output.hasChanged, target: 'verifying', actions: 'forgetEchoes' },
              { target: 'verifying' },
            ],
            onError: { target: 'verifying', actions: 'forgetEchoes' },
          },
        },
        following: { invoke: { src: 'follow', onDone: 'idle', onError: '#watch.closed' } },
        idle: { always: { guard: 'isHinted', target: 'waiting' } },
        waiting: { always: { guard: 'wasNamed', target: 'gathering' }, after: { patience: 'gathering' } },
        gathering: {
          initial: 'noisy',
          after: { longestStorm: 'rescanning' },
          states: {
            noisy: {
              on: { HINT: { guard: 'isNamed', target: 'noisy', reenter: true } },
              after: { quiet: '#watch.open.rescanning' },
            },
          },
        },
        rescanning: {
          entry: 'forgetHints',
          invoke: {
            src: 'rescan',
            onDone: [
              { guard: ({ event }) => event.output.hasChanged, target: 'verifying' },
              { target: 'following', actions: assign({ rescanMs: ({ event }) => event.output.durationMs }) },
            ],
            onError: 'verifying',
          },
        },
      },
    },
    closed: { type: 'final' },
  },
});
