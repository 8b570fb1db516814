// Explores a production chart together with a model's own memory of what has happened to it.
import { getAdjacencyMap, getStateNodes } from 'xstate/graph';

/**
 * @typedef {object} Model
 * @property {object} chart
 * @property {unknown[]} [inputs] Each is explored on its own.
 * @property {(state: Step) => object[]} [events] What the outside may send now. Timers and effects need no listing.
 * @property {Record<string, unknown[]>} [effects] Each effect's possible results. Any may also reject.
 * @property {Record<string, unknown[]>} [errors] What an effect may reject with; none if it never does.
 * @property {object} [memory] With `remember`: facts gathered from events alone, to hold the chart against.
 * @property {(step: Step) => object} [remember]
 * @property {Record<string, (step: Step) => boolean>} properties Each must hold after every step.
 * @property {(state: Step) => boolean} [isSettled] Must stay reachable. By default: the chart is done.
 *
 * @typedef {object} Step
 * @property {unknown} input
 * @property {object} event For an effect, with `resolved` or `rejected` as its name; for a timer, with `elapsed`.
 * @property {object} [before] The chart's snapshot before the event.
 * @property {object} now
 * @property {{ type: string, params: unknown }[]} actions
 * @property {string[]} started The effects that this step started.
 * @property {object} memory
 */

const MOST_TRANSITIONS = 1_000_000;
const START = { type: 'start' };

const isDone = ({ now }) => now.status === 'done';
const keyOf = (step) =>
  (step.key ??= JSON.stringify([step.now.value, step.now.context, step.now.status, step.memory, step.broken]));

function internalEvents(model, { _nodes: active }) {
  const endings = ({ id, src }) =>
    model.effects?.[src] === undefined
      ? []
      : [
          ...model.effects[src].map((output) => ({ type: `xstate.done.actor.${id}`, resolved: src, output })),
          ...(model.errors?.[src] ?? ['an error']).map((error) => ({
            type: `xstate.error.actor.${id}`,
            rejected: src,
            error,
          })),
        ];
  return active.flatMap((node) => [
    ...node.invoke.flatMap(endings),
    ...node.after.map(({ eventType, delay }) => ({ type: eventType, elapsed: delay })),
  ]);
}

/** The chart and its model as one logic, whose states are steps. Passing states are added to `visited` too. */
function withModel(model, input, visited) {
  const visit = ({ _nodes: active }) => active.forEach(({ id }) => visited.add(id));
  function take(previous, event, scope, move) {
    const actions = [];
    const system = { ...scope.system, _sendInspectionEvent: ({ snapshot }) => snapshot?._nodes && visit(snapshot) };
    const now = move({ ...scope, system, actionExecutor: (action) => actions.push(action) });
    visit(now);
    const before = previous?.now;
    const started = Object.entries(now.children).flatMap(([id, child]) =>
      child && child !== before?.children[id] ? [child.src] : [],
    );
    const step = { previous, input, event, before, now, actions, started, memory: previous?.memory ?? model.memory };
    step.memory = { ...step.memory, ...model.remember?.(step) };
    step.broken =
      now.status === 'error'
        ? 'no error goes unhandled'
        : Object.keys(model.properties).find((name) => !model.properties[name](step));
    return step;
  }
  return {
    getInitialSnapshot: (scope) => take(undefined, START, scope, (own) => model.chart.getInitialSnapshot(own, input)),
    transition: (step, event, scope) => take(step, event, scope, (own) => model.chart.transition(step.now, event, own)),
  };
}

function describeEvent({ type, resolved, rejected, elapsed, output, error, ...payload }) {
  if (resolved) return `${resolved} resolves ${JSON.stringify(output) ?? ''}`.trim();
  if (rejected) return `${rejected} rejects with ${String(error)}`;
  if (elapsed) return `${elapsed} elapses`;
  return Object.keys(payload).length > 0 ? `${type} ${JSON.stringify(payload)}` : type;
}

/** The search is breadth-first, so the way by which a step was first reached is a shortest one. */
function traceTo(step) {
  const event = step.previous ? step.event : { ...START, ...(step.input && { input: step.input }) };
  const line = `${describeEvent(event)} -> ${JSON.stringify(step.now.value)}`;
  return [...(step.previous ? traceTo(step.previous) : []), line];
}

function firstDeadEnd(graph, isSettled) {
  const sources = new Map(Object.keys(graph).map((key) => [key, []]));
  for (const [key, { transitions }] of Object.entries(graph)) {
    for (const { state } of Object.values(transitions)) sources.get(keyOf(state)).push(key);
  }
  // The search stops at a violation, which is reported as itself.
  const canSettle = new Set(Object.keys(graph).filter((key) => graph[key].state.broken || isSettled(graph[key].state)));
  for (const key of canSettle) for (const source of sources.get(key)) canSettle.add(source);
  return Object.entries(graph).find(([key]) => !canSettle.has(key))?.[1].state;
}

/**
 * @param {Model} model
 * @returns {{ states: number, transitions: number, violations: { property: string, trace: string[] }[] }}
 */
export function explore(model) {
  const visited = new Set();
  const traces = new Map();
  const size = { states: 0, transitions: 0 };
  function report(property, step) {
    const trace = traceTo(step);
    if (trace.length < (traces.get(property)?.length ?? Infinity)) traces.set(property, trace);
  }

  for (const input of model.inputs ?? [undefined]) {
    const graph = getAdjacencyMap(withModel(model, input, visited), {
      events: (step) => [...(model.events?.(step) ?? []), ...internalEvents(model, step.now)],
      serializeState: keyOf,
      stopWhen: (step) => step.broken !== undefined || isDone(step),
      limit: MOST_TRANSITIONS,
    });
    for (const { state, transitions } of Object.values(graph)) {
      size.states++;
      size.transitions += Object.keys(transitions).length;
      if (state.broken) report(state.broken, state);
    }
    const deadEnd = firstDeadEnd(graph, model.isSettled ?? isDone);
    if (deadEnd) report('no dead end', deadEnd);
  }

  const unreached = getStateNodes(model.chart.root).filter(({ id }) => !visited.has(id));
  if (unreached.length > 0 && traces.size === 0) {
    traces.set(
      'no unreachable state',
      unreached.map(({ id }) => `nothing leads to ${id}`),
    );
  }
  return { ...size, violations: [...traces].map(([property, trace]) => ({ property, trace })) };
}
