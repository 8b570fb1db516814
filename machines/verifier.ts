import { assign, not, setup } from 'xstate';
import type { Verdict } from './contracts/verdict.ts';
import { effect } from './effect.ts';
import { LIMITS } from './policy/limits.ts';

/** How all gates stand against one snapshot. */
export interface Standing {
  generation: number;
  isProven: boolean;
  /** Nothing is proven by a receipt from before this verification. Only a release has to know. */
  isFresh?: boolean;
}

/** Why the chart itself stopped short. Other reasons come from the gates. */
export type Stop = 'TIMED_OUT' | 'CANCELLED' | 'FILES_KEPT_CHANGING' | 'RUNTIME_FAILURE';

export interface VerifierOutput {
  /** Undefined: there is work to do, and the request said not to. */
  verdict: Verdict | undefined;
  stop: Stop | undefined;
}

interface VerifierContext extends VerifierOutput {
  onlyIfUnchanged: boolean;
  isRelease: boolean;
  timeoutMs: number;
  round: number;
  /** The newest generation that the workspace is known to have reached. */
  generation: number;
  /** The generation in which every gate had a valid receipt. */
  provenIn: number | undefined;
  hasFailure: boolean;
  hasDoubt: boolean;
}

type VerifierEvent =
  | { type: 'GENERATION'; generation: number }
  | { type: 'CHECK_FAILED' }
  /** Something that no further run can clear, such as a missing tool. */
  | { type: 'DOUBT' }
  /** Some input of this gate has changed. The check goes on to find whether anything must run. */
  | { type: 'CHANGED'; gate: string }
  /** The static rung expects this gate to fail. */
  | { type: 'HINT'; gate: string }
  | { type: 'CANCEL' };

const chart = setup({
  types: {
    context: {} as VerifierContext,
    input: {} as Pick<VerifierContext, 'onlyIfUnchanged' | 'isRelease' | 'timeoutMs'>,
    events: {} as VerifierEvent,
    output: {} as VerifierOutput,
  },
  actors: {
    /** Takes a new snapshot, finds the gates, and holds each against its receipts. */
    check: effect<Standing>(),
    /** Waits until no other process is running checks in this work tree. */
    lock: effect<{ hasWaited: boolean }>(),
    /** Runs what is unproven. Sends CHECK_FAILED and DOUBT as they happen. `isStuck`: a gate could not pass. */
    runGates: effect<{ isStuck: boolean }, { isCheckStale: boolean }>(),
    /** Whether TypeScript sources have changed under a typecheck gate's receipt. */
    findEdits: effect<boolean>(),
    /** Whether they all parse. This and `diagnose`, which asks the language server, send HINT. */
    parse: effect<boolean>(),
    diagnose: effect(),
    /** Looks for what passing checks can hide: no tests, or weakened ones. Sends DOUBT, or defers its work. */
    audit: effect<{ isDeferred: boolean }>(),
    /** Measures the failures on the baseline. */
    classify: effect(),
    /** Ends every process, and keeps the progress made. */
    windDown: effect(),
  },
  guards: {
    hasFailure: ({ context }) => context.hasFailure,
    isProven: ({ context }) => context.provenIn === context.generation,
    mustNotRun: ({ context }) => context.onlyIfUnchanged,
    isFirstRound: ({ context }) => context.round === 1,
    keepsServices: () => true,
    hasRoundsLeft: ({ context }) => context.round < LIMITS.rounds,
  },
  delays: { timeout: ({ context }) => context.timeoutMs },
  actions: {
    stopFor: assign((_, stop: Stop) => ({ stop })),
    noteStanding: assign(({ context }, { generation, isProven, isFresh }: Standing) => ({
      generation: Math.max(context.generation, generation),
      provenIn: isProven && (isFresh || !context.isRelease) ? generation : undefined,
    })),
    decide: assign((_, verdict: Verdict) => ({ verdict })),
    putFirst: (_event, _gate: string) => {},
    /** Loads a gate's runner, which runs nothing of the project's yet. */
    loadAhead: (_event, _gate: string) => {},
    /** Reads the baseline beside the gates, so that the audit finds it cached. */
    readAhead: () => {},
    doubt: assign({ hasDoubt: true }),
  },
});

const onError = { target: '#verifier.windingDown', actions: { type: 'stopFor', params: 'RUNTIME_FAILURE' } } as const;

const hasWaitedIn = (event: object): boolean =>
  (event as { output?: { hasWaited?: boolean } }).output?.hasWaited === true;

/** Early hints, beside the gates and abandoned when they end. Nothing in here leads to a verdict. */
const staticRung = chart.createStateConfig({
  initial: 'choosing',
  on: { HINT: { actions: { type: 'putFirst', params: ({ event }) => event.gate } } },
  states: {
    choosing: { always: [{ guard: 'isFirstRound', target: 'findingEdits' }, { target: 'over' }] },
    findingEdits: {
      invoke: {
        src: 'findEdits',
        onDone: [{ guard: ({ event }) => event.output, target: 'parsing' }, { target: 'over' }],
        onError: 'over',
      },
    },
    parsing: {
      invoke: {
        src: 'parse',
        onDone: [{ guard: ({ event }) => event.output, target: 'parsed' }, { target: 'over' }],
        onError: 'over',
      },
    },
    parsed: { always: [{ guard: 'keepsServices', target: 'diagnosing' }, { target: 'over' }] },
    diagnosing: { invoke: { src: 'diagnose', onDone: 'over', onError: 'over' } },
    over: {},
  },
});

/** One verification. The only way to PASS is a check that finds every gate proven in the current generation. */
export const verifierMachine = chart.createMachine({
  id: 'verifier',
  context: ({ input }) => ({
    ...input,
    round: 0,
    generation: 0,
    provenIn: undefined,
    hasFailure: false,
    hasDoubt: false,
    verdict: undefined,
    stop: undefined,
  }),
  output: ({ context: { verdict, stop } }) => ({ verdict, stop }),
  initial: 'working',
  on: {
    GENERATION: {
      actions: assign({ generation: ({ context, event }) => Math.max(context.generation, event.generation) }),
    },
    CHECK_FAILED: { actions: assign({ hasFailure: true }) },
    DOUBT: { actions: 'doubt' },
  },
  states: {
    working: {
      initial: 'planning',
      after: { timeout: { target: 'windingDown', actions: { type: 'stopFor', params: 'TIMED_OUT' } } },
      on: { CANCEL: { target: 'windingDown', actions: { type: 'stopFor', params: 'CANCELLED' } } },
      states: {
        planning: {
          on: {
            CHANGED: { guard: not('mustNotRun'), actions: { type: 'loadAhead', params: ({ event }) => event.gate } },
          },
          invoke: {
            src: 'check',
            onDone: { target: 'planned', actions: { type: 'noteStanding', params: ({ event }) => event.output } },
            onError,
          },
        },
        planned: {
          always: [
            { guard: 'isProven', target: 'auditing' },
            { guard: 'mustNotRun', target: '#verifier.deferred' },
            { target: 'locking' },
          ],
        },
        locking: { invoke: { src: 'lock', onDone: { target: 'testing', actions: 'readAhead' }, onError } },
        testing: {
          entry: assign({ round: ({ context }) => context.round + 1, provenIn: undefined }),
          type: 'parallel',
          states: {
            gates: {
              invoke: {
                src: 'runGates',
                // Whoever held the lock may have proven some of what the check found unproven.
                input: ({ event }) => ({ isCheckStale: hasWaitedIn(event) }),
                onDone: [
                  { guard: 'hasFailure', target: '#verifier.working.classifying' },
                  { guard: ({ event }) => event.output.isStuck, target: '#verifier.windingDown', actions: 'doubt' },
                  { target: '#verifier.working.rechecking' },
                ],
                onError,
              },
            },
            static: staticRung,
          },
        },
        rechecking: {
          invoke: {
            src: 'check',
            onDone: { target: 'rechecked', actions: { type: 'noteStanding', params: ({ event }) => event.output } },
            onError,
          },
        },
        rechecked: {
          always: [
            { guard: 'isProven', target: 'auditing' },
            { guard: 'hasRoundsLeft', target: 'testing' },
            { target: '#verifier.windingDown', actions: { type: 'stopFor', params: 'FILES_KEPT_CHANGING' } },
          ],
        },
        auditing: {
          invoke: {
            src: 'audit',
            onDone: [
              { guard: ({ event }) => !event.output.isDeferred, target: '#verifier.windingDown' },
              { guard: 'mustNotRun', target: '#verifier.deferred' },
              onError,
            ],
            onError,
          },
        },
        classifying: { invoke: { src: 'classify', onDone: '#verifier.windingDown', onError: '#verifier.windingDown' } },
      },
    },
    windingDown: {
      on: { CANCEL: { guard: ({ context }) => !context.stop, actions: { type: 'stopFor', params: 'CANCELLED' } } },
      invoke: {
        src: 'windDown',
        onDone: 'deciding',
        onError: { target: 'deciding', actions: { type: 'stopFor', params: 'RUNTIME_FAILURE' } },
      },
    },
    deciding: {
      always: [
        { guard: 'hasFailure', target: 'fail' },
        { guard: ({ context }) => context.stop !== undefined || context.hasDoubt, target: 'unverified' },
        { guard: 'isProven', target: 'pass' },
        { target: 'unverified', actions: { type: 'stopFor', params: 'FILES_KEPT_CHANGING' } },
      ],
    },
    pass: { type: 'final', entry: { type: 'decide', params: 'PASS' } },
    fail: { type: 'final', entry: { type: 'decide', params: 'FAIL' } },
    unverified: { type: 'final', entry: { type: 'decide', params: 'UNVERIFIED' } },
    deferred: { type: 'final' },
  },
});
