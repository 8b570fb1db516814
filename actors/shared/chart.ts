import {
  createActor,
  isMachineSnapshot,
  type Actor,
  type ActorOptions,
  type AnyStateMachine,
  type InspectionEvent,
} from 'xstate';
import { plainInspection, sessionOf } from './inspection.ts';
import type { Trace } from './trace.ts';

type Step = [source: string, target: string];

function recorderOf(trace: Trace, label: string | undefined): (inspection: InspectionEvent) => void {
  const steps = new WeakMap<object, Step[]>();
  return (inspection) => {
    trace.inspect?.(plainInspection(inspection));
    const { actorRef } = inspection;
    if (inspection.type === '@xstate.microstep') {
      const taken = inspection._transitions.flatMap(({ source, target = [] }) =>
        target.map(({ path }): Step => [source.path.join('.'), path.join('.')]),
      );
      if (taken.length > 0) steps.set(actorRef, [...(steps.get(actorRef) ?? []), ...taken]);
    }
    if (inspection.type !== '@xstate.snapshot' || !isMachineSnapshot(inspection.snapshot)) return;
    const { status, machine, _nodes: nodes } = inspection.snapshot;
    const event = inspection.event.type;
    const taken = steps.get(actorRef) ?? [];
    steps.delete(actorRef);
    // A timer that only re-enters its own state is a heartbeat.
    const hasMoved = taken.some(([source, target]) => source !== target || !event.startsWith('xstate.after'));
    if (!hasMoved && status === 'active' && event !== 'xstate.init') return;
    const leaves = nodes.filter(({ type }) => type === 'atomic' || type === 'final');
    const states = leaves.sort((a, b) => a.order - b.order).map(({ path }) => path.join('.'));
    const instance = sessionOf(actorRef);
    trace.record({ type: 'transition', chart: machine.id, instance, label, event, states, taken, status });
  };
}

/** XState's `createActor`, with the chart's transitions recorded. `label` tells it from others of its kind, and is stored as it is. */
export function createChart<Machine extends AnyStateMachine>(
  trace: Trace,
  machine: Machine,
  { label, ...options }: Omit<ActorOptions<Machine>, 'inspect'> & { label?: string } = {},
): Actor<Machine> {
  return createActor<AnyStateMachine>(machine, { ...options, inspect: recorderOf(trace, label) }) as Actor<Machine>;
}
