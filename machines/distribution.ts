import { assign, setup } from 'xstate';
import { effect, listener } from './effect.ts';
import { TEAM } from './policy/team/limits.ts';

/** Why work that was meant for the team is left to this machine. */
export type Fallback = 'FAULT' | 'NO_WORKERS' | 'WORKERS_LEFT' | 'SILENCE';

export interface DistributionOutput {
  fallback: Fallback | undefined;
}

type DistributionEvent =
  /** A worker is at one of the jobs. */
  | { type: 'PULSE' }
  /** Every job has ended, and its answer is stored. */
  | { type: 'ANSWERED' }
  | { type: 'LOST' }
  | { type: 'CANCEL' };

const fallBack = <const Target extends string>(target: Target, params: Fallback) =>
  ({ target, actions: { type: 'fallBack', params } }) as const;

/**
 * What a team does for one gate, before anything of it runs here. It only gathers receipts: it cannot pass or fail
 * anything, and every way out leaves the rest to this machine.
 */
export const distributionMachine = setup({
  types: {
    context: {} as DistributionOutput & { wantsWorkers: boolean },
    input: {} as { wantsWorkers: boolean },
    events: {} as DistributionEvent,
    output: {} as DistributionOutput,
  },
  actors: {
    /** Stores the receipts that the team has published. */
    fetch: effect(),
    /** Holds them against this machine's files, which takes as long as it takes. */
    validate: effect(),
    /** How many test files are still unproven, and could be proven elsewhere. */
    choose: effect<number>(),
    countWorkers: effect<number>(),
    /** Puts the work tree and the jobs on the server. */
    send: effect(),
    /** Stores answers as they come. */
    collect: listener(),
    /** Keeps the order on the server, and counts the workers again. */
    renew: effect<number>(),
    /** Removes the order and the jobs that wait. Jobs that are running stop when they miss the order. */
    withdraw: effect(),
  },
  guards: { wantsWorkers: ({ context }) => context.wantsWorkers },
  delays: {
    transfer: TEAM.transferMs,
    upload: TEAM.uploadMs,
    answer: TEAM.answerMs,
    pulse: TEAM.pulseMs,
    silence: TEAM.silenceMs,
  },
  actions: { fallBack: assign((_, fallback: Fallback) => ({ fallback })) },
}).createMachine({
  id: 'distribution',
  context: ({ input }) => ({ ...input, fallback: undefined }),
  output: ({ context: { fallback } }) => ({ fallback }),
  initial: 'fetching',
  states: {
    fetching: {
      on: { CANCEL: 'done' },
      after: { transfer: fallBack('done', 'FAULT') },
      invoke: { src: 'fetch', onDone: 'validating', onError: fallBack('done', 'FAULT') },
    },
    validating: {
      on: { CANCEL: 'done' },
      invoke: {
        src: 'validate',
        onDone: [{ guard: 'wantsWorkers', target: 'choosing' }, { target: 'done' }],
        onError: fallBack('done', 'FAULT'),
      },
    },
    choosing: {
      on: { CANCEL: 'done' },
      invoke: {
        src: 'choose',
        onDone: [{ guard: ({ event }) => event.output > 0, target: 'recruiting' }, { target: 'done' }],
        onError: fallBack('done', 'FAULT'),
      },
    },
    recruiting: {
      on: { CANCEL: 'done' },
      after: { transfer: fallBack('done', 'FAULT') },
      invoke: {
        src: 'countWorkers',
        onDone: [{ guard: ({ event }) => event.output > 0, target: 'sending' }, fallBack('done', 'NO_WORKERS')],
        onError: fallBack('done', 'FAULT'),
      },
    },
    sending: {
      on: { CANCEL: 'withdrawing' },
      after: { upload: fallBack('withdrawing', 'FAULT') },
      invoke: { src: 'send', onDone: 'waiting', onError: fallBack('withdrawing', 'FAULT') },
    },
    waiting: {
      invoke: { src: 'collect' },
      on: { ANSWERED: 'withdrawing', CANCEL: 'withdrawing', LOST: fallBack('withdrawing', 'FAULT') },
      type: 'parallel',
      states: {
        jobs: {
          initial: 'listening',
          states: {
            listening: {
              on: { PULSE: { target: 'listening', reenter: true } },
              after: { silence: fallBack('#distribution.withdrawing', 'SILENCE') },
            },
          },
        },
        order: {
          initial: 'resting',
          states: {
            resting: { after: { pulse: 'renewing' } },
            renewing: {
              invoke: {
                src: 'renew',
                onDone: [
                  { guard: ({ event }) => event.output > 0, target: 'resting' },
                  fallBack('#distribution.withdrawing', 'WORKERS_LEFT'),
                ],
                onError: fallBack('#distribution.withdrawing', 'FAULT'),
              },
            },
          },
        },
      },
    },
    withdrawing: { after: { answer: 'done' }, invoke: { src: 'withdraw', onDone: 'done', onError: 'done' } },
    done: { type: 'final' },
  },
});
