import { childAgentMachine } from '../../machines/child-agent.ts';
import { provide, rewire } from './faults.js';

const isOver = ({ event }, effect) => event.resolved === effect || event.rejected === effect;

export const model = {
  chart: childAgentMachine,
  inputs: [{ timeoutMs: 1000 }],
  effects: {
    lease: [undefined],
    brief: [undefined],
    spawn: [undefined],
    exit: [true, false],
    kill: [undefined],
    collect: [undefined],
    release: [undefined],
  },
  memory: { isLeased: false, isReleased: false, mayRun: false, hasSucceeded: false, hasHandOff: false },
  remember: (step) => ({
    isLeased: step.memory.isLeased || step.event.resolved === 'lease',
    isReleased: step.memory.isReleased || step.started.includes('release'),
    // A spawn that rejects may have started the process all the same.
    mayRun: (step.memory.mayRun || step.started.includes('spawn')) && !isOver(step, 'kill'),
    hasSucceeded: step.memory.hasSucceeded || (step.event.resolved === 'exit' && step.event.output),
    hasHandOff: step.memory.hasHandOff || step.event.resolved === 'collect',
  }),
  properties: {
    'a process runs only under its leases': ({ memory }) => !memory.mayRun || (memory.isLeased && !memory.isReleased),
    'every ending releases the leases': ({ now, memory }) => now.status !== 'done' || memory.isReleased,
    'changes are measured when nothing can write': ({ started, memory }) =>
      !started.includes('collect') || (!memory.mayRun && !memory.isReleased),
    'finished means an exit with success': ({ now, memory }) =>
      now.output?.ending !== 'finished' || memory.hasSucceeded,
    'it ends with a hand-off or an error': ({ now, memory }) =>
      now.status !== 'done' || memory.hasHandOff === (now.output.error === undefined),
  },
  faults: {
    'a process runs only under its leases': rewire('states.working.invoke.onError.target', 'releasing'),
    'every ending releases the leases': rewire('states.briefing.invoke.onError.target', 'ended'),
    'changes are measured when nothing can write': rewire('states.working.invoke.onDone.target', 'collecting'),
    'finished means an exit with success': rewire('states.working.after.timeLimit.actions.params', 'finished'),
    'it ends with a hand-off or an error': provide({ guards: { isAbandoned: () => true } }),
  },
};
