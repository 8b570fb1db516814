import { residentChoiceMachine } from '../../machines/resident-choice.ts';
import { rewire } from './faults.js';

const isOver = (now) => now.status === 'done';

export const model = {
  chart: residentChoiceMachine,
  inputs: [{ timeoutMs: 1000 }],
  events: () => [{ type: 'PULSE' }, { type: 'LOST' }, { type: 'CANCEL' }],
  effects: { greet: ['FIT', 'UNFIT', 'MISMATCH'], ask: [{ verdict: 'PASS' }, { verdict: 'FAIL' }] },
  memory: { asked: 0 },
  remember: ({ started, memory }) => ({ asked: memory.asked + Number(started.includes('ask')) }),
  properties: {
    'the request leaves only after a handshake that fits': ({ event, started }) =>
      !started.includes('ask') || (event.resolved === 'greet' && event.output === 'FIT'),
    'it is sent once': ({ memory }) => memory.asked <= 1,
    "an answer is the resident's own": ({ event, now }) =>
      !isOver(now) || (event.resolved === 'ask' ? now.output.answer === event.output : !('answer' in now.output)),
    'a loss, an error or a cancellation ends it': ({ event, now }) =>
      !(['LOST', 'CANCEL'].includes(event.type) || event.rejected) || isOver(now),
    'silence always has a limit': ({ now }) =>
      isOver(now) || now._nodes.some(({ after }) => after.some(({ delay }) => ['greeting', 'silence'].includes(delay))),
    'pulses cannot put off the time limit': ({ event, actions }) =>
      event.type !== 'PULSE' || !actions.some(({ params }) => /timeout|grace/.test(params?.id ?? params?.sendId ?? '')),
  },
  faults: {
    'the request leaves only after a handshake that fits': rewire(
      'states.connected.states.greeting.invoke.onDone.0.guard',
    ),
    'it is sent once': rewire('states.connected.on.CANCEL.target', '#residentChoice.connected'),
    "an answer is the resident's own": rewire('states.connected.states.asking.invoke.onDone.actions'),
    'a loss, an error or a cancellation ends it': rewire('states.connected.on.CANCEL'),
    'silence always has a limit': rewire('states.connected.states.greeting.after.greeting'),
    'pulses cannot put off the time limit': rewire(
      'states.connected.states.asking.states.inTime.states.listening.on.PULSE.target',
      '#residentChoice.connected',
    ),
  },
};
