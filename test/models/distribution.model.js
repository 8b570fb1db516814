import { distributionMachine } from '../../machines/distribution.ts';
import { provide, rewire } from './faults.js';

const NOTHING = [undefined];
const COUNTS = [0, 1];

const isDone = ({ now }) => now.status === 'done';
const hasTimer = ({ _nodes: active }) => active.some(({ after }) => after.length > 0);

export const model = {
  chart: distributionMachine,
  inputs: [true, false].map((wantsWorkers) => ({ wantsWorkers })),
  events: ({ now }) =>
    ['CANCEL', ...(now.matches('waiting') ? ['PULSE', 'ANSWERED', 'LOST'] : [])].map((type) => ({ type })),
  effects: {
    fetch: NOTHING,
    validate: NOTHING,
    choose: COUNTS,
    countWorkers: COUNTS,
    send: NOTHING,
    renew: COUNTS,
    withdraw: NOTHING,
  },
  memory: { hasWorkers: false, sends: 0, hasWithdrawn: false, isCancelled: false, isServed: false },
  remember: ({ input, event: { type, resolved, output }, started, memory }) => ({
    hasWorkers: resolved === 'countWorkers' || resolved === 'renew' ? output > 0 : memory.hasWorkers,
    sends: memory.sends + Number(started.includes('send')),
    hasWithdrawn: memory.hasWithdrawn || started.includes('withdraw'),
    isCancelled: memory.isCancelled || type === 'CANCEL',
    isServed:
      memory.isServed ||
      type === 'ANSWERED' ||
      (resolved === 'validate' && !input.wantsWorkers) ||
      (resolved === 'choose' && output === 0),
  }),
  properties: {
    'files leave only on request': ({ input, memory }) => memory.sends === 0 || input.wantsWorkers,
    'it sends and waits only while there are workers': ({ now, memory }) =>
      !(now.matches('sending') || now.matches('waiting')) || memory.hasWorkers,
    'jobs are sent once: retries are the queue’s': ({ memory }) => memory.sends <= 1,
    'whatever was sent is withdrawn': (step) => !isDone(step) || step.memory.sends === 0 || step.memory.hasWithdrawn,
    'after a cancellation it only withdraws': (step) =>
      !step.memory.isCancelled || isDone(step) || step.now.matches('withdrawing'),
    'it never waits for the server without a time limit': (step) =>
      isDone(step) || step.now.matches('validating') || step.now.matches('choosing') || hasTimer(step.now),
    'a fallback always has its cause, and nothing else has one': (step) =>
      !isDone(step) || step.memory.isCancelled || (step.now.output.fallback === undefined) === step.memory.isServed,
  },
  faults: {
    'files leave only on request': provide({ guards: { wantsWorkers: () => true } }),
    'it sends and waits only while there are workers': rewire('states.recruiting.invoke.onDone.1.target', 'sending'),
    'jobs are sent once: retries are the queue’s': rewire('states.waiting.on.LOST.target', 'sending'),
    'whatever was sent is withdrawn': rewire('states.waiting.on.CANCEL', 'done'),
    'after a cancellation it only withdraws': rewire('states.sending.on.CANCEL'),
    'it never waits for the server without a time limit': rewire('states.withdrawing.after'),
    'a fallback always has its cause, and nothing else has one': provide({ actions: { fallBack: () => {} } }),
  },
};
