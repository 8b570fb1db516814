import { assign, not, setup } from 'xstate';
import { admit, without, type Caps, type Claim, type Ledger } from './policy/leases.ts';

type GovernorEvent =
  | { type: 'ACQUIRE'; claim: Claim }
  | { type: 'RELEASE'; id: string }
  | { type: 'HOLDER_DIED'; holder: string }
  | { type: 'DRAIN' };

export const governorMachine = setup({
  types: { context: {} as Ledger & { caps: Caps }, input: {} as { caps: Caps }, events: {} as GovernorEvent },
  guards: {
    someoneWaits: ({ context }) => context.waiting.length > 0,
    nothingHeld: ({ context }) => context.held.length === 0,
  },
}).createMachine({
  id: 'governor',
  context: ({ input }) => ({ caps: input.caps, held: [], waiting: [] }),
  initial: 'open',
  on: {
    RELEASE: {
      actions: assign(({ context, event }) =>
        admit(
          without(context, ({ id }) => id === event.id),
          context.caps,
        ),
      ),
    },
    HOLDER_DIED: {
      actions: assign(({ context, event }) =>
        admit(
          without(context, ({ holder }) => holder === event.holder),
          context.caps,
        ),
      ),
    },
  },
  states: {
    open: {
      initial: 'admitting',
      on: {
        ACQUIRE: {
          actions: assign(({ context, event }) =>
            admit({ held: context.held, waiting: [...context.waiting, event.claim] }, context.caps),
          ),
        },
        DRAIN: 'draining',
      },
      states: {
        admitting: { always: { guard: 'someoneWaits', target: 'saturated' } },
        saturated: { always: { guard: not('someoneWaits'), target: 'admitting' } },
      },
    },
    draining: { entry: assign({ waiting: [] }), always: { guard: 'nothingHeld', target: 'drained' } },
    drained: {},
  },
});
