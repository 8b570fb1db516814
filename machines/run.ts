import { assign, not, setup, stateIn } from 'xstate';
import type { Budget, Profile } from './contracts/budget.ts';
import type { Verdict } from './contracts/verdict.ts';
import { effect } from './effect.ts';
import { decideToAsk, type Decision } from './policy/advisor/decide.ts';
import { decideBudget } from './policy/budget/budget.ts';
import type { Evidence, Scope } from './policy/budget/evidence.ts';
import { reasonForFullContext } from './policy/budget/stage.ts';
import { LIMITS } from './policy/limits.ts';

export interface Judgement {
  verdict: Verdict;
  /** The same checks failed as the time before. */
  isRepeated: boolean;
}

interface RunContext {
  evidence: Evidence;
  budget: Budget;
  /** A plan is asked for once at most. */
  hasPlanned: boolean;
  movedUpBecause: string | undefined;
  hasAdvisorFailed: boolean;
}

export type RunEvent =
  | { type: 'SCOPE'; scope: Scope }
  | { type: 'PLANNED' }
  | { type: 'RUNTIME_FAILURE' }
  | { type: 'PRESSURE'; isHigh: boolean }
  /** A LIGHT search has measured that it will not do. */
  | { type: 'SHORTFALL'; reason: string }
  | { type: 'CONSULT'; failingSubsystems: number }
  | { type: 'VERIFY' }
  | { type: 'CLOSE' };

const oneMore = (failures: number): number => Math.min(failures + 1, LIMITS.countedFailures);

export function adviceFor({ budget, evidence, hasAdvisorFailed }: RunContext, failingSubsystems: number): Decision {
  return decideToAsk({ budget, evidence, failingSubsystems, hasFailed: hasAdvisorFailed });
}

const chart = setup({
  types: { context: {} as RunContext, input: {} as Evidence, events: {} as RunEvent },
  actors: {
    /** Grounds the task, and pins the work tree. */
    discover: effect<Scope>(),
    /** Grounds what the run has changed. */
    survey: effect<Scope>(),
    /** Asks the verifier. */
    prove: effect<Judgement, { isDeep: boolean }>(),
    /** Grounds what the failures point to. */
    examine: effect<Scope>(),
    /** Whether the advisor failed. */
    consult: effect<boolean>(),
    remember: effect(),
    release: effect(),
  },
  guards: {
    hasReached: ({ context: { budget, evidence } }, profile: Profile) =>
      budget.executionProfile === profile && (profile !== 'FAST' || evidence.scope !== undefined),
    needsFullContext: ({ context }) => reasonForFullContext(context.evidence, context.budget) !== undefined,
    callsForAdvice: ({ context, event }) =>
      event.type === 'CONSULT' && adviceFor(context, event.failingSubsystems).allowance !== undefined,
    needsPlan: ({ context }) => context.budget.requiresPlan && !context.hasPlanned,
  },
  actions: {
    /** The only way in which the budget changes: all of it, from all of the evidence. */
    weigh: assign(({ context }, news: Partial<Evidence>) => {
      const evidence = { ...context.evidence, ...news };
      return { evidence, budget: decideBudget(evidence, context.budget) };
    }),
  },
});

const toProfile = (profile: Profile) => ({ guard: { type: 'hasReached', params: profile }, target: profile }) as const;
const weighScope = {
  type: 'weigh',
  params: ({ event }: { event: { output: Scope } }): Partial<Evidence> => ({ scope: event.output }),
} as const;

const profile = chart.createStateConfig({
  initial: 'provisional',
  states: {
    provisional: { always: [toProfile('DEEP'), toProfile('BALANCED'), toProfile('FAST')] },
    FAST: { always: [toProfile('DEEP'), toProfile('BALANCED')] },
    BALANCED: { always: toProfile('DEEP') },
    DEEP: {},
  },
});

const stage = chart.createStateConfig({
  initial: 'LIGHT',
  states: {
    LIGHT: {
      always: {
        guard: 'needsFullContext',
        target: 'FULL',
        actions: assign({ movedUpBecause: ({ context }) => reasonForFullContext(context.evidence, context.budget) }),
      },
      on: { SHORTFALL: { target: 'FULL', actions: assign({ movedUpBecause: ({ event }) => event.reason }) } },
    },
    FULL: {},
  },
});

const advice = chart.createStateConfig({
  initial: 'idle',
  states: {
    idle: {
      on: {
        CONSULT: [
          { guard: stateIn({ open: { phase: 'verifying' } }) },
          { guard: 'callsForAdvice', target: 'consulting' },
        ],
      },
    },
    consulting: {
      invoke: {
        src: 'consult',
        onDone: {
          target: 'idle',
          actions: assign({ hasAdvisorFailed: ({ context, event }) => context.hasAdvisorFailed || event.output }),
        },
        onError: 'idle',
      },
    },
  },
});

// Checks may write, so they never overlap a consultation.
const VERIFY = { guard: not(stateIn({ open: { advice: 'consulting' } })), target: 'verifying' } as const;

const verifying = chart.createStateConfig({
  initial: 'surveying',
  states: {
    // What was changed may call for a deeper proof than what was asked.
    surveying: {
      invoke: { src: 'survey', onDone: { target: 'proving', actions: weighScope }, onError: 'proving' },
    },
    proving: {
      invoke: {
        src: 'prove',
        // A change that could not be surveyed may be of any kind.
        input: ({ context, event }) => ({ isDeep: context.budget.executionProfile === 'DEEP' || 'error' in event }),
        onDone: [
          {
            guard: ({ event }) => event.output.verdict === 'PASS',
            target: 'remembering',
            actions: { type: 'weigh', params: { lastFailure: 'none' } },
          },
          {
            guard: ({ event }) => event.output.verdict === 'FAIL',
            target: 'examining',
            actions: {
              type: 'weigh',
              params: ({ context, event }) => ({
                verifierFailures: oneMore(context.evidence.verifierFailures),
                lastFailure: event.output.isRepeated ? 'repeated' : 'new',
              }),
            },
          },
          { target: '#run.open.phase.settled.unverified' },
        ],
        onError: '#run.open.phase.executing',
      },
    },
    examining: {
      invoke: {
        src: 'examine',
        onDone: { target: '#run.open.phase.choosing', actions: weighScope },
        onError: '#run.open.phase.choosing',
      },
    },
    remembering: {
      invoke: { src: 'remember', onDone: '#run.open.phase.settled.passed', onError: '#run.open.phase.settled.passed' },
    },
  },
});

const phase = chart.createStateConfig({
  initial: 'discovering',
  states: {
    discovering: {
      invoke: { src: 'discover', onDone: { target: 'choosing', actions: weighScope }, onError: '#run.closing' },
    },
    choosing: { always: [{ guard: 'needsPlan', target: 'planning' }, { target: 'executing' }] },
    // A host that skips the plan is not trapped here.
    planning: { entry: assign({ hasPlanned: true }), on: { PLANNED: 'executing', VERIFY } },
    executing: { on: { VERIFY } },
    verifying,
    settled: { initial: 'unverified', on: { VERIFY }, states: { passed: {}, unverified: {} } },
  },
});

/** One task: its profile, crossed with its stage of context, its phase of work and its advice. */
export const runMachine = chart.createMachine({
  id: 'run',
  context: ({ input }) => ({
    evidence: input,
    budget: decideBudget(input),
    hasPlanned: false,
    movedUpBecause: undefined,
    hasAdvisorFailed: false,
  }),
  initial: 'open',
  states: {
    open: {
      type: 'parallel',
      states: { profile, stage, phase, advice },
      on: {
        SCOPE: { actions: { type: 'weigh', params: ({ event }) => ({ scope: event.scope }) } },
        PRESSURE: { actions: { type: 'weigh', params: ({ event }) => ({ isUnderPressure: event.isHigh }) } },
        RUNTIME_FAILURE: {
          actions: {
            type: 'weigh',
            params: ({ context }) => ({ runtimeFailures: oneMore(context.evidence.runtimeFailures) }),
          },
        },
        CLOSE: 'closing',
      },
    },
    closing: { invoke: { src: 'release', onDone: 'closed', onError: 'closed' } },
    closed: { type: 'final' },
  },
});
