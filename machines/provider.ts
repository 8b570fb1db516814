import { assign, setup } from 'xstate';
import { messageOf } from './contracts/fault.ts';
import { ProviderState, type Observation } from './contracts/provider.ts';
import { effect } from './effect.ts';
import { POOL } from './policy/advisor/bounds.ts';

interface ProviderContext {
  /** A message waits, or is on its way. */
  isAsked: boolean;
  latest: Observation;
}

type ProviderEvent =
  /** Only one who insists is heard by a provider that has just failed. */
  | { type: 'ASK'; insists: boolean }
  | { type: 'WITHDRAW' }
  | { type: 'LOOK' }
  /** News from outside the chart: a missed deadline, a sign-in, a failure in an earlier process. */
  | { type: 'OBSERVED'; observation: Observation }
  | { type: 'CLOSE' };

const UNKNOWN: Observation = { state: 'unknown', cause: 'The provider has not been asked.' };

/** One that is not recognised is never taken for ready. */
const recognised = (observation: Observation): Observation =>
  ProviderState.options.includes(observation.state) ? observation : UNKNOWN;

const chart = setup({
  types: { context: {} as ProviderContext, events: {} as ProviderEvent },
  actors: {
    probe: effect<Observation>(),
    /** Sends the waiting message. */
    exchange: effect<Observation>(),
    close: effect(),
  },
  guards: {
    isAsked: ({ context }) => context.isAsked,
    insists: ({ event }) => event.type === 'ASK' && event.insists,
    is: ({ context }, { state }: { state: ProviderState }) => context.latest.state === state,
  },
  delays: { rest: POOL.restMs, readiness: POOL.readyMs },
  actions: {
    noteAsked: assign({ isAsked: true }),
    dismiss: assign({ isAsked: false }),
    forget: assign({ latest: ({ context: { latest } }) => (latest.state === 'unknown' ? latest : UNKNOWN) }),
    note: assign((_, observation: Observation) => ({ latest: recognised(observation) })),
  },
});

const endings = {
  onDone: {
    target: '#provider.live.observed',
    actions: { type: 'note', params: ({ event }: { event: { output: Observation } }): Observation => event.output },
  },
  onError: {
    target: '#provider.live.observed',
    actions: {
      type: 'note',
      params: ({ event }: { event: { error: unknown } }): Observation => ({
        state: 'unavailable',
        cause: messageOf(event.error),
      }),
    },
  },
} as const;

const setback = chart.createStateConfig({
  entry: 'dismiss',
  on: { ASK: { guard: 'insists', target: 'probing', actions: 'noteAsked' }, LOOK: 'probing' },
  after: { rest: 'unknown' },
});

/** What is known of the provider. A message goes out only from `ready`, which only an observation leads to. */
export const providerMachine = chart.createMachine({
  id: 'provider',
  context: { isAsked: false, latest: UNKNOWN },
  initial: 'live',
  states: {
    live: {
      initial: 'unknown',
      on: {
        OBSERVED: { target: '.observed', actions: { type: 'note', params: ({ event }) => event.observation } },
        CLOSE: 'stopping',
      },
      states: {
        unknown: {
          entry: ['dismiss', 'forget'],
          on: { ASK: { target: 'probing', actions: 'noteAsked' }, LOOK: 'probing' },
        },
        probing: {
          invoke: { src: 'probe', ...endings },
          on: { ASK: { actions: 'noteAsked' }, WITHDRAW: { guard: 'isAsked', target: 'unknown' } },
        },
        observed: {
          always: ProviderState.options.map((state) => ({ guard: { type: 'is', params: { state } }, target: state })),
        },
        ready: {
          initial: 'idle',
          states: {
            idle: {
              always: { guard: 'isAsked', target: 'exchanging' },
              on: { ASK: { actions: 'noteAsked' }, LOOK: '#provider.live.probing' },
              after: { readiness: '#provider.live.unknown' },
            },
            exchanging: {
              exit: 'dismiss',
              invoke: { src: 'exchange', ...endings },
              on: { WITHDRAW: '#provider.live.unknown' },
            },
          },
        },
        'needs-auth': setback,
        'logged-out': setback,
        degraded: setback,
        unavailable: setback,
        'ui-changed': setback,
        timeout: setback,
        closed: setback,
      },
    },
    stopping: {
      entry: ['dismiss', { type: 'note', params: { state: 'closed', cause: 'The supervisor is closed.' } }],
      invoke: { src: 'close', onDone: 'stopped', onError: 'stopped' },
    },
    stopped: { type: 'final' },
  },
});
