import { assign, setup } from 'xstate';
import { effect } from './effect.ts';
import type { NodeOutcome } from './policy/dag.ts';

/** How a gate stands. Counts are of units. */
export interface GateStanding {
  isListed: boolean;
  unproven: number;
  /** Whether other machines' receipts may be asked for. */
  hasTeam: boolean;
}

export interface RunTally {
  /** Failed, or ended without an answer. */
  lost: number;
  /** Failed in a way that a neighbour or the recorder may have caused. */
  suspect: number;
  moved: number;
}

interface GateContext extends RunTally {
  outcome: NodeOutcome;
  error?: unknown;
}

const tally = { type: 'tally', params: ({ event }: { event: { output: RunTally } }) => event.output } as const;
const crash = {
  target: 'failed',
  actions: { type: 'keepError', params: ({ event }: { event: { error: unknown } }) => ({ error: event.error }) },
} as const;

/** One gate's turn in the DAG. */
export const gateMachine = setup({
  types: { context: {} as GateContext, output: {} as GateContext },
  actors: {
    /** Finds the receipts that are valid now. */
    check: effect<GateStanding>(),
    /** Asks the runner for its units, and finds their receipts. Not listed: the runner could not say. */
    list: effect<GateStanding>(),
    /** Gathers receipts from the team's server and workers, and finds those that are valid here. */
    share: effect<GateStanding>(),
    run: effect<RunTally>(),
    retryAlone: effect<RunTally>(),
    /** The checks that the runner's configuration asks for after its tests. */
    followUp: effect<RunTally>(),
  },
  actions: {
    tally: assign(({ context }, { lost, moved, suspect }: RunTally) => ({
      lost: context.lost + lost,
      moved: context.moved + moved,
      suspect,
    })),
    keepError: assign((_, failure: { error: unknown }) => failure),
  },
}).createMachine({
  id: 'gate',
  context: { lost: 0, suspect: 0, moved: 0, outcome: 'SKIPPED' },
  output: ({ context }) => context,
  initial: 'checking',
  states: {
    checking: {
      invoke: {
        src: 'check',
        onDone: [
          { guard: ({ event }) => !event.output.isListed, target: 'listing' },
          { guard: ({ event }) => event.output.unproven > 0 && event.output.hasTeam, target: 'sharing' },
          { guard: ({ event }) => event.output.unproven > 0, target: 'running' },
          { target: 'reused' },
        ],
        onError: crash,
      },
    },
    listing: {
      invoke: {
        src: 'list',
        onDone: [
          { guard: ({ event }) => !event.output.isListed, target: 'failed' },
          { guard: ({ event }) => event.output.unproven > 0 && event.output.hasTeam, target: 'sharing' },
          { guard: ({ event }) => event.output.unproven > 0, target: 'running' },
          { target: 'reused' },
        ],
        onError: crash,
      },
    },
    sharing: {
      invoke: {
        src: 'share',
        onDone: [
          { guard: ({ event }) => event.output.isListed && event.output.unproven === 0, target: 'reused' },
          { target: 'running' },
        ],
        onError: crash,
      },
    },
    running: {
      invoke: {
        src: 'run',
        onDone: [
          { guard: ({ event }) => event.output.suspect > 0, target: 'retryingAlone', actions: tally },
          { target: 'tested', actions: tally },
        ],
        onError: crash,
      },
    },
    retryingAlone: { invoke: { src: 'retryAlone', onDone: { target: 'tested', actions: tally }, onError: crash } },
    tested: {
      always: [
        { guard: ({ context }) => context.lost + context.suspect + context.moved === 0, target: 'followingUp' },
        { target: 'judging' },
      ],
    },
    followingUp: { invoke: { src: 'followUp', onDone: { target: 'judging', actions: tally }, onError: crash } },
    judging: {
      always: [
        { guard: ({ context }) => context.lost + context.suspect > 0, target: 'failed' },
        { guard: ({ context }) => context.moved > 0, target: 'stale' },
        { target: 'passed' },
      ],
    },
    reused: { type: 'final' },
    passed: { type: 'final', entry: assign({ outcome: 'DONE' }) },
    stale: { type: 'final', entry: assign({ outcome: 'STALE' }) },
    failed: { type: 'final', entry: assign({ outcome: 'FAILED' }) },
  },
});
