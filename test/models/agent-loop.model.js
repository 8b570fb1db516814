import { agentLoopMachine } from '../../machines/agent-loop.ts';
import { rewire } from './faults.js';

const endingOf = ({ now }) => now.output?.ending;

export const model = {
  chart: agentLoopMachine,
  inputs: [1, 3].map((attempts) => ({ attempts })),
  effects: {
    brief: [true, false],
    plan: [undefined],
    edit: [true, false],
    verify: ['PASS', 'FAIL', 'UNVERIFIED'].flatMap((verdict) =>
      [true, false].map((isWorthRetrying) => ({ verdict, isWorthRetrying })),
    ),
  },
  memory: { edits: 0, hasFinished: false, verdict: null },
  remember: ({ event, started, memory }) => ({
    edits: memory.edits + Number(started.includes('edit')),
    hasFinished: event.resolved === 'edit' ? event.output : memory.hasFinished,
    verdict: event.resolved === 'verify' ? event.output.verdict : started.includes('edit') ? null : memory.verdict,
  }),
  properties: {
    'proven means a finished turn, and then a PASS': (step) =>
      (endingOf(step) === 'proven') === (step.memory.verdict === 'PASS' && step.memory.hasFinished),
    'attempts stay within the limit': ({ input, memory }) => memory.edits <= input.attempts,
    'a FAIL is retried while attempts are left': (step) =>
      endingOf(step) !== 'failed' ||
      (step.memory.verdict === 'FAIL' &&
        (step.memory.edits === step.input.attempts || !step.event.output.isWorthRetrying)),
    'only a FAIL is retried': ({ before, event, started }) =>
      !before || !started.includes('brief') || event.output.verdict === 'FAIL',
    'every edit is verified': ({ event, started }) => event.resolved !== 'edit' || started.includes('verify'),
  },
  faults: {
    'attempts stay within the limit': rewire('states.verifying.invoke.onDone.3.guard'),
    'a FAIL is retried while attempts are left': rewire('states.verifying.invoke.onDone.0'),
    'only a FAIL is retried': rewire('states.verifying.invoke.onDone.0'),
    'every edit is verified': rewire('states.editing.invoke.onDone'),

    'proven means a finished turn, and then a PASS': rewire('states.verifying.invoke.onDone', 'proven'),
  },
};
