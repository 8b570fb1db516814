import { workspaceMachine } from '../../machines/workspace.ts';
import { rewire } from './faults.js';

const GENERATIONS = 4;

export const model = {
  chart: workspaceMachine,
  events: ({ now }) =>
    ['RELEASE', 'WATCH', 'UNWATCH', 'BLIND', ...(now.context.generation < GENERATIONS ? ['CAPTURE', 'READ'] : [])].map(
      (type) => ({ type }),
    ),
  effects: { openSnapshot: [undefined] },
  errors: { openSnapshot: [] },
  memory: { snapshots: 0, isOpen: false, isWanted: false, isBlind: false },
  remember: ({ event, started, actions, memory }) => ({
    snapshots: memory.snapshots + Number(started.includes('openSnapshot')),
    isWanted: event.type === 'WATCH' || (memory.isWanted && event.type !== 'UNWATCH'),
    isBlind: memory.isWanted && event.type !== 'UNWATCH' && (memory.isBlind || event.type === 'BLIND'),
    isOpen:
      event.resolved === 'openSnapshot' || (memory.isOpen && actions.every(({ type }) => type !== 'closeSnapshot')),
  }),
  isSettled: ({ now, memory }) => now.matches({ snapshot: 'stale' }) && !memory.isOpen,
  properties: {
    'each generation has exactly one snapshot': ({ now, memory }) => now.context.generation === memory.snapshots,
    'a capture is never served by a snapshot that was already read': ({ event, now }) =>
      event.type !== 'CAPTURE' || now.matches({ snapshot: 'capturing' }),
    'a read keeps the current generation': ({ event, before, started }) =>
      !(event.type === 'READ' && before.matches({ snapshot: 'current' }) && started.length > 0),
    'only an open snapshot is current': ({ now, memory }) => !now.matches({ snapshot: 'current' }) || memory.isOpen,
    'files are watched exactly while that is asked for': ({ now, memory }) =>
      now.matches({ files: 'watching' }) === memory.isWanted,
    'it polls exactly when events may be missing': ({ now, memory }) =>
      now.matches({ files: { watching: 'polling' } }) === memory.isBlind,
    'each interval brings a poll': ({ event, actions }) =>
      !event.elapsed || actions.some(({ type }) => type === 'poll'),
  },
  faults: {
    'a read keeps the current generation': rewire('states.snapshot.states.current.on.READ', 'capturing'),

    'each generation has exactly one snapshot': rewire('states.snapshot.states.capturing.entry'),
    'a capture is never served by a snapshot that was already read': rewire('states.snapshot.states.stale.on.CAPTURE'),
    'only an open snapshot is current': rewire('states.snapshot.initial', 'current'),
    'files are watched exactly while that is asked for': rewire('states.files.states.unwatched.on.WATCH'),
    'it polls exactly when events may be missing': rewire('states.files.states.unwatched.on.WATCH'),
    'each interval brings a poll': rewire('states.files.states.watching.states.polling.entry'),
  },
};
