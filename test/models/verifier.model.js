import { assign } from 'xstate';
import { LIMITS } from '../../machines/policy/limits.ts';
import { verifierMachine } from '../../machines/verifier.ts';
import { provide, rewire } from './faults.js';

const GENERATIONS = [1, 2];
const NOTHING = [undefined];
const EFFECTS = {
  check: GENERATIONS.flatMap((generation) =>
    [{ isProven: true }, { isProven: true, isFresh: true }, { isProven: false }].map((standing) => ({
      generation,
      ...standing,
    })),
  ),
  lock: [{ hasWaited: false }, { hasWaited: true }],
  runGates: [{ isStuck: false }, { isStuck: true }],
  audit: [{ isDeferred: false }, { isDeferred: true }],
  classify: NOTHING,
  windDown: NOTHING,
};
const STATIC_RUNG = { findEdits: [true, false], parse: [true, false], diagnose: NOTHING };

const verdictOf = ({ now }) => now.output?.verdict;
const isRunning = ({ children }, name) => Object.values(children).some((child) => child?.src === name);
const inputOf = ({ children }, name) =>
  Object.values(children)
    .find((child) => child?.src === name)
    .getSnapshot().input;
const passes = (step) => verdictOf(step) === 'PASS';

function castsDoubt({ type, elapsed, rejected, output }) {
  return type === 'DOUBT' || type === 'CANCEL' || elapsed === 'timeout' || rejected in EFFECTS || output?.isStuck;
}

export const model = {
  chart: verifierMachine,
  inputs: [{ onlyIfUnchanged: true }, {}, { isRelease: true }].map((kind) => ({ ...kind, timeoutMs: 1 })),
  events: () => [
    ...GENERATIONS.map((generation) => ({ type: 'GENERATION', generation })),
    ...['CHECK_FAILED', 'DOUBT', 'CANCEL'].map((type) => ({ type })),
    { type: 'HINT', gate: 'typecheck' },
    { type: 'CHANGED', gate: 'test' },
  ],
  effects: { ...EFFECTS, ...STATIC_RUNG },
  memory: { newest: 0, proof: null, isAudited: false, hasFailed: false, isInDoubt: false, isLocked: false, rounds: 0 },
  remember({ input, event, started, memory }) {
    const standing = event.resolved === 'check' ? event.output : undefined;
    const runs = started.includes('runGates');
    const isProof = standing?.isProven && (standing.isFresh || !input.isRelease);
    const proof = standing ? (isProof ? standing.generation : null) : memory.proof;
    return {
      newest: Math.max(memory.newest, (standing ?? event).generation ?? 0),
      proof: runs ? null : proof,
      isAudited: (event.resolved === 'audit' && !event.output.isDeferred) || (memory.isAudited && !runs),
      hasFailed: memory.hasFailed || event.type === 'CHECK_FAILED',
      isInDoubt: memory.isInDoubt || Boolean(castsDoubt(event)),
      isLocked: memory.isLocked || event.resolved === 'lock',
      rounds: memory.rounds + Number(runs),
    };
  },
  properties: {
    'PASS needs a proof for the current generation': (step) =>
      !passes(step) || step.memory.proof === step.memory.newest,
    'a release takes no stored receipt for a proof': ({ input, event, started }) =>
      !input.isRelease || !started.includes('audit') || event.output.isFresh === true,
    'the gates look again after a wait for the lock, and only then': ({ event, now, started }) =>
      !started.includes('runGates') || inputOf(now, 'runGates').isCheckStale === (event.output.hasWaited === true),
    'PASS never follows a failure': (step) => !passes(step) || !step.memory.hasFailed,
    'PASS never follows a doubt or a stop': (step) => !passes(step) || !step.memory.isInDoubt,
    'PASS follows an audit': (step) => !passes(step) || step.memory.isAudited,
    'FAIL means that a check failed': (step) =>
      verdictOf(step) === undefined || (verdictOf(step) === 'FAIL') === step.memory.hasFailed,
    'an audited, undoubted proof is a PASS': (step) => {
      const { proof, newest, isAudited, isInDoubt } = step.memory;
      return verdictOf(step) !== 'UNVERIFIED' || isInDoubt || !isAudited || proof !== newest;
    },
    'a verdict follows the end of every process': (step) =>
      verdictOf(step) === undefined || (step.event.resolved ?? step.event.rejected) === 'windDown',
    'gates run only under the lock, and only where the request allows': ({ input, memory }) =>
      memory.rounds === 0 || (memory.isLocked && !input.onlyIfUnchanged),
    'only a request that forbids running goes without a verdict': (step) =>
      step.now.status !== 'done' || verdictOf(step) !== undefined || step.input.onlyIfUnchanged,
    'the static rung decides nothing': ({ event, before, now, started }) =>
      !(event.type === 'HINT' || (event.resolved ?? event.rejected) in STATIC_RUNG) ||
      (now.context === before.context &&
        started.every((name) => name in STATIC_RUNG) &&
        isRunning(now, 'runGates') === isRunning(before, 'runGates')),
    'the static rung runs only beside the gates': ({ now }) =>
      isRunning(now, 'runGates') || !Object.keys(STATIC_RUNG).some((name) => isRunning(now, name)),
    'the gates never wait for the static rung': ({ event, started }) =>
      (event.resolved !== 'lock' || started.includes('runGates')) &&
      (event.resolved !== 'runGates' || started.length > 0),
    'rounds stay within the limit': ({ memory }) => memory.rounds <= LIMITS.rounds,
  },
  faults: {
    'a release takes no stored receipt for a proof': rewire('states.working.entry', assign({ isRelease: false })),
    'the gates look again after a wait for the lock, and only then': rewire(
      'states.working.states.testing.states.gates.invoke.input',
      { isCheckStale: false },
    ),
    'PASS needs a proof for the current generation': provide({
      guards: { isProven: ({ context }) => context.provenIn !== undefined },
    }),
    'PASS never follows a failure': provide({ guards: { hasFailure: () => false } }),
    'PASS never follows a doubt or a stop': provide({ actions: { doubt: () => {} } }),
    'PASS follows an audit': rewire('states.working.states.planned.always.0.target', '#verifier.windingDown'),
    'FAIL means that a check failed': rewire('states.deciding.always.1.target', 'fail'),
    'an audited, undoubted proof is a PASS': rewire('states.deciding.always.2'),
    'a verdict follows the end of every process': rewire('states.working.on.CANCEL.target', 'deciding'),
    'gates run only under the lock, and only where the request allows': provide({
      guards: { mustNotRun: () => false },
    }),
    'only a request that forbids running goes without a verdict': provide({ guards: { mustNotRun: () => true } }),
    'the static rung decides nothing': provide({ actions: { putFirst: assign({ hasDoubt: true }) } }),
    'the static rung runs only beside the gates': rewire('states.working.states.locking.invoke.src', 'findEdits'),
    'the gates never wait for the static rung': rewire('states.working.states.testing.states.gates.invoke.onDone'),
    'rounds stay within the limit': provide({ guards: { hasRoundsLeft: () => true } }),
  },
};
