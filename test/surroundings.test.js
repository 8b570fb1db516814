// What a caller's shell, git hook or host, or an earlier run, leaves around a verification.
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { answerHook } from '../dist/index.js';
import { HOSTS } from './support/hook-hosts.js';
import { fullOnly } from './support/matrix.js';
import { RUNNERS, testUnless } from './support/runners.js';
import { ADD, HALF, MATH, spec, withSample } from './support/sample.js';

test(
  "the variables of a git hook and of an outer test runner reach neither git nor the project's tests",
  withSample(async (sample) => {
    sample.write({ ...MATH, [HALF]: spec('', 'assert.equal(process.env.GIT_DIR, undefined);') });
    sample.scripts({ test: 'node --test --test-shard=1/1' }).commit().replace('src/math.js', 'a + b', 'a - b');
    sample.git('init', '-q', '../other');
    const other = path.join(sample.home, 'other');
    const inherited = { GIT_DIR: `${other}/.git`, GIT_WORK_TREE: other, NODE_TEST_CONTEXT: 'child-v8' };
    const { code, stdout } = await sample.cli(['verify', '--json'], { env: { ...sample.env, ...inherited } });
    const failures = JSON.parse(stdout).failures.map(({ location, status }) => [location.file, status]);
    assert.equal([code, failures, fs.existsSync(`${other}/.git/ues`)], [1, [[ADD, 'new']], false]);
  }),
);

fullOnly(testUnless)(
  RUNNERS.node24.needs,
  test,
  'a pass under one Node is no proof for another',
  withSample(async (sample) => {
    const body = `assert.equal(process.version, '${process.version}');`;
    await sample.write({ [ADD]: spec('', body) }).expect('PASS');
    sample.env.PATH = [path.dirname(RUNNERS.node24.node), sample.env.PATH].join(path.delimiter);
    await sample.expect(fs.realpathSync(RUNNERS.node24.node) === process.execPath ? 'PASS' : 'FAIL');
  }),
);

fullOnly(test)(
  "a child that keeps a check's output open holds up no verdict",
  withSample(async (sample) => {
    const leaves = `import { spawn } from 'node:child_process';
      spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'inherit', detached: true }).unref();`;
    sample.write({ ...MATH, 'lint.js': leaves }).scripts({ test: `node --test ${HALF}`, lint: 'node lint.js' });
    await sample.expect('PASS', { timeoutMs: 60_000 });
  }),
);

fullOnly(test)(
  "a hook checks the agent's own work tree, though the host's variable names the main checkout",
  withSample(async (sample) => {
    const tree = '.claude/worktrees/second';
    sample.write(MATH).commit().git('worktree', 'add', '-q', tree);
    sample.replace(`${tree}/src/math.js`, 'a + b', 'a - b');
    const host = HOSTS.claude(sample.path(tree));
    const env = { ...sample.env, CLAUDE_PROJECT_DIR: sample.root, UES_RESIDENT: 'false' };
    const { output } = await answerHook({ host: 'claude', input: JSON.stringify(host.stop(false)), env });
    assert.match(host.blockOf(output), `${ADD} > check 1 (new)`);
  }),
);

test(
  'past its size cap the state loses its oldest caches, and keeps the new receipts',
  withSample(async (sample) => {
    const old = '.git/ues/v1/evidence/old.txt';
    fs.truncateSync(sample.write({ ...MATH, [old]: '' }).path(old), 2 ** 28 + 1);
    fs.utimesSync(sample.path(old), 1e9, 1e9);
    await sample.expect('PASS');
    assert.equal([fs.existsSync(sample.path(old)), (await sample.expect('PASS')).ran], [false, []]);
  }),
);

test.run();
