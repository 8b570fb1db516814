// Finds, for a property that has no fault yet, a small change to the chart that violates it.
import { getStateNodes } from 'xstate/graph';
import { firstViolations } from './explore.js';
import { provide, rewire } from './faults.js';

/** Most faults show within a few steps, so all mutants get a short search before any gets a long one. */
const SEARCHES = [300, 3000];

const rewiring = (path, value) => ({
  text: `rewire('${path}'${value ? `, '${value}'` : ''})`,
  fault: rewire(path, value),
});

function namedMutants({ implementations: { guards, actions } }) {
  const forced = Object.keys(guards).flatMap((name) =>
    [true, false].map((answer) => ({
      text: `provide({ guards: { ${name}: () => ${answer} } })`,
      fault: provide({ guards: { [name]: () => answer } }),
    })),
  );
  const silenced = Object.keys(actions).map((name) => ({
    text: `provide({ actions: { ${name}: () => {} } })`,
    fault: provide({ actions: { [name]: () => {} } }),
  }));
  return [...forced, ...silenced];
}

const under = (path, part) => Object.entries(part ?? {}).map(([key, value]) => [`${path}.${key}`, value]);
const each = ([path, value]) => (Array.isArray(value) ? under(path, value) : value ? [[path, value]] : []);
const pathTo = (node, key) => [...node.path.flatMap((name) => ['states', name]), key].join('.');

function transitionsOf(node) {
  const part = (key) => [pathTo(node, key), node.config[key]];
  const endings = each(part('invoke')).flatMap(([path, invoke]) =>
    ['onDone', 'onError'].map((key) => [`${path}.${key}`, invoke[key]]),
  );
  return [...under(...part('on')), ...under(...part('after')), part('always'), ...endings].flatMap(each);
}

function mutantsOf(chart) {
  const states = getStateNodes(chart.root);
  const nodes = [chart.root, ...states];
  const transitions = nodes.flatMap(transitionsOf);
  const removals = [
    ...transitions.flatMap(([path, { guard, actions }]) => [
      guard && `${path}.guard`,
      actions && `${path}.actions`,
      path,
    ]),
    ...nodes.flatMap((node) => ['entry', 'exit'].map((key) => node.config[key] && pathTo(node, key))),
  ];
  const starts = states.flatMap(({ parent, key }) =>
    parent.config.initial ? rewiring(pathTo(parent, 'initial'), key) : [],
  );
  const detours = states.flatMap(({ id }) =>
    transitions.map(([path, value]) => rewiring(typeof value === 'string' ? path : `${path}.target`, `#${id}`)),
  );
  return [...namedMutants(chart), ...removals.filter(Boolean).map((path) => rewiring(path)), ...starts, ...detours];
}

/** The source text of a fault, for each of the properties that some mutant violates. */
export function suggestFaults(model, properties) {
  const found = new Map();
  for (const limit of SEARCHES) {
    for (const { text, fault } of mutantsOf(model.chart)) {
      const open = properties.filter((property) => !found.has(property));
      if (open.length === 0) return found;
      try {
        for (const property of firstViolations(fault(model), open, limit).keys()) found.set(property, text);
      } catch {
        // The mutant is no chart, or not one that the model can follow.
      }
    }
  }
  return found;
}
