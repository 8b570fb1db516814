import { setup, stateIn } from 'xstate';
import { effect } from './effect.ts';

/** `LIGHT` needs the list of files alone; `FULL` needs the index to match it. */
type EngineEvent = { type: 'LIGHT' } | { type: 'FULL' };

const again = { guard: 'isOvertaken', target: 'indexing', reenter: true } as const;

/** The index is touched only for a request that needs it, and by one update at a time. */
export const contextEngineMachine = setup({
  types: { events: {} as EngineEvent },
  actors: {
    /** Lists the files, updates the index, and answers those who had asked before it began. */
    updateIndex: effect(),
  },
  guards: { isOvertaken: stateIn({ indexing: 'overtaken' }) },
}).createMachine({
  id: 'contextEngine',
  initial: 'cold',
  states: {
    cold: { on: { LIGHT: 'light', FULL: 'indexing' } },
    light: { on: { FULL: 'indexing' } },
    indexing: {
      initial: 'current',
      invoke: { src: 'updateIndex', onDone: [again, { target: 'full' }], onError: [again, { target: 'light' }] },
      states: {
        current: { on: { FULL: 'overtaken' } },
        // The update may have listed the files before an edit that this request must see.
        overtaken: {},
      },
    },
    full: { on: { FULL: 'indexing' } },
  },
});
