import { setup } from 'xstate';
import type { Report } from './contracts/observer.ts';

export type ProgressMode = 'live' | 'plain' | 'off';

type ObserverEvent = ({ type: 'PROGRESS' } | { type: 'SETTLED' }) & Report;

const FRAME_MS = 100;

const afterOutput = { target: 'idle', actions: ['journal', 'scanOutput'] } as const;

export const observerMachine = setup({
  types: { context: {} as { mode: ProgressMode }, input: {} as { mode: ProgressMode }, events: {} as ObserverEvent },
  guards: {
    isLive: ({ context }) => context.mode === 'live',
    isPlain: ({ context }) => context.mode === 'plain',
  },
  actions: {
    journal: () => {},
    printLine: () => {},
    updateView: () => {},
    drawFrame: () => {},
    clearView: () => {},
    scanOutput: () => {},
  },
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
    plain: { on: { PROGRESS: { actions: ['journal', 'printLine'] }, SETTLED: afterOutput } },
    live: {
      exit: 'clearView',
      on: { PROGRESS: { actions: ['journal', 'updateView'] }, SETTLED: afterOutput },
      initial: 'drawn',
      states: { drawn: { entry: 'drawFrame', after: { [FRAME_MS]: { target: 'drawn', reenter: true } } } },
    },
  },
});
