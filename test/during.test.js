// Things that go wrong while the tests run.
import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { RUNNERS } from './support/runners.js';
import { ADD, codesOf, HALF, MATH, spec, withSample } from './support/sample.js';

const A = 'test/a.test.js';
const ONE = { 'src/one.js': 'export const one = () => 1;' };
const IMPORT_ONE = "import { one } from '../src/one.js';";

for (const name of ['node', ...inFull(['vitest4'])]) {
  const editedUnderTheRun = (from, to, verdict) => async (sample) => {
    const meeting = new Rendezvous(sample);
    sample.write({
      'src/one.js': `export const one = () => ${from};`,
      [A]: spec(IMPORT_ONE, `await ${meeting.wait}; assert.equal(one(), 1);`),
    });
    const verifying = sample.expect(verdict);
    const running = await meeting.next();
    sample.write({ 'src/one.js': `export const one = () => ${to};` });
    meeting.close();
    running.release();
    await verifying;
  };
  test(
    `a pass on code that has since been broken is discarded (${name})`,
    withSample(editedUnderTheRun(1, 2, 'FAIL'), RUNNERS[name]),
  );
  test(
    `a failure on code that has since been mended is discarded (${name})`,
    withSample(editedUnderTheRun(2, 1, 'PASS'), RUNNERS[name]),
  );
}

test(
  'a change that is reverted before the run ends is still noticed',
  withSample(async (sample) => {
    const meeting = new Rendezvous(sample);
    const body = `await ${meeting.wait}; const seen = fs.readFileSync('data', 'utf8'); await ${meeting.wait}; assert.equal(seen, 'good');`;
    const verifying = sample.write({ data: 'bad', [A]: spec('', body) }).expect('FAIL');
    const before = await meeting.next();
    sample.write({ data: 'good' });
    before.release();
    const after = await meeting.next();
    sample.write({ data: 'bad' });
    meeting.close();
    after.release();
    await verifying;
  }),
);

test(
  'an edit to what a reused test depends on, while another runs, is noticed',
  withSample(async (sample) => {
    await sample.write(MATH).expect('PASS');
    const meeting = new Rendezvous(sample);
    const verifying = sample.write({ [A]: spec('', `await ${meeting.wait};`) }).expect('FAIL');
    const running = await meeting.next();
    sample.replace('src/math.js', 'a + b', 'a - b');
    running.release();
    assert.equal((await verifying).reused, [HALF]);
  }),
);

fullOnly(test)(
  'an edit beside a command that cannot be observed is not taken for its output',
  withSample(async (sample) => {
    const meeting = new Rendezvous(sample);
    sample
      .scripts({ test: 'sh check.sh' })
      .write({ data: 'good', 'wait.js': `await ${meeting.wait};`, 'check.sh': 'grep -q good data && node wait.js' });
    const verifying = sample.expect('FAIL');
    const running = await meeting.next();
    sample.write({ data: 'bad' });
    running.release();
    await verifying;
  }),
);

const SWAPS = {
  'an import': ['', () => {}],
  ...inFull({
    'an import, with a file added afterwards': ['', (sample) => sample.write({ 'src/more.txt': '' })],
    'what another program read': ['sh check.sh', () => {}],
  }),
};
for (const [what, [script, afterwards]] of Object.entries(SWAPS)) {
  test(
    `a folder that is renamed into place under ${what} is noticed`,
    withSample(async (sample) => {
      const meeting = new Rendezvous(sample);
      sample.write({
        ...ONE,
        'next/one.js': 'export const one = () => 2;',
        [A]: spec(IMPORT_ONE, `await ${meeting.wait}; assert.equal(one(), 1);`),
      });
      if (script)
        sample
          .scripts({ test: script })
          .write({ 'wait.js': `await ${meeting.wait};`, 'check.sh': 'grep -q 1 src/one.js && node wait.js' });
      const verifying = sample.expect('FAIL');
      const running = await meeting.next();
      fs.renameSync(sample.path('src'), sample.path('old'));
      fs.renameSync(sample.path('next'), sample.path('src'));
      afterwards(sample);
      meeting.close();
      running.release();
      await verifying;
    }),
  );
}

fullOnly(test)(
  'a test may rename a folder of its own inputs, and rename it back',
  withSample(async (sample) => {
    const body =
      "assert.equal(fs.readFileSync('data/a', 'utf8'), 'a'); fs.renameSync('data', 'away'); fs.renameSync('away', 'data');";
    await sample.write({ 'data/a': 'a', [A]: spec('', body) }).expect('PASS');
  }),
);

fullOnly(test)(
  'an ignored setting that is saved under two runs in a row is not taken for output',
  withSample(async (sample) => {
    const meeting = new Rendezvous(sample);
    const files = {
      '.gitignore': 'local.json',
      'local.json': 'good',
      'wait.js': `await ${meeting.wait};`,
      'check.sh': 'grep -q good local.json && node wait.js',
    };
    const verifying = sample.scripts({ test: 'sh check.sh' }).write(files).expect('FAIL');
    for (const text of ['good again', 'bad']) {
      const running = await meeting.next();
      sample.write({ 'local.json': text });
      running.release();
    }
    await verifying;
    meeting.close();
  }),
);

test(
  'a test that keeps changing its own input is UNVERIFIED, by name',
  withSample(async (sample) => {
    sample.write({ counter: '1', [A]: spec('', "fs.writeFileSync('counter', fs.readFileSync('counter') + '1');") });
    const result = await sample.expect('UNVERIFIED');
    assert.equal(codesOf(result), ['FILES_KEPT_CHANGING']);
    assert.match(result.reasons[0].message, 'counter');
  }),
);

for (const [how, code] of [
  ['is killed', "process.kill(process.pid, 'SIGKILL')"],
  ['exits early', 'process.exit(0)'],
]) {
  test(
    `a test process that ${how} proves nothing`,
    withSample(async (sample) => {
      sample.write(MATH).replace('src/math.js', 'return a + b', code);
      for (const release of [false, true]) {
        const { verdict, reasons } = await sample.verify({ release });
        assert.is.not(verdict, 'PASS');
        assert.match(reasons[0].message, ADD);
      }
    }),
  );
}

fullOnly(test)(
  'a time limit gives UNVERIFIED, and keeps what had passed',
  withSample(async (sample) => {
    await sample.write(MATH).expect('PASS');
    const meeting = new Rendezvous(sample);
    sample.write({ [A]: spec('', `await ${meeting.wait};`) });
    assert.equal(codesOf(await sample.expect('UNVERIFIED', { timeoutMs: 300 })), ['TIMED_OUT']);
    meeting.close();
    assert.equal((await sample.expect('PASS')).reused, [ADD, HALF]);
  }),
);

test(
  'a test that fails and then passes on the same inputs is flaky until a person accepts it',
  withSample(async (sample) => {
    // The clock is no input, and the file's time is the test's way to read one that we control.
    sample.write({ ...ONE, [A]: spec(IMPORT_ONE, "assert.equal(one(), fs.statSync('.git').mtimeMs > 2e12 ? 1 : 2);") });
    await sample.expect('FAIL');
    fs.utimesSync(sample.path('.git'), 3e9, 3e9);
    for (const _again of [1, 2]) {
      const result = await sample.expect('UNVERIFIED');
      assert.equal([codesOf(result), result.ran], [['FLAKY'], [A]]);
    }
    await sample.expect('PASS', { acceptTestChanges: true });
  }),
);

fullOnly(test)(
  'files that clash over a port are retried alone',
  withSample(async (sample) => {
    const meeting = new Rendezvous(sample);
    const address = JSON.stringify(`${sample.home}/port.sock`);
    const body = `const server = net.createServer().listen(${address}); const bound = once(server, 'listening'); bound.catch(() => {}); await ${meeting.wait}; await bound; server.close();`;
    const file = spec("import net from 'node:net'; import { once } from 'node:events';", body);
    const verifying = sample.write({ [A]: file, 'test/b.test.js': file }).expect('PASS');
    const { CPU_HEAVY } = await (await sample.supervisor()).leases();
    const running = [await meeting.next(), ...(CPU_HEAVY.cap > 1 ? [await meeting.next()] : [])];
    meeting.close();
    for (const one of running) one.release();
    await verifying;
  }),
);

test.run();
