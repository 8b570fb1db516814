import { assign, enqueueActions, setup } from 'xstate';
import { doomed, idsWith, nextToStart, withStatus, type DagNode, type NodeOutcome } from './policy/dag.ts';

export interface DagResult {
  nodes: DagNode[];
  /** The nodes that waited for each other, or for one that does not exist. */
  deadlocked: string[];
}

export interface NodeStart {
  id: string;
  /** Another process or an earlier node may have changed what the last check found. */
  mustCheck: boolean;
}

type DagEvent = { type: 'SETTLED'; id: string; status: NodeOutcome } | { type: 'CANCEL' };

/** Runs nodes in dependency order, overlapping those whose effects allow it. */
export const dagMachine = setup({
  types: {
    context: {} as DagResult & { isCheckStale: boolean },
    input: {} as { nodes: DagNode[]; isCheckStale: boolean },
    events: {} as DagEvent,
    output: {} as DagResult,
  },
  actions: {
    /** Must lead to exactly one SETTLED for the node. */
    startNode: (_event, _node: NodeStart) => {},
    cancelWaiting: assign({
      nodes: ({ context: { nodes } }) => withStatus(nodes, idsWith(nodes, 'PENDING'), 'CANCELLED'),
    }),
  },
  guards: {
    someAreDoomed: ({ context }) => doomed(context.nodes).length > 0,
    oneCanStart: ({ context }) => nextToStart(context.nodes) !== undefined,
    someRun: ({ context }) => idsWith(context.nodes, 'RUNNING').length > 0,
    someWait: ({ context }) => idsWith(context.nodes, 'PENDING').length > 0,
  },
}).createMachine({
  id: 'dag',
  context: ({ input }) => ({ ...input, deadlocked: [] }),
  output: ({ context }) => context,
  initial: 'scheduling',
  states: {
    scheduling: {
      always: [
        {
          guard: 'someAreDoomed',
          actions: assign({ nodes: ({ context: { nodes } }) => withStatus(nodes, doomed(nodes), 'CANCELLED') }),
        },
        {
          guard: 'oneCanStart',
          actions: enqueueActions(({ context: { nodes, isCheckStale }, enqueue }) => {
            const id = nextToStart(nodes) ?? '';
            enqueue.assign({ nodes: withStatus(nodes, [id], 'RUNNING') });
            enqueue({ type: 'startNode', params: { id, mustCheck: isCheckStale } });
          }),
        },
        { guard: 'someRun', target: 'waiting' },
        { guard: 'someWait', target: 'deadlocked' },
        { target: 'settled' },
      ],
    },
    waiting: {
      on: {
        SETTLED: {
          guard: ({ context, event }) => idsWith(context.nodes, 'RUNNING').includes(event.id),
          target: 'scheduling',
          actions: assign(({ context, event }) => ({
            nodes: withStatus(context.nodes, [event.id], event.status),
            isCheckStale: context.isCheckStale || event.status !== 'SKIPPED',
          })),
        },
        CANCEL: { actions: 'cancelWaiting' },
      },
    },
    deadlocked: {
      type: 'final',
      entry: [assign({ deadlocked: ({ context }) => idsWith(context.nodes, 'PENDING') }), 'cancelWaiting'],
    },
    settled: { type: 'final' },
  },
});
