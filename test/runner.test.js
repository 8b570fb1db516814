// The suite's own runner, on test files that go wrong in each way.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inProject } from './support/folder.js';
import { PROJECT } from './support/work-tree.js';

const uvu = (code) => `import { test } from 'uvu'; test('holds', () => {}); ${code}`;
const BROKEN = {
  fails: [uvu("test('breaks', () => { throw new Error('wrong sum'); }); test.run();"), /code 1[^]*wrong sum/],
  killed: ["process.kill(process.pid, 'SIGKILL');", /SIGKILL/],
  unrun: [uvu(''), /ran no test/],
  hooked: [uvu("test.before(() => { throw new Error('no'); }); test.run();"), /0 of 1 tests ran/],
  focused: [uvu("test.only('alone', () => {}); test.run();"), /test\.only/],
};
const RUNNERS = JSON.stringify(import.meta.resolve('./support/runners.js'));
const NEEDY = `import { testUnless } from ${RUNNERS};
  if (process.env.UES_DISABLE) throw new Error('a setting got through');
  ${uvu("testUnless('a compiler', test, 'it compiles', () => {}); test.run();")}`;

function runSuite(names, env) {
  const copied = ['run.js', 'support/environment.js', 'support/matrix.js', 'support/uvu-output.js'].map(
    (file) => `test/${file}`,
  );
  const files = {
    'package.json': { type: 'module' },
    'test/needy.test.js': NEEDY,
    ...Object.fromEntries(Object.entries(BROKEN).map(([name, [code]]) => [`test/${name}.test.js`, code])),
    ...Object.fromEntries(copied.map((file) => [file, fs.readFileSync(path.join(PROJECT, file), 'utf8')])),
  };
  return inProject(files, (cwd) => {
    fs.symlinkSync(path.join(PROJECT, 'node_modules'), path.join(cwd, 'node_modules'));
    const options = { cwd, env: { PATH: process.env.PATH, NODE_V8_COVERAGE: undefined, ...env }, encoding: 'utf8' };
    return spawnSync(process.execPath, ['--test-reporter=spec', 'test/run.js', ...names], options);
  });
}

test('a file that fails, dies or leaves tests out fails the suite, with its cause, as does a skip in CI', () => {
  const { status, stdout } = runSuite([...Object.keys(BROKEN), 'needy'], { CI: 'true' });
  assert.is(status, 1);
  const reportOf = (name) => stdout.split(`✖ test/${name}.test.js`)[1].split('✖ test/')[0];
  for (const [name, [, cause]] of Object.entries(BROKEN)) assert.match(reportOf(name), cause);
  assert.match(reportOf('needy'), 'a compiler is needed in CI');
});

test("elsewhere a skip is named, the user's settings stay out, and an unknown name is refused", () => {
  const { status, stdout } = runSuite(['test/needy.test.js'], { UES_DISABLE: '1' });
  assert.is(status, 0, stdout);
  assert.match(stdout, /it compiles .*for want of a compiler/);
  assert.match(stdout, /TEST_MATRIX=full npm test\n$/);
  const unknown = runSuite(['nedy']);
  assert.equal([unknown.status, unknown.stderr], [3, 'There is no test file named nedy.\n']);
});

test.run();
