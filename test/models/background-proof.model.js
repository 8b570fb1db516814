import { backgroundProofMachine } from '../../machines/background-proof.ts';
import { provide, rewire } from './faults.js';

const isIn = ({ now }, ...states) => states.some((open) => now.matches({ open }));

export const model = {
  chart: backgroundProofMachine,
  events: (step) =>
    [
      'EDIT',
      'HOLD',
      'RELEASE',
      'GATE',
      'HAND_OVER',
      'STOP',
      ...(isIn(step, 'proving', 'lingering') ? ['SETTLED'] : []),
    ].map((type) => ({ type })),
  effects: { rescan: [true, false] },
  memory: { isHeld: false, isUnproven: false, wasAsked: false },
  remember({ event, memory }) {
    const isAsking = event.type === 'EDIT' || event.type === 'HAND_OVER';
    const isFreed = ['RELEASE', 'GATE', 'HAND_OVER'].includes(event.type) || event.elapsed === 'longestHold';
    const isDone = ['SETTLED', 'GATE'].includes(event.type) || event.output === false || event.rejected === 'rescan';
    return {
      isHeld: event.type === 'HOLD' || (memory.isHeld && !isFreed),
      isUnproven: isAsking || (memory.isUnproven && !isDone),
      wasAsked: isAsking || (memory.wasAsked && event.type !== 'SETTLED'),
    };
  },
  properties: {
    'nothing runs beside a shell command': (step) =>
      !step.memory.isHeld || !isIn(step, 'rescanning', 'proving', 'lingering'),
    'it never rests on an edit that nobody proves': (step) => !isIn(step, 'resting') || !step.memory.isUnproven,
    'nothing starts without an edit': ({ started, memory }) => !started.includes('prove') || memory.wasAsked,
    'an edit reaches the running proof, and does not restart it': ({ event, before, actions, started }) =>
      event.type !== 'EDIT' ||
      !before.matches({ open: 'proving' }) ||
      (started.length === 0 && actions.some(({ type }) => type === 'hint')),
    'what a gate has handed over never runs beside the agent': ({ event, before, actions }) =>
      !['EDIT', 'HOLD'].includes(event.type) ||
      !['resting', 'proving', 'lingering'].some((open) => before.matches({ open })) ||
      actions.some(({ type }) => type === 'recall'),
    'the gate cancels no running proof': ({ event, before, now }) =>
      !['GATE', 'HAND_OVER'].includes(event.type) ||
      ['proving', 'lingering'].every((open) => !before.matches({ open }) || now.matches({ open })),
  },
  faults: {
    'nothing runs beside a shell command': rewire('states.open.on.HOLD'),
    'it never rests on an edit that nobody proves': provide({ guards: { isOwed: () => false } }),
    'nothing starts without an edit': provide({ guards: { isOwed: () => true } }),
    'an edit reaches the running proof, and does not restart it': rewire('states.open.states.proving.on.EDIT.actions'),
    'what a gate has handed over never runs beside the agent': rewire('states.open.on.EDIT.actions'),
    'the gate cancels no running proof': rewire('states.open.states.proving.on.GATE', 'resting'),
  },
};
