import { LIMITS } from '../../machines/policy/limits.ts';
import { stopGateMachine } from '../../machines/stop-gate.ts';
import { provide, rewire } from './faults.js';

const did = ({ actions }, name) => actions.some(({ type }) => type === name);
/** The outcome that this step has brought a stop to. */
const answerOf = ({ before, now }) =>
  before && !before.matches('resting') && now.matches('resting') ? now.context.outcome : undefined;

export const model = {
  chart: stopGateMachine,
  inputs: [{ task: 'none', isCarried: false, blocks: 0 }],
  events: ({ now }) => (now.matches('resting') ? [{ type: 'PROMPT' }, { type: 'STOP', waitMs: 1 }] : []),
  effects: {
    survey: [true, false],
    pin: [undefined],
    look: [true, false],
    prove: ['proven', 'no-worse', 'regressed', 'unverified'],
    save: [undefined],
  },
  // `found`: what the present stop has learned. `isOwed`: work has been seen that no verdict has cleared.
  memory: { found: null, blocks: 0, isMidTask: false, isOwed: false, hasMovedOn: false, isStopping: false },
  remember(step) {
    const { event, memory } = step;
    const answer = answerOf(step);
    const isGating = ['look', 'prove'].includes(event.resolved ?? event.rejected);
    const found = event.elapsed ? 'late' : isGating ? (event.output ?? 'error') : memory.found;
    const isCleared = ['proven', 'no-worse'].includes(event.output) || event.resolved === 'pin';
    return {
      found: event.type === 'STOP' ? null : found,
      isStopping: event.type === 'STOP' || (memory.isStopping && event.type !== 'PROMPT'),
      blocks: event.type === 'PROMPT' && !memory.isMidTask ? 0 : memory.blocks + Number(answer === 'blocked'),
      isMidTask: answer ? answer === 'blocked' : memory.isMidTask,
      isOwed:
        !isCleared &&
        (memory.isOwed ||
          (answer === 'unverified' && ['regressed', 'unverified'].includes(found) && step.now.context.task === 'told')),
      hasMovedOn: event.resolved === 'survey' && event.output,
    };
  },
  isSettled: ({ now }) => now.matches('resting'),
  properties: {
    'it blocks at most three times for one task': ({ memory }) => memory.blocks <= LIMITS.stopBlocks,
    'only a regression blocks': (step) => answerOf(step) !== 'blocked' || step.memory.found === 'regressed',
    'a block is stored before it is given': (step) => answerOf(step) !== 'blocked' || step.event.resolved === 'save',
    'it is silent exactly when nothing has changed': (step) =>
      !answerOf(step) || (answerOf(step) === 'unchanged') === (step.memory.found === false),
    'nothing runs unless something has changed': ({ started, event }) =>
      !started.includes('prove') || event.output === true,
    'only a PASS is called proven': (step) => answerOf(step) !== 'proven' || step.memory.found === 'proven',
    'its own errors are unverified': (step) =>
      !answerOf(step) || step.memory.found !== 'error' || answerOf(step) === 'unverified',
    'it waits under a timer, and the proof then goes on': (step) =>
      step.event.elapsed
        ? did(step, 'handOver') && step.now.context.outcome === 'unfinished'
        : !step.started.includes('prove') || step.now._nodes.some(({ after }) => after.length > 0),
    'a prompt in mid-task takes no new baseline': ({ started, memory }) =>
      !started.includes('pin') || !memory.isMidTask,
    'unverified work enters a baseline only once a person has moved HEAD': ({ started, memory }) =>
      !started.includes('pin') || !memory.isOwed || memory.hasMovedOn,
    'every stop gets an answer': ({ now, memory }) =>
      !memory.isStopping || !now.matches('resting') || now.context.outcome !== undefined,
  },
  faults: {
    'only a regression blocks': rewire('states.gating.states.proving.invoke.onDone.0.guard'),
    'it is silent exactly when nothing has changed': rewire('states.gating.states.looking.invoke.onDone.0'),
    'nothing runs unless something has changed': rewire('states.gating.states.looking.invoke.onDone.0.guard'),
    'only a PASS is called proven': rewire('states.yielding.entry', { type: 'end', params: 'proven' }),
    'its own errors are unverified': rewire('states.broken.entry', { type: 'end', params: 'no-worse' }),
    'it waits under a timer, and the proof then goes on': rewire('states.gating.after.wait.actions'),
    'a prompt in mid-task takes no new baseline': rewire('states.prompted.always.0'),
    'unverified work enters a baseline only once a person has moved HEAD': rewire(
      'states.surveying.invoke.onDone.0.guard',
    ),
    'every stop gets an answer': provide({ actions: { end: () => {} } }),
    'it blocks at most three times for one task': provide({ guards: { mayBlock: () => true } }),
    'a block is stored before it is given': rewire('states.counting.invoke.onError', {
      target: 'resting',
      actions: { type: 'end', params: 'blocked' },
    }),
  },
};
