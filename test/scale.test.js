import { getEventListeners } from 'node:events';
import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { SharedWork } from '../actors/shared/shared-work.ts';
import { LIMITS } from '../machines/policy/limits.ts';
import { withWorkers } from './support/advised.js';
import { fullOnly } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { codesOf, MATH, spec, withSample } from './support/sample.js';

const TASK = 'Simplify add() in src/math.js';
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

test('shared work answers each asker from work of its own key that began after it asked', async () => {
  const step = fc.oneof(
    fc.record({ ask: fc.constantFrom('a', 'b', 'c') }),
    fc.record({ abort: fc.nat() }),
    fc.record({ finish: fc.nat(), fails: fc.boolean() }),
    fc.constant({ pause: true }),
  );
  const property = async (steps, keysAtOnce) => {
    const [running, calls] = [[], []];
    let clock = 0;
    const shared = new SharedWork(
      ({ key }, askers, signal) =>
        new Promise((resolve, reject) => running.push({ key, beganAt: ++clock, askers, signal, resolve, reject })),
      keysAtOnce,
    );
    const finish = (index, fails) =>
      running.splice(index, 1).forEach((work) => work[fails ? 'reject' : 'resolve'](work));
    for (const { ask: key, abort, finish: index, fails, pause } of steps) {
      if (key) {
        const call = { key, askedAt: ++clock, controller: new AbortController() };
        const keep = (outcome) => (call.outcome = outcome);
        calls.push(call);
        void shared.ask(key, call, call.controller.signal).then(keep, keep);
      }
      if (abort !== undefined) calls[abort % calls.length]?.controller.abort('gave up');
      if (index !== undefined) finish(index % running.length, fails);
      if (!pause) continue;
      await setImmediate();
      assert.ok(running.length <= keysAtOnce && new Set(running.map((work) => work.key)).size === running.length);
      for (const { askers, signal } of running) assert.is(signal.aborted, askers.size === 0);
    }
    for (await setImmediate(); running.length > 0; await setImmediate()) finish(0, false);
    for (const { key, askedAt, controller, outcome } of calls) {
      assert.ok(outcome === 'gave up' ? controller.signal.aborted : outcome.key === key && outcome.beganAt > askedAt);
      assert.is(getEventListeners(controller.signal, 'abort').length, 0);
    }
  };
  const steps = fc.array(step, { maxLength: 40, size: 'max' });
  await fc.assert(fc.asyncProperty(steps, fc.integer({ min: 1, max: 3 }), property), { seed: 1, numRuns: 300 });
});

test(
  'calls that wait together share the next verification, and never the one that has begun',
  withSample(async (sample) => {
    const meeting = new Rendezvous(sample);
    const slow = spec('', `assert.ok(!process.env.BROKEN); await ${meeting.wait};`);
    const supervisor = await sample.write({ ...MATH, 'test/slow.test.js': slow }).supervisor();
    const verify = async (options) => {
      const ids = new Set();
      const onProgress = ({ verification }) => {
        ids.add(verification);
        throw new Error('One listener must not silence the others.');
      };
      return { ...(await supervisor.verify({ env: sample.env, onProgress, ...options })), id: [...ids].join() };
    };
    const leaver = new AbortController();
    const left = verify({ signal: leaver.signal }).catch((error) => error);
    const first = verify();
    const running = await meeting.next();
    meeting.close();
    const waiting = times(20, () => verify());
    const other = verify({ env: { ...sample.env, BROKEN: '1' } });
    leaver.abort('enough');
    assert.equal([await left, codesOf(await verify({ timeoutMs: 1 }))], ['enough', ['TIMED_OUT']]);
    running.release();

    const [alone, party] = [await first, await waiting];
    assert.equal([alone.verdict, party[0].verdict, (await other).verdict], ['PASS', 'PASS', 'FAIL']);
    assert.equal(new Set(party.map(({ id }) => id)).size, 1);
    assert.ok(party[0].id && party[0].id !== alone.id);
    assert.is.not(party[0].reused, party[1].reused);
  }),
);

fullOnly(test)(
  'runs that find the same work tree share one copy of the uncommitted work, until the last has closed',
  withSample(async (sample) => {
    const supervisor = await sample.write(MATH).commit().write({ 'notes.txt': 'mine' }).supervisor();
    const copies = () => fs.readdirSync(sample.path('.git/ues/v1/uncommitted'));
    const start = () => supervisor.startRun({ task: TASK, env: sample.env });
    let runs;
    const workers = await withWorkers(async () => {
      runs = await times(5, start);
      runs.push(await start());
    });
    assert.is(copies().length, 1);
    const [last, ...others] = runs;
    await workers.get('workspace').terminate();
    await Promise.all(others.map((run) => run.close()));
    sample.write({ 'notes.txt': 'overwritten' });
    await last.close();
    assert.is(sample.read(`.git/ues/v1/uncommitted/${copies()[0]}/files/notes.txt`), 'mine');
    assert.match(last.record.notes.join(), copies()[0]);

    await times(5, start);
    sample.write({ 'notes.txt': 'OVERWRITTEN' });
    await start();
    assert.is(copies().length, 3);
    await supervisor.close();
    assert.equal(
      copies()
        .map((name) => sample.read(`.git/ues/v1/uncommitted/${name}/files/notes.txt`))
        .sort((a, b) => a.localeCompare(b)),
      ['mine', 'overwritten'],
    );
  }),
);

fullOnly(test)(
  'a run past the limit is refused, until another has ended in any way',
  withSample(async (sample) => {
    const supervisor = await sample.write(MATH).commit().supervisor();
    const start = (signal) => supervisor.startRun({ task: TASK, env: sample.env, signal });
    const controllers = Array.from({ length: LIMITS.openRuns + 1 }, () => new AbortController());
    const starts = controllers.map(({ signal }) => start(signal));
    const refusal = await Promise.all(starts).catch((error) => error);
    assert.equal([refusal.code, refusal.message.includes(`${LIMITS.openRuns} runs`)], ['TOO_MANY_RUNS', true]);
    for (const controller of controllers) controller.abort();
    for (const { value: run } of await Promise.allSettled(starts)) await run?.close();
    assert.is((await start()).phase, 'executing');
  }),
);

test.run();
