// Tests that run from a build: a task's failure is only known to be new once the baseline has been built too.
import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly } from './support/matrix.js';
import { installed } from './support/runners.js';
import { MATH, spec, withSample } from './support/sample.js';

const statusesOf = ({ failures }) => failures.map(({ file, test: name, status }) => `${file} ${name} ${status}`).sort();

/** One test is broken before the task, and another in it. */
async function failInTask(sample, build, out, edit = () => {}) {
  sample
    .install('esbuild', installed('esbuild'))
    .scripts({ pretest: build, test: `node --test ${out}/test/*.test.js` });
  sample.write({ ...MATH, '.gitignore': `node_modules\n${out}\n` }).replace('src/math.js', 'LIMIT = 10', 'LIMIT = 11');
  await sample.commit().expect('FAIL');
  const run = await (await sample.supervisor()).startRun({ task: 'Change add()', env: sample.env });
  edit(sample.replace('src/math.js', 'a + b', 'a - b'));
  return statusesOf(await run.verify());
}
const compile = (out) => `esbuild 'src/*.js' 'test/*.js' --outdir=${out}`;
const addTest = (sample) => sample.write({ 'test/new.test.js': spec('', 'assert.fail();') });

test(
  'in a task the baseline is built in its copy, and a plain verification does not wait for that',
  withSample(async (sample) => {
    assert.equal(await failInTask(sample, `rm -rf dist && ${compile('dist')}`, 'dist', addTest), [
      'dist/test/add.test.js check 1 new',
      'dist/test/add.test.js check 2 already-failing',
      'dist/test/new.test.js check 1 new',
    ]);
    assert.match(sample.read('dist/src/math.js'), 'a - b');
    fs.rmSync(sample.path('.git/ues/v1/baselines'), { recursive: true });
    assert.ok((await sample.expect('FAIL')).failures.every(({ status }) => status === 'unknown'));
  }),
);

fullOnly(test)(
  "a test that only the work tree's build made is not taken for the baseline's",
  withSample(async (sample) => {
    assert.ok(
      (await failInTask(sample, compile('made'), 'made', addTest)).includes('made/test/new.test.js check 1 unknown'),
    );
  }),
);

fullOnly(test)(
  'a build that may write among the installed packages is not run on the baseline',
  withSample(async (sample) => {
    sample.write({ 'node_modules/client/package.json': '{}' });
    const statuses = await failInTask(sample, `cp src/math.js node_modules/client && ${compile('dist')}`, 'dist');
    assert.equal(statuses, ['dist/test/add.test.js check 1 unknown', 'dist/test/add.test.js check 2 unknown']);
    assert.match(sample.read('node_modules/client/math.js'), 'a - b');
  }),
);

test.run();
