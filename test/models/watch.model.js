import { LIMITS } from '../../machines/policy/limits.ts';
import { watchMachine } from '../../machines/watch.ts';
import { provide, rewire } from './faults.js';

const HINTS = [true, false].map((isNamed) => ({ type: 'HINT', isNamed }));
const did = ({ actions }, name) => actions.some(({ type }) => type === name);
const inputOf = ({ now, started }) =>
  started.includes('verify')
    ? Object.values(now.children)
        .find((child) => child?.src === 'verify')
        .getSnapshot().input
    : undefined;

export const model = {
  chart: watchMachine,
  events: () => [...HINTS, ...['RERUN', 'RUN_ALL', 'STOP'].map((type) => ({ type }))],
  effects: {
    verify: ['settled', 'edited', 'echoed'],
    follow: [undefined],
    rescan: [true, false].map((hasChanged) => ({ hasChanged, durationMs: 0 })),
  },
  memory: { isUnseen: false, isOwed: true, isFollowed: false, runsUnprompted: 0 },
  remember(step) {
    const { event, started, memory } = step;
    const verifies = started.includes('verify');
    const isPrompt =
      event.type === 'RERUN' ||
      event.type === 'RUN_ALL' ||
      event.output?.hasChanged ||
      event.rejected === 'rescan' ||
      event.output === 'edited';
    // After the last echo that it allows, what still moves is new each time, as only a person's edits are.
    const startsOver = isPrompt || (event.output === 'echoed' && memory.runsUnprompted === LIMITS.watchEchoes);
    return {
      isUnseen: (memory.isUnseen || event.type === 'HINT') && !verifies && !started.includes('rescan'),
      isOwed: Boolean(isPrompt) || (memory.isOwed && !did(step, 'publish')),
      isFollowed: event.resolved === 'follow' || (memory.isFollowed && !verifies),
      runsUnprompted: startsOver
        ? 0
        : Math.min(memory.runsUnprompted + Number(verifies && event.type !== 'start'), LIMITS.watchEchoes + 1) *
          Number(!did(step, 'publish')),
    };
  },
  isSettled: ({ now }) => now.matches({ open: 'idle' }) || now.status === 'done',
  properties: {
    'only a settled result is published, and at once': (step) =>
      did(step, 'publish') === (step.event.output === 'settled'),
    'it never rests on a hint that it has not looked into': ({ now, memory }) =>
      !now.matches({ open: 'idle' }) || !memory.isUnseen,
    'it never rests on a change that has no verdict': ({ now, memory }) =>
      !now.matches({ open: 'idle' }) || !memory.isOwed,
    'it rests only with the inputs watched': ({ now, memory }) => !now.matches({ open: 'idle' }) || memory.isFollowed,
    'a hint alone never starts a verification': ({ started, memory }) => !started.includes('verify') || memory.isOwed,
    'a hint never restarts a verification, but reaches it': (step) =>
      step.event.type !== 'HINT' ||
      !step.before.matches({ open: 'verifying' }) ||
      (step.started.length === 0 && did(step, 'cancelStaleWork')),
    "the checks' own writes cause a bounded number of runs": (step) =>
      step.memory.runsUnprompted <= LIMITS.watchEchoes &&
      (!inputOf(step) || inputOf(step).acceptsEchoes === (step.memory.runsUnprompted === LIMITS.watchEchoes)),
    'a key is obeyed at once, and everything runs only when that is asked for': (step) =>
      !['RERUN', 'RUN_ALL'].includes(step.event.type) && !inputOf(step)
        ? true
        : inputOf(step)?.runsAll === (step.event.type === 'RUN_ALL'),
    'an idle watch has no timer': ({ now }) =>
      !now.matches({ open: 'idle' }) || now._nodes.every(({ after }) => after.length === 0),
  },
  faults: {
    'an idle watch has no timer': rewire('states.open.states.idle.after', { 1000: 'rescanning' }),

    'only a settled result is published, and at once': rewire('states.open.states.verifying.invoke.onDone.0.guard'),
    'it never rests on a hint that it has not looked into': provide({ guards: { isHinted: () => false } }),
    'it never rests on a change that has no verdict': rewire('states.open.on.RERUN'),
    'it rests only with the inputs watched': rewire('states.open.initial', 'idle'),
    'a hint alone never starts a verification': rewire('states.open.states.rescanning.invoke.onDone.0.guard'),
    'a hint never restarts a verification, but reaches it': rewire('states.open.states.verifying.on.HINT.actions'),
    "the checks' own writes cause a bounded number of runs": rewire('states.open.on.RUN_ALL.actions'),
    'a key is obeyed at once, and everything runs only when that is asked for': rewire('states.open.on.RERUN'),
  },
};
