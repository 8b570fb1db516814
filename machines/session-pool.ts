import { assign, setup } from 'xstate';
import { effect } from './effect.ts';
import { POOL } from './policy/advisor/bounds.ts';

interface Claim {
  id: string;
  session: string;
}

interface PoolContext {
  /** The sessions that may have a conversation open, the least recently used first. */
  seats: string[];
  writers: Claim[];
  waiting: Claim[];
  mostWriters: number;
}

type PoolEvent = { type: 'CLAIM'; claim: Claim } | { type: 'RELEASE'; id: string } | { type: 'LEFT'; session: string };

/** Lets one consultation write at a time, in order of arrival, and keeps the open conversations within their bound. */
export const sessionPoolMachine = setup({
  types: { context: {} as PoolContext, events: {} as PoolEvent },
  actors: {
    /** Closes a session's conversation, and answers with that session. Never rejects. */
    evict: effect<string, { session: string }>(),
  },
  guards: {
    someoneWaits: ({ context }) => context.waiting.length > 0,
    nobodyWrites: ({ context }) => context.writers.length === 0,
    lacksSeat: ({ context: { seats, waiting } }) =>
      waiting[0] !== undefined && seats.length >= POOL.conversations && !seats.includes(waiting[0].session),
  },
  actions: {
    unseat: assign(({ context }, session: string) => ({ seats: context.seats.filter((one) => one !== session) })),
    grant: assign(({ context: { seats, writers, waiting, mostWriters } }) => {
      const granted = waiting.slice(0, 1);
      const sessions = granted.map(({ session }) => session);
      return {
        seats: [...seats.filter((session) => !sessions.includes(session)), ...sessions],
        writers: [...writers, ...granted],
        waiting: waiting.slice(1),
        mostWriters: Math.max(mostWriters, writers.length + granted.length),
      };
    }),
  },
}).createMachine({
  id: 'sessionPool',
  context: { seats: [], writers: [], waiting: [], mostWriters: 0 },
  initial: 'idle',
  on: {
    CLAIM: { actions: assign({ waiting: ({ context, event }) => [...context.waiting, event.claim] }) },
    RELEASE: {
      actions: assign(({ context: { writers, waiting }, event }) => ({
        writers: writers.filter(({ id }) => id !== event.id),
        waiting: waiting.filter(({ id }) => id !== event.id),
      })),
    },
    LEFT: { actions: { type: 'unseat', params: ({ event }) => event.session } },
  },
  states: {
    idle: {
      always: [
        { guard: 'lacksSeat', target: 'evicting' },
        { guard: 'someoneWaits', target: 'writing' },
      ],
    },
    evicting: {
      invoke: {
        src: 'evict',
        input: ({ context }) => ({ session: context.seats[0] ?? '' }),
        onDone: { target: 'idle', actions: { type: 'unseat', params: ({ event }) => event.output } },
      },
    },
    writing: { entry: 'grant', always: { guard: 'nobodyWrites', target: 'idle' } },
  },
});
