// Scripts as people write them, run for real.
import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { installed, missingProgram, RUNNERS, testUnless } from './support/runners.js';
import { ADD, codesOf, HALF, MATH, spec, withSample } from './support/sample.js';

const MOCHA = { ...RUNNERS.node, script: 'mocha', header: 'const test = it;', packages: { mocha: installed('mocha') } };
const UVU = {
  ...RUNNERS.node,
  script: 'uvu test',
  header: "import { test } from 'uvu';",
  packages: { uvu: installed('uvu') },
};
const config = (settings) => ({ 'ues.config.json': JSON.stringify(settings) });
const BUILD =
  "import fs from 'node:fs'; fs.mkdirSync('generated', { recursive: true }); for (const f of fs.readdirSync('src')) fs.copyFileSync('src/' + f, 'generated/' + f);";
const BUILT = {
  'build.js': BUILD,
  'src/a.js': 'export const a = () => 1;',
  'test/a.test.js': spec("import { a } from '../generated/a.js';", 'assert.equal(a(), 1);'),
};

test(
  'another Node runner is one recorded unit',
  withSample(async (sample) => {
    assert.equal((await sample.write(MATH).expect('PASS')).ran, ['test']);
    assert.equal(
      (await sample.write({ 'README.md': '' }).replace('src/math.js', 'n * 7', 'n * 8').expect('PASS')).reused,
      ['test'],
    );
    const [failure] = (await sample.replace('src/math.js', 'n / 2', 'n / 4').expect('FAIL')).failures;
    assert.equal([failure.test, failure.location.file], ['check 1', HALF]);
    assert.equal(codesOf(await sample.replace('src/math.js', 'return n / 4', 'process.exit(0)').expect('UNVERIFIED')), [
      'INCOMPLETE_RUN',
    ]);
  }, MOCHA),
);

test(
  'a gate declared file by file has a receipt for each',
  withSample(async (sample) => {
    sample.write({ ...MATH, ...config({ gates: { unit: { command: 'node {file}', files: ['test/*.test.js'] } } }) });
    for (const file of [ADD, HALF]) sample.write({ [file]: `${sample.read(file)}test.run();` });
    assert.equal((await sample.expect('PASS')).ran, [ADD, HALF]);
    assert.equal((await sample.replace('src/math.js', 'n / 2', 'n / 4').expect('FAIL')).ran, [HALF]);
  }, UVU),
);

test(
  'a build step runs before the tests, and again when its input or its output changes',
  withSample(async (sample) => {
    sample.scripts({ build: 'node build.js', pretest: 'npm run build', test: 'node --test' }).write(BUILT);
    await sample.expect('PASS');
    assert.equal((await sample.write({ 'README.md': '' }).expect('PASS')).ran, []);
    assert.equal((await sample.remove('generated').expect('PASS')).ran, ['pretest']);
    await sample.replace('src/a.js', '1', '2').expect('FAIL');
  }),
);

fullOnly(test)(
  'a build never skips its clean',
  withSample(async (sample) => {
    sample.scripts({ build: 'rm -rf generated && node build.js', test: 'npm run build && node --test' }).write(BUILT);
    await sample.expect('PASS');
    assert.equal((await sample.expect('PASS')).ran, []);
    await sample.remove('src/a.js').expect('FAIL');
  }),
);

test(
  'a failed step cancels the ones after it, and not the ones beside it',
  withSample(async (sample) => {
    sample
      .scripts({ test: 'node first.js && node --test', lint: 'node lint.js' })
      .write({ ...MATH, 'first.js': 'process.exit(1);', 'lint.js': '' });
    const { executed, ran, notes } = await sample.expect('FAIL');
    assert.equal(executed, []);
    assert.ok(ran.includes('lint'));
    assert.match(notes.join(), 'Not run');
  }),
);

test(
  'a row of linters and type checkers does not wait for each other, and the steps around it keep their order',
  withSample(async (sample) => {
    const tool = (code) => `#!/usr/bin/env node\nimport('node:fs').then((fs) => { ${code} });`;
    const reports = tool("console.log(fs.readFileSync('made', 'utf8')); process.exit(1);");
    sample
      .scripts({ test: 'node make.js && xo && prettier --check . && node --test' })
      .write({ ...MATH, 'make.js': tool("fs.writeFileSync('made', 'was made');"), '.gitignore': 'made\nnode_modules' });
    for (const name of ['xo', 'prettier']) {
      sample.write({ [`node_modules/.bin/${name}`]: reports });
      fs.chmodSync(sample.path(`node_modules/.bin/${name}`), 0o755);
    }
    const { executed, failures } = await sample.expect('FAIL');
    assert.equal(failures.map(({ gate, message }) => `${gate} ${message}`).sort(), [
      'test: prettier was made',
      'test: xo was made',
    ]);
    assert.equal(executed, []);
  }),
);

fullOnly(test)(
  'checks that only read run side by side',
  withSample(async (sample) => {
    const meeting = new Rendezvous(sample);
    sample
      .scripts({ test: 'node --test', lint: 'node wait.js' })
      .write({ 'wait.js': `await ${meeting.wait};`, 'test/a.test.js': spec('', `await ${meeting.wait};`) });
    const verifying = sample.expect('PASS');
    const { CPU_HEAVY } = await (await sample.supervisor()).leases();
    const running = [await meeting.next(), ...(CPU_HEAVY.cap > 1 ? [await meeting.next()] : [])];
    meeting.close();
    for (const one of running) one.release();
    await verifying;
  }),
);

fullOnly(test)(
  'gates that wait for each other are reported',
  withSample(async (sample) => {
    const result = await sample
      .write(config({ gates: { a: { command: 'true', after: ['b'] }, b: { command: 'true', after: ['a'] } } }))
      .expect('UNVERIFIED');
    assert.match(result.reasons[0].message, /\ba\b.*\bb\b|\bb\b.*\ba\b/);
  }),
);

test(
  'a masked exit code hides nothing',
  withSample((sample) =>
    sample.write(MATH).scripts({ test: 'node --test || true' }).replace('src/math.js', 'a + b', 'a - b').expect('FAIL'),
  ),
);

fullOnly(test)(
  'a script that is not understood runs whole, and may write reports that git ignores',
  withSample(async (sample) => {
    sample
      .write(MATH)
      .scripts({ test: 'mkdir -p generated; for f in test/*; do node $f > generated/last.log || exit 1; done' });
    await sample.expect('PASS');
    assert.equal((await sample.expect('PASS')).ran, []);
    await sample.write({ 'README.md': '' }).expect('PASS');
    await sample.replace('src/math.js', 'a + b', 'a - b').expect('FAIL');
  }),
);

fullOnly(test)(
  'declared inputs narrow a gate that cannot be observed',
  withSample(async (sample) => {
    sample.write({
      'data/a': 'good',
      ...config({ gates: { data: { command: 'grep -q good data/a', inputs: ['data'] } } }),
    });
    await sample.expect('PASS');
    assert.equal((await sample.write({ other: '' }).expect('PASS')).ran, []);
    await sample.write({ 'data/a': 'bad' }).expect('FAIL');
  }),
);

fullOnly(test)(
  'the shape follows the change, and DEEP runs integration gates fresh',
  withSample(async (sample) => {
    sample.write({
      ...MATH,
      'e2e.js': '',
      ...config({ gates: { unit: { command: 'node --test' }, e2e: { command: 'node e2e.js', integration: true } } }),
    });
    await sample.expect('PASS');
    const shapeAndRan = ({ shape, ran }) => [shape, ran];
    assert.equal(shapeAndRan(await sample.replace('src/math.js', 'a + b', 'b + a').expect('PASS')), ['TINY', [ADD]]);
    assert.equal(shapeAndRan(await sample.expect('PASS', { risk: 'high' })), ['DEEP', ['e2e']]);
    await sample.replace('src/math.js', 'b + a', 'b - a').expect('FAIL');
    assert.equal(shapeAndRan(await sample.replace('src/math.js', 'b - a', 'a + b').expect('PASS')), ['DEEP', ['e2e']]);
  }),
);

fullOnly(test)(
  'a coverage threshold is a check',
  withSample(async (sample) => {
    sample.install('c8', installed('c8')).write({ ...MATH, '.gitignore': 'node_modules\ncoverage\n' });
    await sample.scripts({ test: 'c8 --check-coverage --lines 0 --functions 60 node --test' }).expect('PASS');
    sample.replace('src/math.js', 'export const', 'export function more() {}\nexport const');
    assert.equal((await sample.expect('FAIL')).failures[0].gate, 'coverage');
    await sample.write(config({ coverage: 'release' })).expect('PASS');
    await sample.expect('FAIL', { release: true });
  }),
);

test(
  'workspace members are gates of their own, and the command finds the root from one',
  withSample(async (sample) => {
    const member = (name, more) => JSON.stringify({ name, type: 'module', scripts: { test: 'node --test' }, ...more });
    sample
      .scripts({ test: 'npm test --workspaces' }, { workspaces: ['packages/*'] })
      .link('node_modules/core', '../packages/core');
    sample.write({
      'packages/core/package.json': member('core', { main: 'index.js' }),
      'packages/core/index.js': 'export const one = () => 1, two = () => 2;',
      'packages/core/a.test.js': spec("import { one } from './index.js';", 'assert.equal(one(), 1);'),
      'packages/app/package.json': member('app', { dependencies: { core: '*' } }),
      'packages/app/b.test.js': spec("import { two } from 'core';", 'assert.equal(two(), 2);'),
    });
    await sample.expect('PASS');
    sample.replace('packages/core/index.js', '2', '3');
    const { ran, failures } = JSON.parse((await sample.cli(['verify', '--json'], { cwd: 'packages/core' })).stdout);
    assert.equal([ran, failures[0].rerun], [['packages/app/b.test.js'], 'cd packages/app && node --test b.test.js']);
  }),
);

fullOnly(test)(
  'an edit inside a submodule counts',
  withSample(async (sample) => {
    sample.write({ '../library/value': 'good' });
    for (const args of [
      ['init', '-q'],
      ['add', '.'],
      ['commit', '-qm', 'Save'],
    ])
      sample.git('-C', '../library', ...args);
    sample.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', sample.path('../library'), 'vendor');
    await sample.scripts({ test: 'grep -q good vendor/value' }).expect('PASS');
    await sample.write({ 'vendor/value': 'bad' }).expect('FAIL');
  }),
);

fullOnly(testUnless)(
  missingProgram('make'),
  test,
  'make test is found, and runs whole',
  withSample(async (sample) => {
    await sample
      .remove('package.json')
      .write({ Makefile: 'test:\n\tgrep -q good value\n', value: 'good' })
      .expect('PASS');
    assert.equal((await sample.expect('PASS')).ran, []);
    await sample.write({ value: 'bad' }).expect('FAIL');
  }),
);

for (const name of ['node', ...inFull(['vitest4'])]) {
  test(
    `a release runs everything, and a test that escaped its receipt is widened (${name})`,
    withSample(async (sample) => {
      // A file's time is no input, so this test can break under a valid receipt.
      const body = "assert.ok(fs.statSync('stamp').mtimeMs < 2e12);";
      sample.write({ ...MATH, stamp: '', 'test/time.test.js': spec('', body), 'last.js': '' });
      await sample.scripts({ test: sample.runner.script, 'release:verify': 'node last.js' }).expect('PASS');
      const fresh = await sample.expect('PASS', { release: true });
      assert.equal([fresh.executed, fresh.reused, fresh.shape], [[ADD, HALF, 'test/time.test.js'], [], 'RELEASE']);
      assert.ok(fresh.ran.includes('release:verify'));
      assert.equal((await sample.expect('PASS')).ran, []);

      fs.utimesSync(sample.path('stamp'), 3e9, 3e9);
      assert.match((await sample.expect('FAIL', { release: true })).notes.join(), 'Escape: test/time.test.js');
      await sample.expect('FAIL');
      fs.utimesSync(sample.path('stamp'), 1e9, 1e9);
      await sample.expect('PASS');
      assert.equal((await sample.write({ 'README.md': '' }).expect('PASS')).ran, ['test/time.test.js']);
    }, RUNNERS[name]),
  );
}

test.run();
