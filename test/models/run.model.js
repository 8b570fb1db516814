import { assign } from 'xstate';
import { decideBudget } from '../../machines/policy/budget/budget.ts';
import { signalsOf } from '../../machines/policy/budget/task-signals.ts';
import { runMachine } from '../../machines/run.ts';
import { provide, rewire } from './faults.js';

const PROFILES = ['provisional', 'FAST', 'BALANCED', 'DEEP'];
const NOTHING = [undefined];

const scope = (facts) => ({
  files: 1,
  changedCode: 0,
  changedFiles: 0,
  subsystems: 1,
  domains: [],
  isInterface: false,
  repositoryFiles: 10,
  ...facts,
});
export const [UNGROUNDED, BOUNDED, WIDE, SENSITIVE] = [
  { files: 0, subsystems: 0 },
  {},
  { files: 5, subsystems: 3, changedCode: 5, changedFiles: 5 },
  { domains: ['payment'] },
].map(scope);

export const evidence = (task, facts) => ({
  task: signalsOf(task),
  isDeclaredHighRisk: false,
  isLongHorizon: false,
  advisor: { mode: 'auto', reasoningMode: 'balanced', turnAdjustment: 0 },
  scope: undefined,
  runtimeFailures: 0,
  verifierFailures: 0,
  lastFailure: 'none',
  isUnderPressure: false,
  ...facts,
});

const regionsOf = (snapshot) => snapshot?.value.open;
const isIn = (snapshot, phase) => snapshot.matches({ open: { phase } });
/** Holds a property of an open run. */
const whileOpen = (holds) => (step) => !regionsOf(step.now) || holds(step, regionsOf(step.now));

const REGIONS = 'states.open.states';

export const model = {
  chart: runMachine,
  inputs: [
    evidence('Fix a typo'),
    evidence('URGENT: rewrite it all'),
    evidence('Fix it', { isDeclaredHighRisk: true }),
  ],
  events({ input, now }) {
    const { verifierFailures, runtimeFailures, scope: known } = now.context.evidence;
    const isWorking = isIn(now, 'planning') || isIn(now, 'executing');
    return [
      ...['PLANNED', 'CLOSE'].map((type) => ({ type })),
      // The host has no run to call before discovery has answered.
      ...(known && verifierFailures < 2 ? [{ type: 'VERIFY' }] : []),
      ...(known && input.isDeclaredHighRisk ? [{ type: 'CONSULT', failingSubsystems: 0 }] : []),
      ...(isWorking && runtimeFailures < 1 ? [{ type: 'RUNTIME_FAILURE' }] : []),
      ...(isWorking
        ? [
            { type: 'SHORTFALL', reason: 'weak' },
            { type: 'SCOPE', scope: BOUNDED },
          ]
        : []),
    ];
  },
  effects: {
    discover: [UNGROUNDED, BOUNDED, WIDE, SENSITIVE],
    survey: [BOUNDED, WIDE, SENSITIVE],
    prove: ['PASS', 'FAIL', 'UNVERIFIED'].map((verdict) => ({ verdict, isRepeated: false })),
    examine: [WIDE],
    consult: [false, true],
    remember: NOTHING,
    release: NOTHING,
  },
  memory: { isProven: false, plans: 0, hasCause: false, hasAdvisorFailed: false },
  remember: ({ input, event, before, now, started, memory }) => ({
    isProven:
      event.resolved === 'prove' ? event.output.verdict === 'PASS' : memory.isProven && !started.includes('survey'),
    plans: memory.plans + Number(isIn(now, 'planning') && !isIn(before, 'planning')),
    hasAdvisorFailed: memory.hasAdvisorFailed || (event.resolved === 'consult' && event.output),
    hasCause:
      memory.hasCause ||
      input.isDeclaredHighRisk ||
      event.output === SENSITIVE ||
      now.context.evidence.verifierFailures >= 2 ||
      (now.context.evidence.scope === WIDE &&
        now.context.evidence.verifierFailures + now.context.evidence.runtimeFailures > 0),
  }),
  properties: {
    "passed only on the verifier's latest word": ({ now, memory }) =>
      !isIn(now, { settled: 'passed' }) || memory.isProven,
    'provisional FAST is resolved before any turn': whileOpen(
      ({ now }, { profile }) => profile !== 'provisional' || isIn(now, 'discovering'),
    ),
    'a profile never falls': whileOpen(
      ({ before }, { profile }) => PROFILES.indexOf(profile) >= PROFILES.indexOf(regionsOf(before)?.profile),
    ),
    'DEEP has a floor, and words are none': whileOpen(
      ({ now, memory }, { profile }) =>
        (profile === 'DEEP') === memory.hasCause && memory.hasCause === now.context.budget.floors.length > 0,
    ),
    'the budget is that of the state, and of all the evidence': whileOpen(
      ({ now: { context } }, { profile }) =>
        profile.replace('provisional', 'FAST') === context.budget.executionProfile &&
        decideBudget(context.evidence, context.budget).fingerprint === context.budget.fingerprint,
    ),
    'FAST has met no failure, and has no advisor turn': whileOpen(
      ({ now: { context } }, { profile }) =>
        profile !== 'FAST' ||
        context.evidence.verifierFailures + context.evidence.runtimeFailures + context.budget.deepSeekTurnBudget === 0,
    ),
    'context moves up once, and for a reason': whileOpen(({ before, now }, { stage, profile }) =>
      stage === 'FULL'
        ? Boolean(now.context.movedUpBecause)
        : regionsOf(before)?.stage !== 'FULL' && profile !== 'DEEP',
    ),
    'the advisor is asked only with a turn, and never again once it has failed': ({ now, started, memory }) =>
      !started.includes('consult') || (now.context.budget.deepSeekTurnBudget > 0 && !memory.hasAdvisorFailed),
    'a consultation changes neither the budget nor the phase': whileOpen(
      ({ event, before, now }, { phase }) =>
        (event.resolved ?? event.rejected) !== 'consult' ||
        (now.context.budget === before.context.budget &&
          JSON.stringify(phase) === JSON.stringify(regionsOf(before).phase)),
    ),
    'no check runs during a consultation': whileOpen(
      ({ now }, { advice }) => advice === 'idle' || !isIn(now, 'verifying'),
    ),
    'a plan is asked for once at most': ({ memory }) => memory.plans <= 1,
    'a closed run has let go of its baseline': ({ now, event }) =>
      now.status !== 'done' || (event.resolved ?? event.rejected) === 'release',
  },
  faults: {
    "passed only on the verifier's latest word": rewire(
      `${REGIONS}.phase.states.verifying.states.proving.invoke.onError`,
      'remembering',
    ),
    'provisional FAST is resolved before any turn': rewire(`${REGIONS}.profile.states.provisional.always`),
    'a profile never falls': rewire(`${REGIONS}.profile.states`, {
      provisional: { always: 'BALANCED' },
      BALANCED: { on: { PLANNED: 'FAST' } },
      FAST: {},
    }),
    'DEEP has a floor, and words are none': rewire(`${REGIONS}.profile.states.BALANCED.always.guard`),
    'the budget is that of the state, and of all the evidence': provide({
      actions: { weigh: assign(({ context }, news) => ({ evidence: { ...context.evidence, ...news } })) },
    }),
    'FAST has met no failure, and has no advisor turn': rewire(`${REGIONS}.profile.states.FAST.always`),
    'context moves up once, and for a reason': provide({ guards: { needsFullContext: () => false } }),
    'the advisor is asked only with a turn, and never again once it has failed': provide({
      guards: { callsForAdvice: () => true },
    }),
    'a consultation changes neither the budget nor the phase': rewire(
      `${REGIONS}.advice.states.consulting.invoke.onDone.actions`,
      { type: 'weigh', params: { runtimeFailures: 1 } },
    ),
    'no check runs during a consultation': rewire(`${REGIONS}.phase.states.planning.on.VERIFY.guard`),
    'a plan is asked for once at most': provide({ guards: { needsPlan: () => true } }),
    'a closed run has let go of its baseline': rewire('states.open.on.CLOSE', 'closed'),
  },
};
