import { residentOfferMachine } from '../../machines/resident-offer.ts';
import { rewire } from './faults.js';

const isIn = (now, state) => now.matches({ offered: state });

export const model = {
  chart: residentOfferMachine,
  events: () => [{ type: 'VACANT' }, { type: 'LOST' }, { type: 'STOP' }],
  effects: { claim: [true, false], release: [undefined] },
  errors: { release: [] },
  memory: { mayHold: false, holds: false, isStopped: false },
  remember: ({ event, started, memory }) => ({
    holds: event.resolved === 'claim' ? event.output : memory.holds && event.resolved !== 'release',
    mayHold:
      started.includes('claim') ||
      (memory.mayHold && event.resolved !== 'release' && !event.rejected && event.output !== false),
    isStopped: memory.isStopped || event.type === 'STOP',
  }),
  properties: {
    'it serves only on a socket that it has claimed': ({ now, memory }) => !isIn(now, 'serving') || memory.holds,
    'it never claims a second socket': ({ started, memory }) => !started.includes('claim') || !memory.holds,
    'it claims nothing once stopped': ({ started, memory }) => !memory.isStopped || !started.includes('claim'),
    'it ends with nothing held': ({ now, memory }) => now.status !== 'done' || !memory.mayHold,
    'it claims again only after a pause': ({ before, event, started }) =>
      !before || !started.includes('claim') || event.elapsed !== undefined,
    'serving and standing by need no timer': ({ now }) =>
      !(isIn(now, 'serving') || isIn(now, 'standingBy')) || now._nodes.every(({ after }) => after.length === 0),
  },
  faults: {
    'serving and standing by need no timer': rewire('states.offered.states.standingBy.after', { 1000: 'claiming' }),

    'it serves only on a socket that it has claimed': rewire('states.offered.states.claiming.invoke.onDone.0.guard'),
    'it never claims a second socket': rewire('states.offered.states.claiming.invoke.onDone.0'),
    'it claims nothing once stopped': rewire('states.offered.on.STOP'),
    'it ends with nothing held': rewire('states.offered.on.STOP', '#residentOffer.withdrawn'),
    'it claims again only after a pause': rewire('states.offered.on.STOP', '#residentOffer.offered'),
  },
};
