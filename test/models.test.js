// A checker that finds nothing is worth only as much as its power to find a planted fault.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { allModels } from './models/all.js';
import { explore, firstViolations } from './models/explore.js';
import { inChart, rewire } from './models/faults.js';
import { suggestFaults } from './models/mutants.js';

const MODELS = Object.fromEntries((await allModels()).map(({ name, model }) => [name, model]));

function traceOf(model, property) {
  assert.type(model.faults?.[property], 'function', 'The property has no entry in `faults`.');
  const trace = firstViolations(model.faults[property](model), [property]).get(property);
  assert.ok(trace, 'The property holds of its broken chart.');
  return trace;
}

for (const [name, model] of Object.entries(MODELS)) {
  test(`${name} has a model, whose faults all belong to properties`, () => {
    const strays = Object.keys(model.faults).filter((property) => !(property in model.properties));
    assert.equal(strays, []);
  });
  for (const property of Object.keys(model?.properties ?? {})) {
    test(`${name}: a broken chart violates "${property}"`, () => void traceOf(model, property));
  }
}

const OF_EVERY_MODEL = [
  ['no dead end', 'supervision', rewire('states.stopping.invoke')],
  ['no dead end', 'proving', inChart('workspace', rewire('states.snapshot.states.stale.on.CAPTURE'))],
  ['no unreachable state', 'request', rewire('states.forgotten', {})],
  ['no error goes unhandled', 'gate', rewire('states.running.invoke.onError')],
  ['attempts stay within the limit', 'request', MODELS.request.faults['attempts stay within the limit']],
];

for (const [property, name, fault] of OF_EVERY_MODEL) {
  test(`${name}: the full search reports "${property}"`, () => {
    const { violations } = explore(fault(MODELS[name]));
    assert.ok(violations.find((found) => found.property === property)?.trace.length > 0, JSON.stringify(violations));
  });
}

test('a PASS for an old generation is found, with the shortest trace', () => {
  const trace = traceOf(MODELS.verifier, 'PASS needs a proof for the current generation');
  assert.equal(trace.map((line) => line.split(' -> ')[0]).slice(1), [
    'GENERATION {"generation":2}',
    'check resolves {"generation":1,"isProven":true}',
    'audit resolves {"isDeferred":false}',
    'windDown resolves',
  ]);
});

test('a fault is suggested for a property that can be violated, and for no other', () => {
  const model = { ...MODELS.request, properties: { ...MODELS.request.properties, empty: () => true } };
  assert.equal(Object.fromEntries(suggestFaults(model, ['attempts stay within the limit', 'empty'])), {
    'attempts stay within the limit': 'provide({ guards: { mayAskAgain: () => true } })',
  });
});

test.run();
