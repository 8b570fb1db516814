import { fromCallback, fromPromise, toPromise, waitFor } from 'xstate';
import { createChart } from '../../actors/shared/chart.ts';
import { residentOfferMachine } from '../../machines/resident-offer.ts';
import { idleClock } from '../kernel/idle-clock.ts';
import type { Residence } from './handlers.ts';
import { placeOf } from './place.ts';
import { Reception } from './reception.ts';
import { Seat } from './seat.ts';

export interface Offer {
  /** Settles once it serves, stands by, or has found that it can do neither. */
  placed: Promise<unknown>;
  /** How long nobody has needed it. For ever, unless it serves. */
  idleMs(): number;
  /** Callers in mid-request then do the work themselves. */
  withdraw(): Promise<void>;
}

export function offer(residence: Residence): Offer {
  const reception = new Reception(residence);
  const seat = new Seat(placeOf(residence.host.settings), reception);
  let claim: Promise<unknown> | undefined;
  const machine = residentOfferMachine.provide({
    actors: {
      claim: fromPromise(({ signal }) => (claim = seat.claim(signal))),
      guard: fromCallback(({ sendBack }) => seat.guard(() => sendBack({ type: 'LOST' }))),
      awaitVacancy: fromCallback(({ sendBack }) => seat.awaitVacancy(() => sendBack({ type: 'VACANT' }))),
      release: fromPromise(() => Promise.allSettled([claim]).then(seat.release)),
    },
  });
  const chart = createChart(residence.host.settings.trace, machine, { clock: idleClock }).start();
  return {
    placed: waitFor(chart, (state) => !state.matches({ offered: 'claiming' })),
    idleMs: () => (chart.getSnapshot().matches({ offered: 'serving' }) ? reception.idleMs : Infinity),
    async withdraw() {
      chart.send({ type: 'STOP' });
      await toPromise(chart);
    },
  };
}
