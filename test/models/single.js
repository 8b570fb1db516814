// One production chart, together with a model's own memory of what has happened to it.
import { getStateNodes } from 'xstate/graph';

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
 * @property {Record<string, (model: Model) => Model>} faults For each property, a broken chart that violates it.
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

const isDone = ({ now }) => now.status === 'done';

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

export function describeEvent({ type, resolved, rejected, elapsed, output, error, ...payload }) {
  if (resolved) return `${resolved} resolves ${JSON.stringify(output) ?? ''}`.trim();
  if (rejected) return `${rejected} rejects with ${String(error)}`;
  if (elapsed) return `${elapsed} elapses`;
  return Object.keys(payload).length > 0 ? `${type} ${JSON.stringify(payload)}` : type;
}

/** Takes one step of a chart, and runs none of its effects. `visit` also sees the states that it passes through. */
export function stepChart(chart, before, event, scope, visit) {
  const actions = [];
  const system = { ...scope.system, _sendInspectionEvent: ({ snapshot }) => snapshot?._nodes && visit?.(snapshot) };
  const own = { ...scope, system, actionExecutor: (action) => actions.push(action) };
  const now = before ? chart.transition(before, event, own) : chart.getInitialSnapshot(own, event.input);
  visit?.(now);
  const children = Object.entries(now.children).flatMap(([id, child]) =>
    child && child !== before?.children[id] ? [child] : [],
  );
  return { now, actions, children };
}

/** @param {Model} model @returns {import('./explore.js').Space} */
export function spaceOfChart(model) {
  const visited = new Set();
  const visit = ({ _nodes: active }) => active.forEach(({ id }) => visited.add(id));
  const inputs = model.inputs ?? [undefined];
  return {
    starts: inputs.map((input) => ({ type: 'start', ...(input && { input }) })),
    events: (step) => (isDone(step) ? [] : [...(model.events?.(step) ?? []), ...internalEvents(model, step.now)]),
    take(previous, event, scope) {
      const [before, { input }] = [previous?.now, previous ?? event];
      const { now, actions, children } = stepChart(model.chart, before, event, scope, visit);
      const started = children.map(({ src }) => src);
      const step = { previous, input, event, before, now, actions, started, memory: previous?.memory ?? model.memory };
      step.memory = { ...step.memory, ...model.remember?.(step) };
      step.hasCrashed = now.status === 'error';
      step.key = JSON.stringify([inputs.indexOf(input), now.value, now.context, now.status, step.memory]);
      return step;
    },
    describe: ({ event, now }) => `${describeEvent(event)} -> ${JSON.stringify(now.value)}`,
    isSettled: model.isSettled ?? isDone,
    unreached: () => getStateNodes(model.chart.root).flatMap(({ id }) => (visited.has(id) ? [] : id)),
  };
}
