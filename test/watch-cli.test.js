import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { missingProgram, testUnless } from './support/runners.js';
import { CLI, HALF, MATH, spec, withSample } from './support/sample.js';

/** Stands for a system with `WATCHES` file watches, in every thread. */
const FEW_WATCHES = `
const fs = require('node:fs'), threads = require('node:worker_threads');
const { watch } = fs, { Worker } = threads;
let left = Number(process.env.WATCHES);
fs.watch = (...args) => {
  if (left <= 0) throw Object.assign(new Error('ENOSPC: System limit for number of file watchers reached'), { code: 'ENOSPC' });
  left--;
  return watch(...args).on('close', () => left++);
};
threads.Worker = class extends Worker {
  constructor(entry, options) { super(entry, { ...options, execArgv: ['--require', __filename] }); }
};
require('node:module').syncBuiltinESMExports();
`;

function watchAsJson(sample, nodeArgs = [], env = {}) {
  const { NODE_V8_COVERAGE } = process.env;
  const child = spawn(process.execPath, [...nodeArgs, CLI, 'watch', '--json'], {
    cwd: sample.root,
    env: { ...sample.env, ...env, NODE_V8_COVERAGE },
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const closed = once(child, 'close').then(([code]) => ({ code, stderr }));
  return { child, closed, next: async () => JSON.parse((await lines.next()).value) };
}

test(
  '--json prints one line for each verdict, shaped as for verify, until it is interrupted',
  withSample(async (sample) => {
    const { child, closed, next } = watchAsJson(sample.write(MATH).commit());
    const first = await next();
    assert.equal(Object.keys(first), Object.keys(JSON.parse((await sample.cli(['verify', '--json'])).stdout)));
    sample.replace('src/math.js', 'n / 2', 'n / 3');
    const second = await next();
    assert.equal([first.verdict, second.verdict, second.ran], ['PASS', 'FAIL', [HALF]]);
    child.kill('SIGINT');
    const { code, stderr } = await closed;
    assert.is(code, 130);
    assert.match(stderr, 'changed: src/math.js\n');
    assert.not.match(stderr, '\u001B');
  }),
);

fullOnly(test)(
  'it ends when its reader has left',
  withSample(async (sample) => {
    const { child, closed, next } = watchAsJson(sample.write(MATH).commit());
    await next();
    child.stdout.destroy();
    sample.replace('src/math.js', 'n / 2', 'n / 3');
    assert.is((await closed).code, 1);
  }),
);

for (const watches of inFull([0, 40])) {
  test(
    `with ${watches} file watches for 100 folders it polls, and says so`,
    withSample(async (sample) => {
      const folders = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`data/${n}/file`, '']));
      sample.write({ ...MATH, ...folders, '../preload.cjs': FEW_WATCHES }).commit();
      const { child, closed, next } = watchAsJson(sample, ['--require', sample.path('../preload.cjs')], {
        WATCHES: `${watches}`,
      });
      assert.is((await next()).verdict, 'PASS');
      sample.replace('src/math.js', 'n / 2', 'n * 0.5');
      assert.equal((await next()).ran, [HALF]);
      sample.write({ 'data/99/new.test.js': spec('', 'assert.fail();') });
      const { verdict, notes } = await next();
      assert.is(verdict, 'FAIL');
      assert.match(notes.join(), /polled.*max_user_watches/);
      child.kill();
      assert.is((await closed).stderr.match(/polled/g).length, 1);
    }),
  );
}

testUnless(
  process.platform === 'linux' ? missingProgram('script') : "util-linux's script",
  test,
  'a terminal shows the verdict and the first failure, and takes keys',
  withSample(async (sample) => {
    sample.write(MATH).commit();
    const command = `stty rows 24 cols 80; exec '${process.execPath}' '${CLI}' watch`;
    const child = spawn('script', ['-qefc', command, '/dev/null'], {
      cwd: sample.root,
      env: { ...sample.env, TERM: 'xterm' },
    });
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
    const frame = () => stripVTControlCharacters(output.split('\u001B[H').at(-1));
    async function shows(pattern) {
      while (!pattern.test(frame())) await once(child.stdout, 'data');
    }
    await shows(/^PASS 2 ran, 0 reused.*r rerun +a run all +q quit/s);
    child.stdin.write('r');
    await shows(/^PASS 0 ran, 2 reused/);
    child.stdin.write('a');
    await shows(/^PASS 2 ran, 0 reused/);
    sample.replace('src/math.js', 'n / 2', 'n / 3');
    await shows(/^FAIL 1 ran.*after src\/math\.js.*half\.test\.js > check 1.*q quit/s);
    assert.ok(frame().split('\n').length <= 24);
    child.stdin.write('q');
    assert.equal(await once(child, 'close'), [1, null]);
    assert.match(stripVTControlCharacters(output.split('\u001B[?1049l')[1]), 'FAIL 1 ran');
  }),
);

test.run();
