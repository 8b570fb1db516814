// Seeded properties of the receipts, through the public API, against a plain run as the oracle.
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rounds } from './support/matrix.js';
import { RUNNERS } from './support/runners.js';
import { Sample, spec } from './support/sample.js';

const SEED = 20_270_102;

/** The ways to write a function `NAME` that returns `VALUE`, each with the call that gets it. */
const FORMS = [
  ['export function NAME() { return VALUE; }', 'm.NAME()'],
  ['export const NAME = () => VALUE;', 'm.NAME()'],
  ['export const NAME = (a) => (b) => VALUE;', 'm.NAME()()'],
  ['export const NAME = [() => 0, function () { return VALUE; }];', 'm.NAME[1]()'],
  ['export const NAME = { async get() { return [0].map(() => VALUE)[0]; } };', 'await m.NAME.get()'],
  ['export class NAME { #v = () => VALUE; get v() { return this.#v(); } }', 'new m.NAME().v'],
  ['export const NAME = (() => { function* inner() { yield VALUE; } return inner; })();', 'm.NAME().next().value'],
  ['export function NAME(f = () => VALUE) { function idle() {} return f(); }', 'm.NAME()'],
];

const modules = fc.record({
  functions: fc.array(fc.record({ form: fc.constantFrom(...FORMS), isCalled: fc.boolean() }), {
    minLength: 3,
    maxLength: 6,
  }),
  padding: fc.constantFrom('', '\r\n', '/* é🧮 */\n'),
});

for (const [name, numRuns] of Object.entries({ node: rounds(2, 6), vitest4: rounds(1, 3) })) {
  test(`an edit to a function invalidates a test exactly when the test calls it (${name})`, () =>
    fc.assert(
      fc.asyncProperty(modules, async ({ functions, padding }) => {
        const sample = new Sample(RUNNERS[name]);
        const fill = (text, index, value) => text.replace('NAME', `f${'abcdef'[index]}`).replace('VALUE', value);
        const write = (edited) =>
          sample.write({
            'src/m.js': functions
              .map(({ form }, index) => padding + fill(form[0], index, index === edited ? 2 : 1))
              .join('\n'),
          });
        const calls = functions.map(({ form, isCalled }, index) =>
          isCalled ? `assert.equal(${fill(form[1], index)}, 1);` : '',
        );
        try {
          await write(-1)
            .write({ 'test/m.test.js': spec("import * as m from '../src/m.js';", calls.join('')) })
            .expect('PASS');
          for (const [index, { isCalled }] of functions.entries()) {
            const { verdict, ran } = await write(index).verify();
            assert.equal([verdict, ran.length], isCalled ? ['FAIL', 1] : ['PASS', 0]);
          }
        } finally {
          await sample.dispose();
        }
      }),
      { seed: SEED, numRuns, endOnFailure: true },
    ));
}

test('after any series of changes to files, the verdict is that of a plain run', async () => {
  const sample = new Sample();
  const files = ['data/a', 'data/b', 'data/c'];
  const changes = fc.array(fc.tuple(fc.constantFrom(...files), fc.constantFrom('good', 'bad', undefined)), {
    minLength: 1,
    maxLength: 2,
  });
  sample.write({
    'data/keep': 'good',
    'test/read.test.js': spec(
      '',
      "assert.ok(!fs.existsSync('data/a') || fs.readFileSync('data/a', 'utf8') === 'good');",
    ),
    'test/list.test.js': spec('', "assert.ok(fs.readdirSync('data').length < 4);"),
  });
  try {
    await fc.assert(
      fc.asyncProperty(changes, async (steps) => {
        for (const [file, content] of steps) {
          sample.write({ [file]: content ?? '' });
          if (content === undefined) sample.remove(file);
        }
        const { status } = spawnSync(process.execPath, ['--test'], { cwd: sample.root, env: sample.env });
        await sample.expect(status === 0 ? 'PASS' : 'FAIL');
      }),
      { seed: SEED, numRuns: rounds(5, 15), endOnFailure: true },
    );
  } finally {
    await sample.dispose();
  }
});

test.run();
