// Ordinary projects that once got a wrong verdict.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { installed, RUNNERS } from './support/runners.js';
import { ADD, MATH, spec, withSample } from './support/sample.js';

const A = 'test/a.test.js';
const fileOf = (name) => `test/${name}.test.js`;
const holdsOne = (file) => `assert.equal(fs.readFileSync('${file}', 'utf8'), 'one');`;
const IMPORTS = `import { mock } from 'node:test'; import { createRequire } from 'node:module';
import { execFileSync } from 'node:child_process';`;

/** Each has a test's body, and the file that holds `one` until an edit breaks that test. */
const EDITED = {
  'exclusive-write': [`try { fs.writeFileSync('kept', '', { flag: 'wx' }); } catch {} ${holdsOne('kept')}`, 'kept'],
  'exclusive-copy': [`try { fs.copyFileSync('package.json', 'own', 1); } catch {} ${holdsOne('own')}`, 'own'],
  'mocked-cwd': [`mock.method(process, 'cwd', () => '/elsewhere'); ${holdsOne('near')}`, 'near'],
  'emitted-exit': [`process.emit('exit', 0); ${holdsOne('late')}`, 'late'],
};
/** Each needs the folder of its own name, with one entry. */
const NEEDS_FOLDER = {
  mkdir: "try { fs.mkdirSync('mkdir'); } catch {} assert.equal(fs.readdirSync('mkdir').length, 1);",
  chdir: "process.chdir('chdir');",
  watch: "fs.watch('watch').close();",
  spawn: "execFileSync(process.execPath, ['-e', '0'], { cwd: 'spawn' });",
  copy: "fs.copyFileSync('package.json', 'copy/x'); fs.rmSync('copy/x');",
  mkdtemp: "fs.rmdirSync(fs.mkdtempSync('mkdtemp/x'));",
};

test(
  'a path is an input however a test comes to need it',
  withSample(async (sample) => {
    const [edited, needy] = [Object.entries(EDITED), Object.entries(NEEDS_FOLDER)];
    for (const [name, [body, file]] of edited) sample.write({ [fileOf(name)]: spec(IMPORTS, body), [file]: 'one' });
    for (const [name, body] of needy) sample.write({ [fileOf(name)]: spec(IMPORTS, body), [`${name}/entry`]: '' });
    await sample.expect('PASS');
    assert.equal((await sample.expect('PASS')).executed, []);
    for (const [, [, file]] of edited) sample.write({ [file]: 'two' });
    for (const [name] of needy) sample.remove(name);
    const { failures } = await sample.expect('FAIL');
    assert.equal(new Set(failures.map(({ file }) => file)).size, edited.length + needy.length);
  }),
);

fullOnly(test)(
  'spies do not see the recorder, and a file that a test builds in steps is its output',
  withSample(async (sample) => {
    const spied = `const spies = [mock.method(process, 'cwd'), mock.method(fs, 'statSync'), mock.method(fs, 'readSync')];
      fs.writeFileSync('out', 'a'); fs.appendFileSync('out', String(Math.random())); fs.readFileSync('out', 'utf8');
      execFileSync(process.execPath, ['-e', '0']);
      assert.deepEqual(spies.map((spy) => spy.mock.callCount()), [0, 0, 0]);
      assert.deepEqual(Object.keys(createRequire(import.meta.url).cache), []);`;
    await sample.write({ out: 'old', [A]: spec(IMPORTS, spied) }).expect('PASS');
    assert.equal((await sample.expect('PASS')).executed, []);
  }),
);

fullOnly(test)(
  'a failure that the recorder causes is not reported beside a real one',
  withSample(async (sample) => {
    sample.write({ ...MATH, [A]: spec('', 'structuredClone({ env: process.env });') });
    const { failures } = await sample.replace('src/math.js', 'a + b', 'a - b').expect('FAIL');
    assert.equal(
      failures.filter(({ file }) => file !== ADD).map(({ message }) => message),
      [],
    );
    await sample.replace('src/math.js', 'a - b', 'a + b').expect('PASS');
  }),
);

const MAKE = "fs.mkdirSync('generated', { recursive: true }); fs.copyFileSync('source', 'generated/out');";
const STEPS = {
  source: 'one',
  'make.js': `import fs from 'node:fs'; ${MAKE}`,
  'first/make.js': spec('', MAKE),
  'trim.js':
    "import fs from 'node:fs'; fs.writeFileSync('generated/out', fs.readFileSync('generated/out', 'utf8').trim());",
  'clean.js': "import fs from 'node:fs'; fs.rmSync('generated', { recursive: true, force: true });",
  [A]: spec('', holdsOne('generated/out')),
};
const CHECK = `node --test ${A}`;
for (const [script, source] of [
  [`node --test first/make.js && ${CHECK}`, 'one'],
  ...inFull([
    [`node make.js && node trim.js && ${CHECK}`, 'one '],
    [`node clean.js && node make.js && ${CHECK}`, 'one'],
    [`node make.js && ${CHECK} && rm -rf generated`, 'one'],
  ]),
]) {
  test(
    `a step gets what the earlier ones would leave it: ${script}`,
    withSample(async (sample) => {
      await sample.scripts({ test: script }).write(STEPS).write({ source }).expect('PASS');
      await sample.write({ source: 'two' }).expect('FAIL');
      await sample.write({ source }).expect('PASS');
    }),
  );
}

for (const cleanUp of ['rm -rf generated', ...inFull(['node clean.js'])]) {
  test(
    `a test never finds what its last run left: ${cleanUp}`,
    withSample(async (sample) => {
      sample.scripts({ test: `${cleanUp} && ${CHECK}` }).write(STEPS);
      await sample.write({ [A]: spec('', "fs.mkdirSync('generated');") }).expect('PASS');
      await sample.expect('PASS');
    }),
  );
}

fullOnly(test)(
  'tests outside a sparse checkout are not gone',
  withSample(async (sample) => {
    sample.write({ ...MATH, 'far/b.test.js': spec('', 'assert.ok(1);') }).commit();
    sample.git('sparse-checkout', 'set', 'src', 'test');
    await sample.expect('PASS');
    await sample.remove(ADD).expect('UNVERIFIED');
  }),
);

fullOnly(test)(
  'a native linter depends on its own variables, and on no others',
  withSample(async (sample) => {
    sample.install('oxlint', installed('oxlint')).scripts({ test: 'node --test', lint: 'oxlint src' });
    await sample.write(MATH).expect('PASS');
    sample.env.UNRELATED = '1';
    assert.equal((await sample.expect('PASS')).ran, []);
    sample.env.OXC_LOG = 'error';
    assert.equal((await sample.expect('PASS')).ran, ['lint']);
  }),
);

fullOnly(test)(
  "a new file shadows what swc's paths led to",
  withSample(async (sample) => {
    const jsc = { baseUrl: sample.root, paths: { '@/*': ['near/*', 'far/*'] } };
    sample.scripts({ test: 'jest' }, { type: 'commonjs' }).write({
      'jest.config.json': JSON.stringify({ transform: { '\\.js$': [installed('@swc/jest', 'jest30'), { jsc }] } }),
      'far/n.js': 'export default 1;',
      [A]: spec("import n from '@/n';", 'assert.equal(n, 1);'),
    });
    await sample.expect('PASS');
    await sample.write({ 'near/n.js': 'export default 2;' }).expect('FAIL');
  }, RUNNERS.jest30),
);

test.run();
