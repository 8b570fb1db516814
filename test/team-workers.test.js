// Real workers, as processes and through the library, behind a real Redis server.
import { execFileSync, spawn } from 'node:child_process';
import { EventEmitter, on, once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { Queue } from 'bullmq';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { startWorker } from '../dist/index.js';
import { Checkout } from '../runtime/team/checkout.ts';
import { fullOnly } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { testUnless } from './support/runners.js';
import { ADD, CLI, codesOf, HALF, MATH, spec, withSample } from './support/sample.js';
import { lineOf, NO_REDIS, notesOf, startRedis, textBelow } from './support/team.js';

const test = suite('workers');
let redis;
test.before(async () => void (redis = NO_REDIS ? undefined : await startRedis()));
test.after(() => redis?.stop());

/** The workers of a sample's team. They have a home and a locale of their own. */
class Crew {
  events = [];
  #news = new EventEmitter();
  #endings = [];

  constructor(sample) {
    this.folder = path.join(sample.home, 'far/away');
    const npm = { npm_config_offline: 'true', npm_config_update_notifier: 'false' };
    this.env = { ...sample.env, ...npm, HOME: path.join(sample.home, 'worker-home'), LANG: 'C.UTF-8' };
  }

  async hire() {
    const onEvent = (event) => {
      this.events.push(event);
      this.#news.emit('event', event);
    };
    const worker = await startWorker({ folder: this.folder, env: this.env, onEvent });
    this.#endings.push(() => worker.close());
    return worker;
  }

  async hireProcess() {
    const env = { ...this.env, NODE_V8_COVERAGE: process.env.NODE_V8_COVERAGE };
    const child = spawn(process.execPath, [CLI, 'worker', '--folder', this.folder], {
      env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const exited = once(child, 'exit');
    this.#endings.push(() => (child.kill('SIGKILL'), exited));
    await lineOf(createInterface({ input: child.stdout }), /Waiting for jobs/);
    return { child, exited };
  }

  async note(pattern) {
    const matches = ({ text = '' }) => pattern.test(text);
    if (!this.events.some(matches)) for await (const [event] of on(this.#news, 'event')) if (matches(event)) return;
  }

  count(type) {
    return this.events.filter((event) => event.type === type).length;
  }

  get tree() {
    const seat = path.join(this.folder, 'worker-1');
    return path.join(seat, fs.readdirSync(seat)[0], 'tree');
  }

  dismiss() {
    return Promise.all(this.#endings.map((end) => end()));
  }
}

function withCrew(name, body) {
  const run = withSample(async (sample) => {
    await redis.client.flushall();
    Object.assign(sample.env, redis.newTeam());
    const crew = new Crew(sample);
    try {
      await body(sample, crew);
    } finally {
      await crew.dismiss();
    }
  });
  testUnless(NO_REDIS, test, name, run);
}

/** The verdict, with the names that started on this machine. */
async function distribute(sample, verdict, here = []) {
  const onProgress = ({ type, name }) => type === 'started' && here.push(name);
  const result = await sample.expect(verdict, { distribute: true, onProgress });
  return { ...result, here: here.sort((a, b) => a.localeCompare(b)) };
}

const jobsLeft = async () =>
  (await redis.client.keys('ues:*')).filter((key) =>
    /^ues:(?:order|answer):|:(?:wait|active|[\da-f-]{36}-\d+)$/.test(key),
  );

withCrew('two workers give the verdicts of a local run, and only a failure seen here is one', async (sample, crew) => {
  const ONLY_HERE = 'test/only-here.test.js';
  sample.write({ ...MATH, 'generated/data': '', [ONLY_HERE]: spec('', "fs.readFileSync('generated/data');") }).commit();
  await Promise.all([crew.hire(), crew.hire()]);
  const first = await distribute(sample, 'PASS');
  assert.equal([first.ran, first.here], [[ADD, HALF, ONLY_HERE], [ONLY_HERE]]);
  assert.match(
    notesOf(first),
    `${ONLY_HERE} failed on a worker and passed here, on other inputs: generated/data appeared`,
  );
  assert.equal(await redis.client.keys('ues:receipts:*'), [], 'only a publisher publishes');

  sample.replace('src/math.js', 'n / 2', 'n / 3').replace('src/math.js', 'a + b', 'b + a');
  const second = await distribute(sample, 'FAIL');
  assert.equal([second.ran, second.here], [[ADD, HALF], [HALF]]);
  assert.equal(
    second.failures.map(({ file }) => file),
    [HALF],
  );
  assert.equal(await jobsLeft(), []);
  for (const key of await redis.client.keys('*')) {
    if (!/:(?:stalled|marker)$/.test(key)) assert.is.not(await redis.client.pttl(key), -1, `${key} never expires`);
  }
});

fullOnly(withCrew)(
  'a test that fails on a worker and passes here, on the same inputs, is flaky',
  async (sample, crew) => {
    const FLAKY = 'test/flaky.test.js';
    // The time of a file is no input, and does not travel.
    sample.write({ 'fate.txt': '', [FLAKY]: spec('', "assert.equal(fs.statSync('fate.txt').mtimeMs, 0);") }).commit();
    fs.utimesSync(sample.path('fate.txt'), 0, 0);
    await crew.hire();
    const result = await distribute(sample, 'UNVERIFIED');
    assert.equal([codesOf(result), result.here], [['FLAKY'], [FLAKY]]);
    assert.match(notesOf(result), `${FLAKY} failed on a worker and passed here, on the same inputs`);
    assert.equal(codesOf(await sample.expect('UNVERIFIED')), ['FLAKY']);
  },
);

fullOnly(withCrew)(
  'a worker rebuilds the exact tree without its secrets, builds, and installs once',
  async (sample, crew) => {
    const TREE = 'test/tree.test.js';
    const npm = (cwd, ...args) => execFileSync('npm', args, { cwd: sample.path(cwd), env: crew.env, stdio: 'pipe' });
    sample
      .write({
        'vendor/package/package.json': '{"name": "dep", "version": "1.0.0"}',
        'vendor/package/index.js': 'module.exports = 7;',
        'build.cjs':
          "require('fs').mkdirSync('generated', { recursive: true }); require('fs').writeFileSync('generated/out', 'built');",
        'gone.txt': '',
        'pasted.txt': '',
        'edited.txt': 'old',
        'becomes-a-link/file': '',
        'fixtures/server.key': 'committed',
        [TREE]: spec(
          "import dep from 'dep';",
          "assert.deepEqual([dep, fs.readFileSync('generated/out', 'utf8')], [7, 'built']);",
          "assert.equal(fs.readFileSync('link', 'utf8'), fs.readFileSync('edited.txt', 'utf8'));",
          'assert.deepEqual([process.env.UES_TEAM_KEY, process.env.UES_REDIS_URL], [undefined, undefined]);',
        ),
      })
      .scripts(
        { pretest: 'node build.cjs', test: 'node --test test/tree.test.js' },
        { dependencies: { dep: 'file:vendor/dep.tgz' } },
      );
    execFileSync('tar', ['-czf', 'dep.tgz', 'package'], { cwd: sample.path('vendor') });
    npm('.', 'install', '--no-audit');
    sample.link('link', 'edited.txt').commit();
    await crew.hire();
    assert.equal((await distribute(sample, 'PASS')).here.includes(TREE), false);

    const token = 'Zq8fK2mWx7Lp4RtY';
    sample.env.API_TOKEN = token;
    sample.remove('gone.txt').remove('becomes-a-link').link('becomes-a-link', 'vendor').link('escape', sample.home);
    sample.write({
      'edited.txt': 'new\r\n',
      'new/ü "file".sh': '#!/bin/sh',
      '.env': 'A=1',
      'notes.txt': token,
      'pasted.txt': `key ${token}`,
    });
    sample.write({ 'ci.sh': `export UES_TEAM_KEY=${sample.env.UES_TEAM_KEY}` }).git('add', 'ci.sh');
    fs.chmodSync(sample.path('new/ü "file".sh'), 0o750);
    const second = await distribute(sample, 'PASS');
    assert.equal([second.ran, second.here], [[TREE], []]);
    assert.is(crew.count('installing'), 1);
    assert.match(notesOf(second), /Not sent to workers, for holding a secret: .*pasted\.txt/);
    const there = (file) => path.join(crew.tree, file);
    assert.is(fs.readFileSync(there('edited.txt'), 'utf8'), 'new\r\n');
    assert.is(fs.statSync(there('new/ü "file".sh')).mode & 0o777, 0o750);
    assert.is(fs.readlinkSync(there('becomes-a-link')), 'vendor');
    for (const file of ['gone.txt', '.env', 'fixtures/server.key', 'notes.txt', 'pasted.txt', 'ci.sh', 'escape'])
      assert.not(fs.lstatSync(there(file), { throwIfNoEntry: false }), `${file} is on the worker`);
    const seen = textBelow(crew.folder) + textBelow(sample.path('.git/ues')) + JSON.stringify(crew.events);
    for (const secret of [sample.env.UES_TEAM_KEY, redis.password, token]) assert.not(seen.includes(secret));

    sample.write({ 'package-lock.json': '{', 'edited.txt': 'newer' });
    const third = await distribute(sample, 'PASS');
    assert.ok(third.here.includes(TREE));
    assert.match(notesOf(third), /A worker could not run its job: "npm ci .*" failed/);
  },
);

/** A test that waits wherever it runs, until its rendezvous releases it. */
function waiting(sample) {
  const rendezvous = new Rendezvous(sample);
  sample.write({ 'test/slow.test.js': spec('', `await ${rendezvous.wait};`) }).commit();
  return rendezvous;
}

fullOnly(withCrew)(
  'the job of a killed worker goes to another, and that of the last one comes home',
  async (sample, crew) => {
    const rendezvous = waiting(sample);
    const first = await crew.hireProcess();
    const here = [];
    const verdict = distribute(sample, 'PASS', here);
    const onFirst = await rendezvous.next();
    const second = await crew.hireProcess();
    first.child.kill('SIGKILL');
    await onFirst.gone;
    const onSecond = await rendezvous.next();
    assert.equal(here, []);
    rendezvous.close();
    second.child.kill('SIGTERM');
    await onSecond.gone;
    assert.equal(await second.exited, [143, null]);
    const result = await verdict;
    assert.equal(result.here, ['test/slow.test.js']);
    assert.match(notesOf(result), 'The workers have gone, so the tests run on this machine');
    assert.equal(await jobsLeft(), []);
  },
);

fullOnly(withCrew)('Ctrl-C leaves no job and no process, and a frozen server no wait', async (sample, crew) => {
  const rendezvous = waiting(sample);
  sample.write({
    'test/slower.test.js': sample.read('test/slow.test.js'),
    'test/slowest.test.js': sample.read('test/slow.test.js'),
  });
  await crew.hire();
  const { child, done } = sample.start(['verify', '--distribute']);
  const running = await rendezvous.next();
  child.kill('SIGINT');
  assert.is((await done).code, 130);
  await Promise.all([running.gone, crew.note(/asker has withdrawn/)]);

  const again = new Rendezvous({ home: fs.mkdtempSync(path.join(sample.home, 'again')) });
  sample.remove('test').write({ 'test/slow.test.js': spec('', `await ${again.wait};`) });
  const verdict = distribute(sample, 'PASS');
  await again.next();
  // The worker has moved on, so whatever was left of the first run would show now.
  assert.is(new Set((await jobsLeft()).flatMap((key) => /[\da-f-]{36}/.exec(key) ?? [])).size, 1);
  again.close();
  redis.child.kill('SIGSTOP');
  try {
    assert.match(notesOf(await verdict), /goes on without its team: .*timed out/);
  } finally {
    redis.child.kill('SIGCONT');
    rendezvous.close();
  }
});

fullOnly(withCrew)('a worker runs no job that the team has not signed for its place', async (sample, crew) => {
  await crew.hire();
  sample.write(MATH).commit();
  const queueName = atob(/name=ues:([^:]+):w:/.exec(await redis.client.client('LIST'))[1]);
  const queue = new Queue(queueName, { connection: redis.client, prefix: 'ues' });
  await queue.add('tests', { project: 'a'.repeat(22), order: 'x', units: [ADD], sentAtMs: Date.now() });
  await crew.note(/Refused a job/);
  await queue.close();
  assert.is(crew.count('started'), 0);

  const { UES_TEAM_KEY: _, ...keyless } = crew.env;
  const refusal = await sample.cli(['worker'], { env: keyless });
  assert.is(refusal.code, 3);
  assert.match(refusal.stderr, 'UES_TEAM_KEY is not set');
});

test(
  'a checkout writes and removes nothing through a link',
  withSample(async (sample) => {
    sample.write({ 'outside/kept': 'kept' });
    const checkout = new Checkout(sample.path('checkout'));
    await checkout.open();
    const file = (name) => ({ kind: 'file', path: name, digest: '', mode: 0o644, size: 3 });
    const link = (name, target = '../outside') => ({ kind: 'link', path: name, target });
    async function* download(files) {
      for (const one of files) yield [one, Buffer.from('new')];
    }
    await checkout.write([link('a'), link('b', '../outside/kept'), link('c')], download);
    await checkout.write([file('a/kept'), file('b')], download);
    await checkout.removeStrays([file('c/other')], []);
    for (const tree of [
      [link('d'), file('d/kept')],
      [link('D'), file('d/kept')],
    ])
      assert.match(await checkout.write(tree, download).catch(String), 'both a link and a folder');
    assert.equal([fs.readdirSync(sample.path('outside')), sample.read('outside/kept')], [['kept'], 'kept']);
  }),
);

test.run();
