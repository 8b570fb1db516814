import { assign, enqueueActions, setup } from 'xstate';
import type { Access } from './contracts/delegation.ts';
import { nextSeated, refusalOf, type Bounds, type Refusal, type Seat } from './policy/delegation/seats.ts';

export interface DelegationContext {
  /** In order of arrival. */
  seats: Seat[];
  /** Those that have run, run now or wait. */
  children: number;
  parallel: number;
}

type DelegationEvent =
  | { type: 'DELEGATE'; id: string; kind: 'reader' | 'writer'; access: Access; bounds: Bounds }
  | { type: 'EDIT'; id: string }
  /** Its work has ended, or it has stopped waiting. */
  | { type: 'LEAVE'; id: string }
  | { type: 'CLOSE' };

/** Who of one run may work now: its children within the budget's bounds, and one writer at a time. */
export const delegationMachine = setup({
  types: { context: {} as DelegationContext, events: {} as DelegationEvent },
  actions: {
    refuse: (_event, _refused: { id: string; refusal: Refusal }) => {},
    vacate: assign(({ context: { seats, children } }, id: string) => {
      const neverRan = seats.some((seat) => seat.id === id && seat.kind !== 'parent' && !seat.isTaken);
      return { seats: seats.filter((seat) => seat.id !== id), children: children - Number(neverRan) };
    }),
  },
  guards: {
    oneFits: ({ context }) => nextSeated(context.seats, context.parallel) !== undefined,
    isEmpty: ({ context }) => context.seats.length === 0,
  },
}).createMachine({
  id: 'delegation',
  context: { seats: [], children: 0, parallel: 1 },
  initial: 'open',
  on: { LEAVE: { actions: { type: 'vacate', params: ({ event }) => event.id } } },
  states: {
    open: {
      initial: 'idle',
      on: {
        DELEGATE: {
          actions: enqueueActions(({ context: { seats, children }, event: { id, kind, access, bounds }, enqueue }) => {
            const refusal = refusalOf(bounds, children, access);
            if (refusal) return enqueue({ type: 'refuse', params: { id, refusal } });
            const { parallel } = bounds;
            enqueue.assign({ seats: [...seats, { id, kind, isTaken: false }], children: children + 1, parallel });
          }),
        },
        EDIT: {
          actions: assign({
            seats: ({ context, event: { id } }) => [...context.seats, { id, kind: 'parent', isTaken: false }],
          }),
        },
        CLOSE: 'closing',
      },
      states: {
        idle: { always: { guard: 'oneFits', target: 'working' } },
        working: {
          always: [
            {
              guard: 'oneFits',
              actions: assign({
                seats: ({ context: { seats, parallel } }) => {
                  const next = nextSeated(seats, parallel);
                  return seats.map((seat) => (seat === next ? { ...seat, isTaken: true } : seat));
                },
              }),
            },
            { guard: 'isEmpty', target: 'idle' },
          ],
        },
      },
    },
    // It waits for the children that work, since their processes must be gone. A host may never end its own edit.
    closing: {
      entry: assign({
        seats: ({ context }) => context.seats.filter(({ kind, isTaken }) => isTaken && kind !== 'parent'),
      }),
      always: { guard: 'isEmpty', target: 'closed' },
    },
    closed: { type: 'final' },
  },
});
