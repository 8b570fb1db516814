import { LIMITS } from '../../machines/policy/limits.ts';
import { warmServiceMachine } from '../../machines/warm-service.ts';
import { provide, rewire } from './faults.js';

export const model = {
  chart: warmServiceMachine,
  events: () => ['ASK', 'READY', 'DIED', 'EVICT'].map((type) => ({ type })),
  effects: { checkHealth: [undefined], answer: [undefined], reap: [undefined] },
  errors: { reap: [] },
  memory: { servers: 0, startsInVain: 0, isFit: false, isOwed: false, isUnheard: false, wasEvicted: false },
  remember({ event, started, actions, memory }) {
    const starts = Number(started.includes('server'));
    const refuses = actions.some(({ type }) => type === 'refuse');
    const isAnswer = event.resolved === 'answer';
    const isUnheard = (memory.isUnheard || event.type === 'ASK') && !refuses;
    return {
      servers: (event.resolved === 'reap' ? 0 : memory.servers) + starts,
      startsInVain: (isAnswer || event.elapsed === 'restartWindow' ? 0 : memory.startsInVain) + starts,
      isFit: starts > 0 || event.resolved === 'checkHealth' || (memory.isFit && !isAnswer),
      isOwed: isUnheard || (memory.isOwed && !isAnswer && !refuses),
      isUnheard: isUnheard && !started.includes('answer'),
      wasEvicted: memory.wasEvicted || event.type === 'EVICT',
    };
  },
  isSettled: ({ memory }) => memory.servers === 0 && !memory.isOwed,
  properties: {
    'only a question starts a server': ({ started, memory }) => !started.includes('server') || memory.isOwed,
    'there is one server at a time': ({ memory }) => memory.servers <= 1,
    'a used server is checked before it is asked again': ({ started, memory }) =>
      !started.includes('answer') || memory.isFit,
    'replacements stay within the limit': ({ memory }) => memory.startsInVain <= 1 + LIMITS.serviceRestarts,
    'a question is answered or refused': ({ now, memory }) =>
      !memory.isOwed || !['cold', 'resting', 'evicted', { alive: 'idle' }].some((state) => now.matches(state)),
    'a server is always under a time limit': ({ now, memory }) =>
      memory.servers === 0 ||
      now._nodes.some(({ after, invoke }) => after.length > 0 || invoke.some(({ src }) => src === 'reap')),
    'nothing starts after eviction': ({ started, memory }) => !(memory.wasEvicted && started.includes('server')),
    'nothing is left after eviction': ({ now, memory }) => now.status !== 'done' || memory.servers === 0,
  },
  faults: {
    'there is one server at a time': rewire('on.ASK.target', '#warmService.cold'),
    'a question is answered or refused': provide({ guards: { isAsked: () => false } }),
    'a server is always under a time limit': rewire('states.alive.states.starting.after.startTimeout'),
    'nothing starts after eviction': rewire('states.cold.on.EVICT'),
    'nothing is left after eviction': rewire('states.alive.on.DIED.target', '#warmService.cold'),

    'replacements stay within the limit': provide({ guards: { keepsFailing: () => false } }),
    'only a question starts a server': rewire('initial', 'alive'),
    'a used server is checked before it is asked again': rewire('states.alive.states.idle.always.target', 'answering'),
  },
};
