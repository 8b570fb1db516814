import { assign } from 'xstate';
import { sessionPoolMachine } from '../../machines/session-pool.ts';
import { provide, rewire } from './faults.js';

const CLAIMS = ['a', 'b', 'c', 'd'].map((session) => ({ id: session, session })).concat({ id: 'again', session: 'a' });
const MOST_CLAIMS = 2;

const claimsIn = ({ context }) => [...context.writers, ...context.waiting];
const evicted = ({ children }) => Object.values(children).find(Boolean)?.getSnapshot().input.session;

export const model = {
  chart: sessionPoolMachine,
  events({ now }) {
    const known = claimsIn(now);
    const fresh = known.length < MOST_CLAIMS ? CLAIMS.filter(({ id }) => !known.some((claim) => claim.id === id)) : [];
    const eviction = Object.keys(now.children).find((id) => now.children[id]);
    return [
      ...fresh.map((claim) => ({ type: 'CLAIM', claim })),
      ...known.map(({ id }) => ({ type: 'RELEASE', id })),
      ...(known.some(({ session }) => session === 'b') ? [] : [{ type: 'LEFT', session: 'b' }]),
      // Its result depends on its input, so it is listed here.
      ...(eviction ? [{ type: `xstate.done.actor.${eviction}`, resolved: 'evict', output: evicted(now) }] : []),
    ];
  },
  memory: { open: [], queue: [], hasWritten: false },
  remember({ event, now, memory }) {
    const closed = event.resolved === 'evict' ? event.output : event.session;
    const writing = now.context.writers.map(({ session }) => session);
    return {
      open: [...new Set([...memory.open.filter((session) => session !== closed), ...writing])].sort((a, b) =>
        a.localeCompare(b),
      ),
      queue: [...memory.queue.filter((id) => id !== event.id), ...(event.claim ? [event.claim.id] : [])],
      hasWritten: memory.hasWritten || writing.length > 0,
    };
  },
  isSettled: ({ now }) => claimsIn(now).length === 0,
  properties: {
    'there is one writer at most': ({ now }) => now.context.writers.length <= 1,
    'three conversations are open at most': ({ memory }) => memory.open.length <= 3,
    'the writer is whoever came first': ({ now, memory }) =>
      now.context.writers.every(({ id }) => id === memory.queue[0]),
    'nobody waits while nobody writes': ({ now, memory }) =>
      memory.queue.length === 0 || now.context.writers.length === 1 || now.matches('evicting'),
    'no conversation is closed under a writer': ({ now }) =>
      !now.matches('evicting') || now.context.writers.length === 0,
    'the high-water mark counts only what was granted': ({ now, memory }) =>
      now.context.mostWriters === Number(memory.hasWritten),
  },
  faults: {
    'nobody waits while nobody writes': provide({ guards: { someoneWaits: () => false } }),

    'there is one writer at most': rewire('states.writing.always', [
      { guard: 'someoneWaits', actions: 'grant' },
      { guard: 'nobodyWrites', target: 'idle' },
    ]),
    'three conversations are open at most': provide({ guards: { lacksSeat: () => false } }),
    'the writer is whoever came first': rewire(
      'on.CLAIM.actions',
      assign({ waiting: ({ context, event }) => [event.claim, ...context.waiting] }),
    ),
    'no conversation is closed under a writer': rewire('states.writing.always', [
      { guard: 'lacksSeat', target: 'evicting' },
      { guard: 'nobodyWrites', target: 'idle' },
    ]),
    'the high-water mark counts only what was granted': rewire('context.mostWriters', 1),
  },
};
