// The soak's checks must be able to fail.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { Worker } from 'node:worker_threads';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { leaksSince, takeCensus } from '../bench/soak/census.ts';
import { invariantsOf } from '../bench/soak/invariants.ts';
import { Oracle } from '../bench/soak/oracle.ts';
import { leasesOf } from '../bench/soak/stage.ts';
import { Tally } from '../bench/soak/tally.ts';
import { Threads } from '../bench/soak/threads.ts';
import { testUnless } from './support/runners.js';

const MIB = 2 ** 20;
const answer = (verdict) => async () => ({ verdict, reasons: [] });
const onLinux = (...given) => testUnless(process.platform === 'linux' ? undefined : 'Linux', test, ...given);

test('a verdict is false unless it held at some moment of its call', async () => {
  const oracle = new Oracle();
  const tally = new Tally(oracle);
  await tally.verify({}, answer('FAIL'));
  await tally.verify({}, () => (oracle.edited(false), answer('PASS')()));
  assert.equal([tally.counts.falseFails, tally.counts.falsePasses], [1, 0]);
  await tally.verify({}, () => (oracle.edited(false), answer('PASS')()));
  await tally.verify({}, answer('FAIL'));
  assert.equal([tally.counts.falseFails, tally.counts.falsePasses, tally.counts.traps], [1, 1, 2]);
});

test('a fault excuses only the calls that it can touch, and a call that hangs is counted', async () => {
  const tally = new Tally(new Oracle(), 1);
  const callers = ['verify', 'context', 'none'].map((call) => ({ call, metFault: false }));
  const calls = callers.slice(0, 2).map((caller) => tally.call(caller, caller.call, () => new Promise(() => {})));
  const excused = (kind) => (tally.injected(kind), callers.filter(({ metFault }) => metFault).length);
  assert.equal(['receipts', 'edit', 'runner', 'worker'].map(excused), [0, 1, 1, 2]);
  await Promise.all(calls);
  await tally.verify(callers[2], answer('UNVERIFIED'));
  for (const caller of callers) tally.ended(caller, 0);
  const { unsettled, faultFree } = tally.counts;
  assert.equal([unsettled, faultFree], [2, { runs: 1, reached: 0 }]);
});

onLinux('a process, a thread, a handle, a lease and a heap that are kept are all seen', async () => {
  const threads = new Threads();
  const home = `/home-of-${process.pid}`;
  const before = takeCensus(home);
  const child = spawn('sleep', ['60'], { env: { ...process.env, HOME: home }, stdio: 'ignore' });
  const hoard = `const kept = []; require('node:worker_threads').parentPort.on('message', function () { this.postMessage(kept.push(Array(1e6).fill(0.5))); });`;
  const worker = new Worker(hoard, { eval: true, name: 'ues hoarder', execArgv: [] });
  const handle = fs.openSync(import.meta.filename);
  try {
    const hoarded = async () => {
      worker.postMessage(0);
      await once(worker, 'message');
      return (await threads.liveBytes()).hoarder;
    };
    assert.ok(-(await hoarded()) + (await hoarded()) > 7 * MIB);
    const leaks = await leaksSince(before, home, undefined, 1);
    assert.equal(
      leaks.map((leak) => /more (\w+)/.exec(leak)[1]),
      ['threads', 'handles', 'processes'],
    );
  } finally {
    threads[Symbol.dispose]();
    fs.closeSync(handle);
    child.kill();
    await Promise.all([worker.terminate(), once(child, 'exit')]);
  }
  const leases = async () => ({ WRITER: { held: 1, waiting: 0 }, LSP: { held: 0, waiting: 0 } });
  assert.equal(await leasesOf({ leases }, 1), ['WRITER leases: 1 held, 0 awaited']);
});

test('each invariant breaks on its own evidence, and on no other', () => {
  const samples = (more = () => ({})) =>
    Array.from({ length: 12 }, (_, wave) => {
      const warming = Math.min(wave, 4) * 10 * MIB;
      return { runs: wave * 100, rssBytes: 400 * MIB, handles: 40, liveBytes: { host: warming }, ...more(wave) };
    });
  const stage = {
    name: 'steady',
    isSteady: true,
    concurrency: 100,
    mostOpen: 100,
    runs: 1200,
    faultFree: { runs: 800, reached: 792 },
    verdicts: { PASS: 1, FAIL: 1 },
    faults: { worker: 0, runner: 1, edit: 1, receipts: 1 },
    traps: 1,
    advised: 1,
    falsePasses: 0,
    falseFails: 0,
    unsettled: 0,
    leaks: [],
    isOracleRight: true,
    memory: samples(),
  };
  const overload = { limit: 10, asked: 12, admitted: 10, refused: 2, hasRecovered: true };
  const broken = (change) =>
    invariantsOf({
      stages: [{ ...stage, ...change }],
      overload: { ...overload, ...change },
      messages: [{ ratio: 0.5, ...change }],
    }).flatMap(({ name, met }) => (met ? [] : name));
  assert.equal(broken({}), []);
  for (const [change, name] of [
    [{ falsePasses: 1 }, 'false PASS'],
    [{ falseFails: 1 }, 'false FAIL'],
    [{ isOracleRight: false }, 'oracle'],
    [{ unsettled: 1 }, 'unsettled'],
    [{ leaks: ['a lease'] }, 'leaked'],
    [{ traps: 0 }, 'each stage has'],
    [{ isSteady: false }, 'each stage has'],
    [{ faultFree: { runs: 10, reached: 10 } }, 'each stage has'],
    [{ faultFree: { runs: 800, reached: 791 } }, 'reach PASS or FAIL'],
    [{ memory: samples((wave) => ({ liveBytes: { host: wave * 100 * 4096 } })) }, 'live heap'],
    [{ memory: samples((wave) => ({ rssBytes: wave * 50 * MIB })) }, 'resident'],
    [{ memory: samples((wave) => ({ handles: wave })) }, 'handles'],
    [{ admitted: 12, refused: 0 }, 'past the limit'],
    [{ ratio: 0.49 }, 'bare relay'],
  ]) {
    const names = broken(change);
    assert.ok(names.length === 1 && names[0].includes(name), JSON.stringify([name, names]));
  }
});

test.run();
