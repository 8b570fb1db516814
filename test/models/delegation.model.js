import { assign } from 'xstate';
import { delegationMachine } from '../../machines/delegation.ts';
import { provide, rewire } from './faults.js';

const IDS = ['a', 'b', 'c'];
const FREE = { children: 3, parallel: 2, depth: 1, mayWrite: true };

const working = ({ now }) => now.context.seats.filter(({ isTaken }) => isTaken);
const childrenAmong = (seats) => seats.filter(({ kind }) => kind !== 'parent');
const idsOf = (seats) => seats.map(({ id }) => id);

const seatsEveryone = rewire('states.open.states.working.always.0', {
  guard: ({ context }) => context.seats.some(({ isTaken }) => !isTaken),
  actions: assign({ seats: ({ context }) => context.seats.map((seat) => ({ ...seat, isTaken: true })) }),
});

export const model = {
  chart: delegationMachine,
  inputs: [FREE, { ...FREE, children: 2, parallel: 1 }, { ...FREE, depth: 0 }, { ...FREE, mayWrite: false }],
  events: ({ input: bounds, now, memory }) => [
    ...IDS.slice(memory.asked, memory.asked + 1).flatMap((id) => [
      { type: 'DELEGATE', id, kind: 'reader', access: 'read', bounds },
      { type: 'DELEGATE', id, kind: 'writer', access: 'write', bounds },
      { type: 'EDIT', id },
    ]),
    ...now.context.seats.map(({ id }) => ({ type: 'LEAVE', id })),
    { type: 'CLOSE' },
  ],
  memory: { asked: 0, started: 0, running: [], isClosed: false },
  remember(step) {
    const { event, memory } = step;
    const fresh = idsOf(childrenAmong(working(step))).filter((id) => !memory.running.includes(id));
    return {
      asked: memory.asked + Number(event.type === 'DELEGATE' || event.type === 'EDIT'),
      started: memory.started + fresh.length,
      running: [...memory.running.filter((id) => event.type !== 'LEAVE' || event.id !== id), ...fresh],
      isClosed: memory.isClosed || event.type === 'CLOSE',
    };
  },
  properties: {
    'children stay within the budget, and none starts too deep': ({ input, memory }) =>
      memory.started <= (input.depth === 0 ? 0 : input.children),
    'no more work at once than the budget allows': ({ input, memory }) => memory.running.length <= input.parallel,
    'a writer has the work tree to itself, and needs the right to': (step) => {
      const kinds = working(step).flatMap(({ kind }) => (kind === 'reader' ? [] : kind));
      return !kinds.includes('writer') || (kinds.length === 1 && step.input.mayWrite);
    },
    'nobody waits while nobody works': (step) => step.now.context.seats.length === 0 || working(step).length > 0,
    'nothing starts after closing': ({ previous, memory }) =>
      !memory.isClosed || memory.started === previous.memory.started,
    'it is closed exactly when the last child has gone': ({ now, memory }) =>
      (now.status === 'done') === (memory.isClosed && memory.running.length === 0),
  },
  faults: {
    'children stay within the budget, and none starts too deep': rewire(
      'states.open.states.idle.entry',
      assign({ children: 0 }),
    ),
    'no more work at once than the budget allows': seatsEveryone,
    'a writer has the work tree to itself, and needs the right to': seatsEveryone,
    'nobody waits while nobody works': provide({ guards: { oneFits: () => false } }),
    'nothing starts after closing': rewire(
      'states.closing.entry',
      assign({ seats: ({ context }) => context.seats.map((seat) => ({ ...seat, isTaken: true })) }),
    ),
    'it is closed exactly when the last child has gone': rewire('states.open.on.CLOSE', 'closed'),
  },
};
