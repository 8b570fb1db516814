import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createSupervisor } from '../dist/index.js';
import { fullOnly, inFull } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { ADD, CLI, codesOf, HALF, MATH, spec, withSample } from './support/sample.js';

const SLOW = 'test/slow.test.js';
/** The order in which a first verification needs them. */
const ACTORS = ['verifier', 'workspace', 'governor', 'observer'];

function watchWorkers(onWorker = () => {}) {
  const workers = [];
  const listener = (worker) => {
    workers.push(worker);
    onWorker(worker);
  };
  process.on('worker', listener);
  return { workers, stop: () => process.off('worker', listener) };
}

/** A test that waits, with a descendant that has left its process group and lost its parent. */
function withStray(sample, meeting) {
  const imports = "import { spawn } from 'node:child_process';";
  const body = `spawn('sh', ['-c', 'node stray.js &'], { detached: true, stdio: 'ignore' }).unref(); await ${meeting.wait};`;
  return sample.write({ 'stray.js': `await ${meeting.wait};`, [SLOW]: spec(imports, body) });
}

async function assertNoLeases(sample) {
  const usage = await (await sample.supervisor()).leases();
  assert.equal(
    Object.values(usage).filter(({ held, waiting }) => held + waiting > 0),
    [],
  );
}

test(
  'actors start on first use, each in its own thread',
  withSample(async (sample) => {
    const { workers, stop } = watchWorkers();
    const supervisor = await sample.write(MATH).supervisor();
    assert.is(workers.length, 0);
    const { CPU_HEAVY, ...fixed } = await supervisor.leases();
    assert.is(workers.length, 1);
    assert.ok(CPU_HEAVY.cap >= 1);
    const caps = Object.fromEntries(Object.entries(fixed).map(([name, { cap }]) => [name, cap]));
    assert.equal(caps, { IO_HEAVY: 6, MODEL_CHILD: 3, WRITER: 1, LSP: 2, BROWSER: 1, SERVICE: 2 });
    await sample.expect('PASS');
    stop();
    assert.is(workers.length, ACTORS.length);
    await assertNoLeases(sample);
  }),
);

for (const [index] of ACTORS.entries()) {
  test(
    `worker ${index + 1} of ${ACTORS.length}, killed in mid-verification, costs no verdict`,
    withSample(async (sample) => {
      const meeting = new Rendezvous(sample);
      const { workers, stop } = watchWorkers();
      sample.write({ ...MATH, [SLOW]: spec('', `await ${meeting.wait}; assert.fail('still found');`) });
      const verifying = sample.expect('FAIL');
      const running = await meeting.next();
      meeting.close();
      await workers[index].terminate();
      running.release();
      assert.equal(
        (await verifying).failures.map(({ message }) => message),
        ['still found'],
      );
      stop();
      await assertNoLeases(sample);
    }),
  );
}

test(
  "workers that keep dying give UNVERIFIED, with the supervisor's notes",
  withSample(async (sample) => {
    const { root, env } = sample.write(MATH);
    const supervisor = await createSupervisor({ root, env: { ...env, UES_RESIDENT: 'maybe' } });
    const { stop } = watchWorkers((worker) => void worker.terminate());
    const result = await supervisor.verify({ env }).finally(stop);
    await supervisor.close();
    assert.equal([result.verdict, codesOf(result)], ['UNVERIFIED', ['RUNTIME_FAILURE']]);
    assert.match(result.reasons[0].message, 'verifier');
    assert.match(result.notes.join(), 'UES_RESIDENT must be');
  }),
);

for (const signal of [...inFull(['SIGINT', 'SIGTERM']), 'SIGKILL']) {
  test(
    `${signal} leaves no process and no broken state`,
    withSample(async (sample) => {
      await sample.write(MATH).expect('PASS');
      const meeting = new Rendezvous(sample);
      const { child, done } = withStray(sample, meeting).start(['verify']);
      const running = [await meeting.next(), await meeting.next()];
      child.kill(signal);
      await Promise.all(running.map(({ gone }) => gone));
      assert.is.not((await done).code, 0);
      meeting.close();
      const { ran, reused } = await sample.expect('PASS');
      assert.equal([ran, reused], [[SLOW], [ADD, HALF]]);
    }),
  );
}

test(
  'an abort rejects the call, ends its processes and frees its leases',
  withSample(async (sample) => {
    const meeting = new Rendezvous(sample);
    const controller = new AbortController();
    const verifying = withStray(sample, meeting).verify({ signal: controller.signal });
    const running = [await meeting.next(), await meeting.next()];
    controller.abort(new Error('enough'));
    assert.is((await verifying.catch((error) => error)).message, 'enough');
    await Promise.all(running.map(({ gone }) => gone));
    meeting.close();
    await sample.expect('PASS');
    await assertNoLeases(sample);
  }),
);

fullOnly(test)(
  'closing rejects what is in progress, and what comes later',
  withSample(async (sample) => {
    const meeting = new Rendezvous(sample);
    const verifying = withStray(sample, meeting)
      .verify()
      .catch((error) => error);
    const running = [await meeting.next(), await meeting.next()];
    await (await sample.supervisor()).close();
    await Promise.all(running.map(({ gone }) => gone));
    assert.equal([(await verifying).code, (await sample.verify().catch((error) => error)).code], ['CLOSED', 'CLOSED']);
  }),
);

fullOnly(test)(
  'calls past the size of a mailbox are refused',
  withSample(async (sample) => {
    const supervisor = await sample.supervisor();
    const answers = await Promise.allSettled(Array.from({ length: 5000 }, () => supervisor.leases()));
    const refused = answers.filter(({ status }) => status === 'rejected');
    assert.equal([refused.length, refused[0].reason.code], [5000 - 4096, 'MAILBOX_FULL']);
  }),
);

fullOnly(test)(
  'a supervisor that is never closed does not keep its host alive',
  withSample((sample) => {
    const index = JSON.stringify(path.join(path.dirname(CLI), 'index.js'));
    const host = `const { createSupervisor } = await import(${index}); console.log((await (await createSupervisor({ root: '.' })).verify()).verdict);`;
    const options = { cwd: sample.write(MATH).root, env: sample.env, encoding: 'utf8' };
    assert.is(execFileSync(process.execPath, ['--input-type=module', '-e', host], options), 'PASS\n');
  }),
);

fullOnly(test)(
  'processes and calls at once run each test once',
  withSample(async (sample) => {
    sample.write(MATH);
    const supervisor = await sample.supervisor();
    const verdicts = await Promise.all([
      ...[1, 2, 3].map(async () => JSON.parse((await sample.cli(['verify', '--json'])).stdout).verdict),
      ...[1, 2].map(async () => (await supervisor.verify({ env: sample.env })).verdict),
    ]);
    assert.equal(new Set(verdicts), new Set(['PASS']));
    assert.equal(fs.readFileSync(sample.runLog, 'utf8').trim().split('\n').sort(), [ADD, ADD, HALF]);
  }),
);

fullOnly(test)(
  'a bad option is refused by name',
  withSample(async (sample) => {
    const messageOf = (promise) =>
      promise.then(
        () => 'accepted',
        (error) => error.message,
      );
    assert.match(await messageOf(sample.verify({ relase: true })), 'no option "relase"');
    assert.match(await messageOf(sample.verify({ timeoutMs: -1 })), '"timeoutMs" must be');
    assert.match(await messageOf(createSupervisor({ root: sample.path('nowhere') })), 'nowhere is not a folder');
    assert.match(await messageOf(createSupervisor()), 'root');
  }),
);

test.run();
