import { gateMachine } from '../../machines/gate.ts';
import { provide, rewire } from './faults.js';

const STANDINGS = [true, false].flatMap((isListed) =>
  [0, 1].flatMap((unproven) => [true, false].map((hasTeam) => ({ isListed, unproven, hasTeam }))),
);
const TALLIES = [0, 1].flatMap((lost) =>
  [0, 1].flatMap((suspect) => [0, 1].map((moved) => ({ lost, suspect, moved }))),
);

const endsAs = ({ now }, ...outcomes) => now.status === 'done' && outcomes.includes(now.output.outcome);

export const model = {
  chart: gateMachine,
  effects: {
    check: STANDINGS,
    list: STANDINGS,
    share: STANDINGS,
    run: TALLIES,
    retryAlone: TALLIES,
    followUp: TALLIES,
  },
  memory: { isProven: false, hasLoss: false, hasSuspect: false, hasMoved: false, hasFollowedUp: false, retries: 0 },
  remember: ({ event: { output = {}, resolved, rejected }, started, memory }) => ({
    isProven: output.isListed === true && output.unproven === 0,
    hasLoss: memory.hasLoss || output.lost > 0 || rejected !== undefined,
    hasSuspect: output.suspect > 0 || (memory.hasSuspect && resolved !== 'retryAlone'),
    hasMoved: memory.hasMoved || output.moved > 0,
    hasFollowedUp: memory.hasFollowedUp || resolved === 'followUp',
    retries: memory.retries + Number(started.includes('retryAlone')),
  }),
  properties: {
    'it is skipped only when every unit is proven': (step) => !endsAs(step, 'SKIPPED') || step.memory.isProven,
    'a failure is never overridden': (step) =>
      !endsAs(step, 'DONE', 'SKIPPED', 'STALE') || !(step.memory.hasLoss || step.memory.hasSuspect),
    'a result whose inputs moved never passes': (step) => !endsAs(step, 'DONE') || !step.memory.hasMoved,
    'it passes only after its follow-up checks': (step) => !endsAs(step, 'DONE') || step.memory.hasFollowedUp,
    'what its team leaves unproven runs here': ({ event, started }) =>
      event.resolved !== 'share' || event.output.unproven === 0 || started.includes('run'),
    'suspects are retried once': ({ memory }) => memory.retries <= 1,
  },
  faults: {
    'it is skipped only when every unit is proven': rewire('states.checking.invoke.onDone.0'),
    'a result whose inputs moved never passes': provide({ actions: { tally: () => {} } }),
    'it passes only after its follow-up checks': rewire('states.tested.always.0'),
    'what its team leaves unproven runs here': rewire('states.sharing.invoke.onDone.1.target', 'failed'),
    'suspects are retried once': rewire('states.retryingAlone.invoke.onDone.target', '#gate.checking'),

    'a failure is never overridden': provide({ actions: { tally: () => {} } }),
  },
};
