import { setup } from 'xstate';
import type { Report } from './contracts/observer.ts';

export type ProgressMode = 'live' | 'plain' | 'off';

type ObserverEvent = ({ type: 'PROGRESS' } | { type: 'SETTLED' }) & Report;

const FRAME_MS = 100;

export const observerMachine = setup({
  types: { context: {} as { mode: ProgressMode }, input: {} as { mode: ProgressMode }, events: {} as ObserverEvent },
  guards: {
    isLive: ({ context }) => context.mode === 'live',
    isPlain: ({ context }) => context.mode === 'plain',
  },
  actions: { journal: () => {}, printLine: () => {}, updateView: () => {}, drawFrame: () => {}, clearView: () => {} },
}).createMachine({
  id: 'observer',
  context: ({ input }) => input,
  initial: 'idle',
  on: { SETTLED: { target: '.idle', actions: 'journal' } },
  states: {
    idle: {
      on: {
        PROGRESS: [
          { guard: 'isLive', target: 'live', actions: ['journal', 'updateView'] },
          { guard: 'isPlain', target: 'plain', actions: ['journal', 'printLine'] },
          { actions: 'journal' },
        ],
      },
    },
    plain: { on: { PROGRESS: { actions: ['journal', 'printLine'] } } },
    live: {
      exit: 'clearView',
      on: { PROGRESS: { actions: ['journal', 'updateView'] } },
      initial: 'drawn',
      states: { drawn: { entry: 'drawFrame', after: { [FRAME_MS]: { target: 'drawn', reenter: true } } } },
    },
  },
});
