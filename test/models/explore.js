// Breadth-first search of all that a model allows, so the way by which a step is first reached is a shortest one.
import { getAdjacencyMap } from 'xstate/graph';
import { spaceOfChart } from './single.js';

/**
 * @typedef {object} Space
 * @property {object[]} starts The events that lead to the first steps.
 * @property {(step: object) => object[]} events
 * @property {(previous: object | undefined, event: object, scope: object) => object} take Steps with one `key` are one state.
 * @property {(step: object) => string} describe
 * @property {(step: object) => boolean} isSettled
 * @property {() => string[]} unreached
 */

const MOST_TRANSITIONS = 1_000_000;
const UNHANDLED = 'no error goes unhandled';
const ROOT = { key: 'root' };
const ENOUGH = Symbol('The search may stop.');

const spaceOf = (model) => model.space?.(model) ?? spaceOfChart(model);
const keyOf = ({ key, broken = '' }) => key + broken;
const traceTo = (space, step) => [...(step.previous ? traceTo(space, step.previous) : []), space.describe(step)];

/** `judge` names what a step has broken, if the search is to go no further from there. */
function search(space, judge) {
  function transition(previous, event, scope) {
    const step = space.take(previous === ROOT ? undefined : previous, event, scope);
    step.broken = step.hasCrashed ? UNHANDLED : judge(step);
    return step;
  }
  const { [ROOT.key]: _root, ...graph } = getAdjacencyMap(
    { getInitialSnapshot: () => ROOT, transition },
    {
      events: (step) => (step === ROOT ? space.starts : space.events(step)),
      serializeState: keyOf,
      stopWhen: (step) => step.broken !== undefined,
      limit: MOST_TRANSITIONS,
    },
  );
  return graph;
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

/** @returns {{ states: number, transitions: number, violations: { property: string, trace: string[] }[] }} */
export function explore(model) {
  const space = spaceOf(model);
  const properties = Object.entries(model.properties);
  const graph = search(space, (step) => properties.find(([, holds]) => !holds(step))?.[0]);
  const traces = new Map();
  const size = { states: 0, transitions: 0 };
  for (const { state, transitions } of Object.values(graph)) {
    size.states++;
    size.transitions += Object.keys(transitions).length;
    if (state.broken && !traces.has(state.broken)) traces.set(state.broken, traceTo(space, state));
  }
  const deadEnd = firstDeadEnd(graph, space.isSettled);
  if (deadEnd) traces.set('no dead end', traceTo(space, deadEnd));
  const unreached = space.unreached().map((id) => `nothing leads to ${id}`);
  if (unreached.length > 0 && traces.size === 0) traces.set('no unreachable state', unreached);
  return { ...size, violations: [...traces].map(([property, trace]) => ({ property, trace })) };
}

/** The shortest trace for each of these properties that is violated within `limit` steps. It stops once it has them all. */
export function firstViolations(model, properties, limit = MOST_TRANSITIONS) {
  const space = spaceOf(model);
  const traces = new Map();
  let steps = 0;
  try {
    search(space, (step) => {
      for (const name of properties) {
        if (!traces.has(name) && !model.properties[name](step)) traces.set(name, traceTo(space, step));
      }
      if (traces.size === properties.length || ++steps >= limit) throw ENOUGH;
    });
  } catch (error) {
    if (error !== ENOUGH) throw error;
  }
  return traces;
}
