import { assign } from 'xstate';
import { Fault } from '../../machines/contracts/fault.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { requestMachine } from '../../machines/request.ts';
import { provide, rewire } from './faults.js';

const ANSWERS = [null, ...['PASS', 'FAIL', 'UNVERIFIED'].map((verdict) => ({ verdict }))];
const FAULTS = ['WORKER_DIED', 'DEADLINE', 'RESTART_LIMIT', 'CLOSED'].map((code) => new Fault(code, code));

export const model = {
  chart: requestMachine,
  effects: { ask: ANSWERS },
  errors: { ask: [...FAULTS, 'an error'] },
  memory: { asked: 0 },
  remember: ({ started, memory }) => ({ asked: memory.asked + started.length }),
  properties: {
    "an answer is the actor's own": ({ event, now }) =>
      now.status !== 'done' ||
      (event.resolved ? now.output.answer === event.output : 'fault' in now.output && !('answer' in now.output)),
    'it asks again only after a death': ({ before, event, started }) =>
      !before || started.length === 0 || event.error?.code === 'WORKER_DIED',
    'attempts stay within the limit': ({ memory }) => memory.asked <= LIMITS.verifyAttempts,
  },
  faults: {
    'it asks again only after a death': provide({ guards: { mayAskAgain: () => true } }),

    "an answer is the actor's own": rewire(
      'states.abandoned.entry',
      assign({ outcome: { answer: { verdict: 'PASS' } } }),
    ),
    'attempts stay within the limit': provide({ guards: { mayAskAgain: () => true } }),
  },
};
