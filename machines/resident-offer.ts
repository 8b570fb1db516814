import { assign, setup } from 'xstate';
import { effect, listener } from './effect.ts';
import { LIMITS } from './policy/limits.ts';

type OfferEvent =
  /** The other resident has gone. */
  | { type: 'VACANT' }
  /** Our own socket or card was removed, as a cleaner of temporary files may do. */
  | { type: 'LOST' }
  | { type: 'STOP' };

/** A supervisor's offer to be the resident of its work tree. */
export const residentOfferMachine = setup({
  types: { context: {} as { pauses: number }, events: {} as OfferEvent },
  actors: {
    /** Whether the socket is now ours. False while another listens on it. */
    claim: effect<boolean>(),
    /** Sends LOST. */
    guard: listener(),
    /** Sends VACANT. */
    awaitVacancy: listener(),
    /** Lets a claim in progress end, then gives up the socket and every caller. Never rejects. */
    release: effect(),
  },
  delays: {
    pause: ({ context }) => LIMITS.firstBackOffMs * 4 ** (context.pauses - 1),
    retry: LIMITS.restartWindowMs,
  },
}).createMachine({
  id: 'residentOffer',
  context: { pauses: 0 },
  initial: 'offered',
  states: {
    offered: {
      on: { STOP: 'withdrawing' },
      initial: 'claiming',
      states: {
        claiming: {
          invoke: {
            src: 'claim',
            onDone: [{ guard: ({ event }) => event.output, target: 'serving' }, { target: 'standingBy' }],
            onError: 'unavailable',
          },
        },
        serving: { invoke: { src: 'guard' }, on: { LOST: 'releasing' } },
        releasing: { invoke: { src: 'release', onDone: 'pausing' } },
        standingBy: { invoke: { src: 'awaitVacancy' }, on: { VACANT: 'pausing' } },
        // Something that accepts and hangs up at once must not make us spin.
        pausing: {
          entry: assign({ pauses: ({ context }) => Math.min(context.pauses + 1, LIMITS.residentPauses) }),
          after: { pause: 'claiming' },
        },
        unavailable: { after: { retry: 'claiming' } },
      },
    },
    withdrawing: { invoke: { src: 'release', onDone: 'withdrawn' } },
    withdrawn: { type: 'final' },
  },
});
