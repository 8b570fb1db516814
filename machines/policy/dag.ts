import type { Effect } from '../contracts/gate.ts';

/** SKIPPED: nothing had to run. STALE: its inputs moved, and its result was discarded. */
export type NodeOutcome = 'DONE' | 'FAILED' | 'CANCELLED' | 'STALE' | 'SKIPPED';

export interface DagNode {
  id: string;
  effect: Effect;
  after: string[];
  status: 'PENDING' | 'RUNNING' | NodeOutcome;
}

function mayOverlap(a: Effect, b: Effect): boolean {
  if (a === 'SOURCE_WRITE' || b === 'SOURCE_WRITE') return false;
  const onlyReads = (effect: Effect): boolean => effect === 'PURE' || effect === 'READ_ONLY';
  return a === 'PROCESS_MUTATION' || b === 'PROCESS_MUTATION' ? onlyReads(a) || onlyReads(b) : true;
}

function statusesBefore(node: DagNode, nodes: DagNode[]): (DagNode['status'] | undefined)[] {
  return node.after.map((id) => nodes.find((other) => other.id === id)?.status);
}

export function withStatus(nodes: DagNode[], ids: string[], status: DagNode['status']): DagNode[] {
  return nodes.map((node) => (ids.includes(node.id) ? { ...node, status } : node));
}

export function idsWith(nodes: DagNode[], status: DagNode['status']): string[] {
  return nodes.filter((node) => node.status === status).map(({ id }) => id);
}

/** The waiting nodes that can never run, because one that they need did not pass. */
export function doomed(nodes: DagNode[]): string[] {
  const isLost = (status: string | undefined): boolean => ['FAILED', 'CANCELLED', 'STALE'].includes(status ?? '');
  return idsWith(
    nodes.filter((node) => statusesBefore(node, nodes).some(isLost)),
    'PENDING',
  );
}

/** The first waiting node that may start beside those that are running. */
export function nextToStart(nodes: DagNode[]): string | undefined {
  const running = nodes.filter(({ status }) => status === 'RUNNING');
  return nodes.find(
    (node) =>
      node.status === 'PENDING' &&
      statusesBefore(node, nodes).every((status) => status === 'DONE' || status === 'SKIPPED') &&
      running.every(({ effect }) => mayOverlap(effect, node.effect)),
  )?.id;
}
