import { LIMITS } from '../../machines/policy/limits.ts';
import { supervisionMachine } from '../../machines/supervision.ts';
import { provide, rewire } from './faults.js';

export const model = {
  chart: supervisionMachine,
  // A thread's messages may arrive after its end.
  events: () => [{ type: 'DEMAND' }, { type: 'READY' }, { type: 'DIED', cause: 'it crashed' }, { type: 'STOP' }],
  effects: { reap: [undefined] },
  errors: { reap: [] },
  memory: { unreaped: 0, startsInWindow: 0, wasDemanded: false, wasStopped: false },
  remember({ event, started, now, memory }) {
    const starts = Number(started.includes('thread'));
    const isNewWindow = event.elapsed === 'restartWindow';
    return {
      unreaped: (event.resolved === 'reap' ? 0 : memory.unreaped) + starts,
      startsInWindow: (isNewWindow ? Number(now.matches('alive')) : memory.startsInWindow) + starts,
      wasDemanded: memory.wasDemanded || event.type === 'DEMAND',
      wasStopped: memory.wasStopped || event.type === 'STOP',
    };
  },
  properties: {
    'nothing starts before it is needed': ({ memory }) => memory.wasDemanded || memory.unreaped === 0,
    'restarts stay within the limit': ({ memory }) => memory.startsInWindow <= 1 + LIMITS.restarts,
    'it gives up only at the limit': ({ now, memory }) =>
      !now.matches('failed') || memory.startsInWindow > LIMITS.restarts,
    'a restart follows a reap': ({ memory }) => memory.unreaped <= 1,
    'nothing starts after a stop': ({ started, memory }) => !(memory.wasStopped && started.includes('thread')),
    'nothing is left when it has stopped': ({ now, memory }) => now.status !== 'done' || memory.unreaped === 0,
  },
  faults: {
    'nothing starts before it is needed': rewire('initial', 'alive'),
    'it gives up only at the limit': provide({ guards: { withinRestartLimit: () => false } }),
    'nothing starts after a stop': rewire('states.unstarted.on.STOP'),
    'nothing is left when it has stopped': rewire('states.alive.on.DIED.target', '#supervision.unstarted'),

    'restarts stay within the limit': provide({ guards: { withinRestartLimit: () => true } }),
    'a restart follows a reap': rewire('states.alive.on.DIED.target', 'backingOff'),
  },
};
