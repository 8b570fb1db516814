import { ProviderState } from '../../machines/contracts/provider.ts';
import { providerMachine } from '../../machines/provider.ts';
import { provide, rewire } from './faults.js';

const OBSERVATIONS = [...ProviderState.options, 'READY', undefined].map((state) => ({ state, cause: '' }));
const isSetback = (state) => ProviderState.options.includes(state) && !['ready', 'unknown'].includes(state);
const isWorking = (now) => now.matches({ live: 'probing' }) || now.matches({ live: { ready: 'exchanging' } });

/** The state that this event reports, if it reports one. */
function reportOf({ event }) {
  if (event.rejected && event.rejected !== 'close') return { state: 'unavailable' };
  return event.resolved === 'close' ? undefined : (event.output ?? event.observation);
}

export const model = {
  chart: providerMachine,
  events: ({ now, memory }) => [
    // The pool has one writer, and it alone asks, withdraws or signs in.
    ...(memory.isWaiting ? [] : [true, false].map((insists) => ({ type: 'ASK', insists }))),
    ...(memory.isWaiting ? [{ type: 'WITHDRAW' }] : []),
    ...(memory.isWaiting || !now.matches('live')
      ? []
      : OBSERVATIONS.map((observation) => ({ type: 'OBSERVED', observation }))),
    { type: 'LOOK' },
    { type: 'CLOSE' },
  ],
  effects: { probe: OBSERVATIONS, exchange: OBSERVATIONS, close: [undefined] },
  memory: { seen: 'unknown', isWaiting: false, sends: 0, isClosed: false },
  remember(step) {
    const { event, now, started, memory } = step;
    const report = reportOf(step);
    const isDoubt = Boolean(event.elapsed) || event.type === 'WITHDRAW';
    return {
      seen: report ? String(report.state) : isDoubt ? 'unknown' : memory.seen,
      isWaiting: now.context.isAsked,
      sends: (event.type === 'ASK' ? 0 : memory.sends) + Number(started.includes('exchange')),
      isClosed: memory.isClosed || event.type === 'CLOSE',
    };
  },
  properties: {
    'nothing is sent unless the provider was observed ready': ({ started, memory }) =>
      !started.includes('exchange') || memory.seen === 'ready',
    'a message is sent once at most': ({ memory }) => memory.sends <= 1,
    'only a call reaches the provider': ({ event, started }) =>
      !started.includes('probe') || ['ASK', 'LOOK'].includes(event.type),
    'a provider that has just failed is left alone, unless the caller insists': ({ event, before, started }) =>
      event.type !== 'ASK' || event.insists || !isSetback(before.value.live) || started.length === 0,
    'each failure has its own state': (step) =>
      !isSetback(reportOf(step)?.state) || step.now.matches({ live: reportOf(step).state }),
    'nobody waits on a provider that is doing nothing': ({ now }) => !now.context.isAsked || isWorking(now),
    'nothing starts after closing': ({ started, memory }) =>
      !memory.isClosed || started.every((name) => name === 'close'),
  },
  faults: {
    'a message is sent once at most': provide({ guards: { isAsked: () => true } }),
    'only a call reaches the provider': rewire('states.live.initial', 'probing'),
    'a provider that has just failed is left alone, unless the caller insists': provide({
      guards: { insists: () => true },
    }),
    'each failure has its own state': provide({ guards: { is: () => true } }),
    'nobody waits on a provider that is doing nothing': provide({ guards: { isAsked: () => false } }),
    'nothing starts after closing': rewire('states.live.on.CLOSE'),

    'nothing is sent unless the provider was observed ready': rewire(
      'states.live.states.probing.invoke.onError',
      'ready',
    ),
  },
};
