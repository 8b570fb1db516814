import { assign, setup } from 'xstate';
import { effect, listener } from './effect.ts';
import { LIMITS } from './policy/limits.ts';

type SupervisionEvent = { type: 'DEMAND' } | { type: 'READY' } | { type: 'DIED'; cause: string } | { type: 'STOP' };

/** The life of one supervised actor. */
export const supervisionMachine = setup({
  types: { context: {} as { deaths: number; cause: string }, events: {} as SupervisionEvent },
  actors: {
    /** Starts the actor; sends READY after the handshake and DIED when it ends. */
    thread: listener(),
    /** Ends the thread and all that it owned. Never rejects. */
    reap: effect(),
  },
  guards: { withinRestartLimit: ({ context }) => context.deaths <= LIMITS.restarts },
  delays: {
    startTimeout: LIMITS.workerStartTimeoutMs,
    restartWindow: LIMITS.restartWindowMs,
    backOff: ({ context }) => LIMITS.firstBackOffMs * 4 ** (context.deaths - 1),
  },
  actions: {
    countDeath: assign(({ context, event }) => ({
      deaths: context.deaths + 1,
      cause: event.type === 'DIED' ? event.cause : 'it did not start in time',
    })),
    forgive: assign({ deaths: 0, cause: '' }),
  },
}).createMachine({
  id: 'supervision',
  context: { deaths: 0, cause: '' },
  initial: 'unstarted',
  states: {
    unstarted: { on: { DEMAND: 'alive', STOP: 'stopped' } },
    alive: {
      invoke: { src: 'thread' },
      initial: 'starting',
      on: { DIED: { target: 'reaping', actions: 'countDeath' }, STOP: 'stopping' },
      states: {
        starting: {
          on: { READY: 'running' },
          after: { startTimeout: { target: '#supervision.reaping', actions: 'countDeath' } },
        },
        running: { after: { restartWindow: { actions: 'forgive' } } },
      },
    },
    reaping: {
      invoke: { src: 'reap', onDone: [{ guard: 'withinRestartLimit', target: 'backingOff' }, { target: 'failed' }] },
      on: { STOP: 'stopping' },
    },
    backingOff: { after: { backOff: 'alive' }, on: { STOP: 'stopped' } },
    failed: { after: { restartWindow: { target: 'unstarted', actions: 'forgive' } }, on: { STOP: 'stopped' } },
    stopping: { invoke: { src: 'reap', onDone: 'stopped' } },
    stopped: { type: 'final' },
  },
});
