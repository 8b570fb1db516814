// Generated modules are really evaluated, before and after an edit. Whenever the rules spare a test, it sees the same.
import vm from 'node:vm';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { outlineOf } from '../actors/shared/parsing/outline.ts';
import { provisoOfEdit } from '../machines/policy/reach/edit-reach.ts';
import { joinReads, readerOfExports } from '../machines/policy/reach/export-reads.ts';
import { FunctionMatcher } from '../machines/policy/reach/function-match.ts';
import { provisosHold } from '../machines/policy/reach/provisos.ts';
import { rounds } from './support/matrix.js';
import { installed } from './support/runners.js';

const NAMES = ['a', 'b', 'c'];
const PARAMETERS = ['exports', 'import', 'exportAll', 'exportName'].map((name) => `__vite_ssr_${name}__`);
const name = fc.constantFrom(...NAMES);
const digit = fc.integer({ min: 0, max: 2 });
/** One of the templates, with X, Y and N filled in. */
const oneOf = (...templates) =>
  fc
    .tuple(fc.constantFrom(...templates), name, name, digit)
    .map(([text, x, y, n]) => text.replaceAll('X', x).replaceAll('Y', y).replaceAll('N', n));

/** `@` stands for the declared name. */
const declaration = fc
  .tuple(
    fc.constantFrom('', 'export ', 'export '),
    oneOf(
      'const @ = N;',
      'var @ = [X];',
      'const @ = [a];',
      'const @ = { X: b };',
      'const @ = see(N);',
      'const @ = { X() { return N; } };',
      'const @ = () => { return typeof X; };',
      'function @() { return N; }',
      'function @(p = typeof N) { return [p, X]; }',
      'function @(p) { return X(); }',
      'function @() { return this && Object.keys(this); }',
      'function @() { return eval("typeof X"); }',
      'class @ { X() { return Y; } }',
      'class @ { static v = see(N); }',
    ),
  )
  .map((words) => words.join(''));
const slot = fc.option(declaration, { nil: '', freq: 6 });
const probe = oneOf('m.X', 'm.X()', 'm.X.length', 'new m.X().Y()', 'all.inner.X()', 'all.X', 'renamed');
const wideProbe = oneOf('Object.keys(m)', "'X' in all", "all.inner['X']", '({ ...all.inner })');
const probes = fc.array(fc.oneof({ arbitrary: probe, weight: 8 }, wideProbe), { minLength: 1, maxLength: 4 });

const sourceOf = (slots) => `export {};\n${slots.map((text, at) => text.replace('@', NAMES[at])).join('\n')}`;
const BARREL = "export * from './m.js';\nexport * as inner from './m.js';\nexport { c as renamed } from './m.js';";
const testOf = (expressions) =>
  [
    "import * as m from './m.js'; import * as all from './all.js'; import { renamed } from './all.js';",
    ...expressions.map((expression) => `try { see(${expression}); } catch (error) { see(error.name); }`),
  ].join('\n');

const transformed = new Map();

/** Runs the modules as Vitest would. A probe in each function stands in for V8's coverage. */
async function evaluate(sources) {
  const { moduleRunnerTransform } = await import(`${installed('vite', 'vitest4')}/dist/node/index.js`);
  const seen = [];
  const modules = new Map();
  const describe = (_, value) => (typeof value === 'function' ? 'function' : value);
  const see = (value) => seen.push(JSON.stringify(value, describe)) && value;

  async function load(file) {
    if (modules.has(file)) return modules.get(file).namespace;
    const source = sources[file];
    if (!transformed.has(source)) transformed.set(source, await moduleRunnerTransform(source, null, file, source));
    const { code } = transformed.get(source);
    const text = `async (${PARAMETERS.join()}) => {{${code.replaceAll('"./', '"/')}\n}}`;
    const module = { namespace: Object.create(null), emitted: outlineOf(file, text, 'emitted'), ran: [] };
    modules.set(file, module);
    const probed = module.emitted.functions.reduceRight(
      (rest, { start, bodyStart, end }) =>
        `${rest.slice(0, bodyStart + 1)}ran(${start},${end});${rest.slice(bodyStart + 1)}`,
      text,
    );
    const expose = (key, get) => Object.defineProperty(module.namespace, key, { get, enumerable: true });
    const exposeAll = (other) => Object.keys(other).forEach((key) => expose(key, () => other[key]));
    const run = vm.compileFunction(`'use strict'; return ${probed}`, ['see', 'ran']);
    await run(see, (...range) => module.ran.push(...range))(module.namespace, load, exposeAll, expose);
    return module.namespace;
  }

  await load('/test.js').catch((error) => see(error.name));
  return { seen, modules };
}

function usageOf(file, source, { emitted, ran }) {
  const outline = outlineOf(file, source, 'source');
  const script = { ran, quoted: [] };
  const functions = new FunctionMatcher(outline, emitted).used(script).join(' ');
  return {
    path: file,
    outline,
    used: ['', functions, '', joinReads([readerOfExports(file, outline, emitted)(script)])],
  };
}

test('a test that the rules spare sees the same after the edit', async () => {
  const numRuns = rounds(150, 600);
  const tally = { rerun: 0, spared: 0, sparedOnTerms: 0 };
  const edits = fc.array(fc.tuple(fc.nat(NAMES.length - 1), slot), { minLength: 8, maxLength: 8 });
  const property = fc.asyncProperty(
    fc.tuple(...NAMES.map(() => slot)),
    probes,
    edits,
    async (slots, expressions, all) => {
      const before = { '/m.js': sourceOf(slots), '/all.js': BARREL, '/test.js': testOf(expressions) };
      const was = await evaluate(before);
      const ran = new Map(Array.from(was.modules, ([file, module]) => [file, usageOf(file, before[file], module)]));
      const { outline, used } = ran.get('/m.js');
      for (const edited of all
        .map((edit) => sourceOf(slots.with(...edit)))
        .filter((text) => text !== before['/m.js'])) {
        const proviso = provisoOfEdit(outline, outlineOf('/m.js', edited, 'source'), used);
        const isSpared = proviso !== undefined && provisosHold([{ path: '/m.js', proviso }], [...ran.values()]);
        tally[isSpared ? (proviso.exports.length > 0 ? 'sparedOnTerms' : 'spared') : 'rerun']++;
        if (isSpared) assert.equal((await evaluate({ ...before, '/m.js': edited })).seen, was.seen);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns });
  for (const [kind, count] of Object.entries(tally))
    assert.ok(count >= numRuns / 3, `only ${count} cases were ${kind}`);
});

test.run();
