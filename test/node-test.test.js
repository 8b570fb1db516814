// What is particular to node:test: which files it runs, and what its exit code hides.
import { spawnSync } from 'node:child_process';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { inFull } from './support/matrix.js';
import { runnersInMatrix, testUnless } from './support/runners.js';
import { codesOf, MATH, spec, withSample } from './support/sample.js';

const A = 'test/a.test.cjs';
const NAMES = [
  'test.js',
  'a.test.js',
  'b-test.mjs',
  'lib/test-c.js',
  'lib/d_test.js',
  'test/deep/helper.js',
  'test/[id].js',
  '.hidden/e.test.js',
  'lib/attest.js',
  'spec/f.js',
  'spec/deep/g.js',
  'node_modules/x/h.test.js',
];

const CASES = {
  'a subtest is named by its path, and a failing todo is no failure': async (sample) => {
    const body =
      "const { describe, it } = require('node:test'); describe('outer', () => { it('later', { todo: true }, () => { throw 1; }); it('inner', () => { throw new Error('no'); }); });";
    const { failures } = await sample.write({ [A]: body }).expect('FAIL');
    assert.equal(
      failures.map(({ test, message }) => [test, message]),
      [['outer > inner', 'no']],
    );
  },
  'an error after the last test fails the file': (sample) =>
    sample
      .write({ [A]: "require('node:test')('a', () => { setImmediate(() => { throw new Error('late'); }); });" })
      .expect('FAIL'),
  'an exit before the tests are declared proves nothing': async (sample) => {
    sample.write({ 'boot.cjs': 'process.exit(0);', [A]: "require('../boot.cjs'); require('node:assert').fail();" });
    assert.equal(codesOf(await sample.expect('UNVERIFIED')), ['INCOMPLETE_RUN']);
  },
  'a command that we cannot take apart is recorded whole': async (sample) => {
    await sample.scripts({ test: 'node --test --test-shard=1/1' }).write(MATH).expect('PASS');
    assert.equal((await sample.replace('src/math.js', 'n * 7', 'n * 8').expect('PASS')).ran, []);
    await sample.replace('src/math.js', 'a + b', 'a - b').expect('FAIL');
  },
  'a filter that matches nothing is no proof': async (sample) => {
    sample.scripts({ test: 'node --test --test-name-pattern=nothing' }).write({ 'a.test.js': spec('', '') });
    assert.equal(codesOf(await sample.expect('UNVERIFIED')), ['NO_TESTS']);
  },
  ...inFull({
    'it runs the files that the plain command runs': async (sample) => {
      sample.write(Object.fromEntries(NAMES.map((name) => [name, spec('', '')])));
      for (const script of [
        'node --test',
        'node --test spec/**/*.js a.test.js',
        "node --test 'spec/**/*.js'",
        'node --test spec',
      ]) {
        const { status } = spawnSync(script, { shell: true, cwd: sample.root, env: sample.env });
        const plain = sample.takeRunLog();
        const { verdict, ran, reused } = await sample.scripts({ test: script }).verify();
        assert.is(verdict === 'PASS', status === 0 && plain.length > 0, script);
        if (status === 0)
          assert.equal(
            [...ran, ...reused].sort((a, b) => (a < b ? -1 : 1)),
            plain,
            script,
          );
      }
    },
    'tests start as early as under the plain command': (sample) =>
      sample
        .write({
          [A]: "let late = false; setImmediate(() => (late = true)); require('node:test')('early', () => require('node:assert').ok(!late));",
        })
        .expect('PASS'),
    'a plain script of assertions is a test': (sample) =>
      sample.write({ [A]: "require('node:assert').ok(true); process.exit(0);" }).expect('PASS'),
    'a forced exit is a complete run': (sample) =>
      sample
        .scripts({ test: 'node --test --test-force-exit' })
        .write({ [A]: "require('node:test')('a', () => { setInterval(() => {}, 1000); });" })
        .expect('PASS'),
    "the project's own reporter can fail the run": async (sample) => {
      sample.scripts({ test: 'node --test --test-reporter ./reporter.js' }).write({
        ...MATH,
        'reporter.js':
          'export default async function* (events) { for await (const event of events) yield event.type; }',
      });
      await sample.expect('PASS');
      await sample.replace('reporter.js', 'event.type', 'event.no.type').expect('FAIL');
    },
    'a temporary file that is appended to, read and removed is no input': async (sample) => {
      const body =
        "const f = `${process.env.HOME}/t${process.pid}`; fs.appendFileSync(f, 'a'); assert.ok(fs.readFileSync(f)); fs.unlinkSync(f);";
      await sample.write({ 'a.test.js': spec('', body) }).expect('PASS');
      assert.equal((await sample.expect('PASS')).ran, []);
    },
  }),
};

for (const [name, runner] of runnersInMatrix(['node', 'node24'])) {
  const test = suite(`node:test (${name})`);
  for (const [what, body] of Object.entries(CASES)) testUnless(runner.needs, test, what, withSample(body, runner));
  test.run();
}
