// Receipts that travel: through a real Redis server, and through an archive.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { Cipher } from '../actors/shared/team/cipher.ts';
import { unpack } from '../actors/verifier/team/bundles.ts';
import { Bundle, Order } from '../machines/contracts/team.ts';
import { environmentText } from '../machines/policy/environment.ts';
import { readAccess } from '../machines/policy/team/access.ts';
import { dealJobs } from '../machines/policy/team/jobs.ts';
import { arriving, leaving } from '../machines/policy/team/relocation.ts';
import { fullOnly } from './support/matrix.js';
import { RUNNERS, testUnless } from './support/runners.js';
import { ADD, CLI, codesOf, HALF, MATH, spec, withSample } from './support/sample.js';
import { cloneOf, listen, newKey, NO_REDIS, notesOf, startRedis, textBelow } from './support/team.js';

const test = suite('shared receipts');
let redis;
test.before(async () => void (redis = NO_REDIS ? undefined : await startRedis()));
test.after(() => redis?.stop());

/** A committed sample and its clone, in one team. `publish` verifies the first as CI would. */
const withPair = (files, body, runner) =>
  withSample(async (ci) => {
    await redis?.client.flushall();
    Object.assign(ci.env, redis?.newTeam() ?? { UES_TEAM_KEY: newKey() });
    const clone = cloneOf(ci.write(files).commit());
    const publish = (env) => ci.expect('PASS', { env: { ...ci.env, UES_TEAM_PUBLISH: '1', ...env } });
    try {
      await body({ ci, clone, publish });
    } finally {
      await clone.dispose();
    }
  }, runner);
const served = (name, ...pair) => testUnless(NO_REDIS, test, name, withPair(...pair));

const whyItRan = async (sample, file) =>
  (await (await sample.supervisor()).why({ path: file, env: sample.env })).tests[0].ranBecause.join('; ');
const forget = (sample) => fs.rmSync(sample.path('.git/ues/v1/receipts'), { recursive: true, force: true });

const STAYING = {
  'test/dotenv.test.js': [spec('', "fs.readFileSync('.env.local');"), /reads \.env\.local, which may hold secrets/],
  'test/home.test.js': [spec("import os from 'node:os';", 'os.homedir();'), /the variable HOME changed/],
  'test/mode.test.js': [spec('', 'process.env.MODE;'), /receipt does not hold here: the variable MODE changed/],
  'test/settings.test.js': [spec('', "fs.readFileSync('generated/db.json');"), /db\.json, which is not in the repo/],
  'test/sibling.test.js': [spec('', "try { fs.readFileSync('../other'); } catch {}"), /here: \.\.\/other appeared/],
  'test/token.test.js': [spec('', 'process.env.DB_PASSWORD;'), /cannot travel: it reads DB_PASSWORD, which holds a/],
  'test/wide.test.js': [
    spec("import { execSync } from 'node:child_process';", "execSync('true | true');"),
    /cannot travel: it (?:depends on the whole workspace|reads the whole environment)/,
  ],
};

served(
  'a clone runs only what cannot travel, and says why; nothing on the server tells a secret, and all of it expires',
  {
    ...MATH,
    ...Object.fromEntries(Object.entries(STAYING).map(([file, [content]]) => [file, content])),
    'child.cjs': '',
    'test/child.test.js': spec(
      "import { execFileSync } from 'node:child_process';",
      "execFileSync(process.execPath, ['child.cjs']);",
      'assert.deepEqual([process.env.UES_TEAM_KEY, process.env.UES_REDIS_URL], [undefined, undefined]);',
    ),
  },
  async ({ ci, clone, publish }) => {
    for (const one of [ci, clone]) {
      one.write({ '.env.local': 'PIN=hunter22', 'generated/db.json': '{"password": "hunter33"}' });
      one.env.DB_PASSWORD = 'abc';
    }
    clone.write({ '../other': '' });
    await ci.expect('PASS', { env: { ...ci.env, MODE: 'ci' } });
    assert.is(await redis.client.dbsize(), 0, 'only a publisher publishes');
    assert.match(notesOf(await publish({ MODE: 'ci' })), /Published \d receipts\. These cannot travel: test\/dotenv/);

    const result = await clone.expect('PASS');
    assert.equal(result.executed, Object.keys(STAYING));
    assert.equal(result.reused, [ADD, 'test/child.test.js', HALF]);
    assert.match(notesOf(result), "The team's receipts proved 3");
    for (const [file, [, reason]] of Object.entries(STAYING)) assert.match(await whyItRan(clone, file), reason);

    for (const key of await redis.client.keys('*')) {
      assert.ok((await redis.client.pttl(key)) > 0, `${key} never expires`);
      assert.not.match(key + (await redis.client.dumpBuffer(key)).toString('latin1'), /env:|test\.js|sample/);
    }
    const stored = [ci, clone].map((one) => textBelow(one.path('.git/ues'))).join('');
    for (const secret of [ci.env.UES_TEAM_KEY, redis.password, redis.url]) assert.not(stored.includes(secret));
  },
);

fullOnly(served)(
  'a shared receipt counts only for the files that it proved, and never in a release',
  MATH,
  async (pair) => {
    const { clone, publish } = pair;
    await publish();
    clone.replace('src/math.js', 'n / 2', 'n / 3');
    assert.equal((await clone.expect('FAIL')).executed, [HALF]);
    clone.replace('src/math.js', 'n / 3', 'n / 2');
    const connections = async () => /total_connections_received:(\d+)/.exec(await redis.client.info('stats'))[1];
    const before = await connections();
    const env = { ...clone.env, UES_TEAM_PUBLISH: '1' };
    assert.equal((await clone.expect('PASS', { release: true, distribute: true, env })).executed, [ADD, HALF]);
    assert.is(await connections(), before);
  },
);

fullOnly(served)(
  'a deeper clone must not find what the search for a package missed',
  { 'test/optional.test.js': spec('', "await assert.rejects(import('not-installed'));") },
  async ({ clone, publish }) => {
    await publish();
    assert.equal((await clone.expect('PASS')).executed, []);
    // Further up than the publisher's search could go.
    clone.write({ [path.relative(clone.root, path.join(clone.home, 'node_modules/not-installed/index.js'))]: '' });
    await clone.expect('FAIL');
  },
);

served('a record that is altered, moved or sealed with another key is a miss', MATH, async ({ clone, publish }) => {
  await publish();
  const { client } = redis;
  assert.equal((await clone.expect('PASS', { env: { ...clone.env, UES_TEAM_KEY: newKey() } })).executed, [ADD, HALF]);
  const [one, other] = await client.keys('ues:receipts:*');
  const [[record], [othersRecord]] = [await client.lrangeBuffer(one, 0, 0), await client.lrangeBuffer(other, 0, 0)];
  othersRecord[othersRecord.length >> 1] ^= 1;
  await client.del(one, other);
  await client.lpush(other, record, othersRecord, '{"unit":"test/add.test.js"}');
  forget(clone);
  const result = await clone.expect('PASS');
  assert.equal(result.executed, [ADD, HALF]);
  assert.match(notesOf(result), "Ignored 3 records on the team's server without a valid signature");
});

fullOnly(served)(
  "a teammate's pass does not hide a failure here",
  // The time of a file is no input, so this test is flaky on demand.
  { 'fate.txt': '', 'test/flaky.test.js': spec('', "assert.ok(fs.statSync('fate.txt').mtimeMs > 0);") },
  async ({ clone, publish }) => {
    fs.utimesSync(clone.path('fate.txt'), 0, 0);
    await clone.expect('FAIL');
    await publish();
    assert.equal((await clone.expect('FAIL')).executed, ['test/flaky.test.js']);

    const original = clone.read('test/flaky.test.js');
    await clone.replace('test/flaky.test.js', '> 0', '>= 0').expect('PASS');
    await clone.write({ 'test/flaky.test.js': original }).expect('FAIL');
  },
);

/** What a job's environment holds on GitHub, and on a Jenkins. */
const inCi = (build) => ({
  CI: 'true',
  GITHUB_ACTIONS: 'true',
  GITHUB_EVENT_NAME: 'push',
  GITHUB_REPOSITORY: 'team/sample',
  GITHUB_WORKSPACE: `/builds/${build}`,
  GITHUB_SHA: `commit-${build}`,
  GITHUB_STEP_SUMMARY: `/builds/${build}/summary`,
});
const onJenkins = (build) => ({ JENKINS_URL: 'jenkins', BUILD_ID: `${build}`, BUILD_NUMBER: `${build}` });

fullOnly(served)(
  "Vitest's receipts travel from build to build, unless the test itself asks which build it is",
  { ...MATH, 'test/sha.test.js': spec('', 'import.meta.env.GITHUB_SHA;') },
  async ({ clone, publish }) => {
    await publish(inCi(1));
    assert.equal((await clone.expect('PASS', { env: { ...clone.env, ...inCi(2) } })).executed, ['test/sha.test.js']);
    // Outside CI Vitest allows other things. So the documented workflow unsets these two.
    await publish({ ...inCi(1), CI: undefined, GITHUB_ACTIONS: undefined });
    const env = { ...clone.env, CI: undefined, GITHUB_ACTIONS: undefined };
    assert.equal((await clone.expect('PASS', { env })).executed, ['test/sha.test.js']);
  },
  RUNNERS.vitest4,
);

fullOnly(served)(
  "Jest's receipts travel too: it asks only whether a build has a number",
  { ...MATH, 'test/build.test.js': spec('', 'process.env.BUILD_ID;') },
  async ({ clone, publish }) => {
    await publish(onJenkins(1));
    const env = { ...clone.env, ...onJenkins(2) };
    assert.equal((await clone.expect('PASS', { env })).executed, ['test/build.test.js']);
  },
  RUNNERS.jest30,
);

fullOnly(served)('with a wrong setting or a bad server the verdict still comes, and says why', MATH, async ({ ci }) => {
  const silent = net.createServer((socket) => socket.on('error', () => {}).resume());
  const closed = net.createServer();
  const [silentPort, closedPort] = [await listen(silent), await listen(closed)];
  await once(closed.close(), 'close');
  const password = 'not-the-password';
  const cases = [
    [{ UES_TEAM_KEY: '' }, /UES_TEAM_KEY is not set/],
    [{ UES_TEAM_KEY: password }, /UES_TEAM_KEY is shorter than 32/],
    [{ UES_REDIS_URL: `http://:${password}@127.0.0.1:${closedPort}` }, /UES_REDIS_URL must be redis:/],
    [{ UES_REDIS_URL: redis.url.replace(/:[^:]+@/, `:${password}@`) }, /cannot be used: WRONGPASS/],
    [{ UES_REDIS_URL: `redis://:${password}@127.0.0.1:${closedPort}` }, /cannot be used: connect ECONNREFUSED/],
    [{ UES_REDIS_URL: `redis://:${password}@127.0.0.1:${silentPort}` }, /cannot be used: .*(?:in time|timed out)/],
    [{ UES_REDIS_URL: undefined }, /UES_REDIS_URL is not set/],
    [{}, /There is no worker with this key/],
  ];
  try {
    for (const [index, [variables, note]] of cases.entries()) {
      ci.replace(HALF, 'half(8)', `half(8) /* ${index} */`);
      const result = await ci.expect('PASS', { env: Object.assign({}, ci.env, variables), distribute: true });
      assert.ok(result.executed.includes(HALF));
      assert.match(notesOf(result), note);
      assert.not.match(JSON.stringify(result), password);
    }
  } finally {
    silent.close();
  }
});

served('doctor checks the variables, and connects to nothing', MATH, async ({ ci }) => {
  const connections = async () => /total_connections_received:(\d+)/.exec(await redis.client.info('stats'))[1];
  const before = await connections();
  const supervisor = await ci.supervisor();
  for (const [variables, expected] of [
    [{ UES_TEAM_PUBLISH: '1' }, /^ok This machine reads and publishes receipts, at 127\.0\.0\.1:\d+\. No request/],
    [{ UES_TEAM_KEY: 'short' }, /^problem UES_TEAM_KEY is shorter/],
    [{ UES_REDIS_URL: `${redis.url}?db=1` }, /^problem UES_REDIS_URL must be/],
    [{ UES_REDIS_URL: '', UES_TEAM_PUBLISH: '1' }, /^warning .*nothing is published/],
    [{ UES_REDIS_URL: '' }, /^ok .*no server is used/],
  ]) {
    const { checkups } = await supervisor.doctor({ env: Object.assign({}, ci.env, variables) });
    const { level, message } = checkups.find(({ topic }) => topic === 'team');
    assert.match(`${level} ${message}`, expected);
  }
  assert.is(await connections(), before);
});

fullOnly(served)(
  'without its packages, or with a server that only the repository names, nothing is shared',
  MATH,
  async ({ ci }) => {
    const install = path.join(ci.home, 'ues');
    fs.cpSync(path.dirname(CLI), install, { recursive: true, filter: (file) => !file.endsWith('.map') });
    const packages = path.resolve(CLI, '../../node_modules');
    fs.mkdirSync(path.join(install, 'node_modules'));
    for (const name of fs.readdirSync(packages).filter((one) => one !== 'ioredis' && one !== 'bullmq'))
      fs.symlinkSync(path.join(packages, name), path.join(install, 'node_modules', name));
    const env = { ...ci.env, UES_TEAM_PUBLISH: '1' };
    const output = execFileSync(process.execPath, [path.join(install, 'cli.cjs'), 'verify'], {
      cwd: ci.root,
      env,
      stdio: 'pipe',
    });
    assert.match(String(output), /package ioredis could not be loaded .*npm install bullmq ioredis.*\nPASS/);

    const doctor = spawnSync(process.execPath, [path.join(install, 'cli.cjs'), 'doctor'], { cwd: ci.root, env });
    assert.match(String(doctor.stdout), /team .*could not be loaded .*npm install bullmq ioredis/);

    const { UES_REDIS_URL, ...rest } = env;
    ci.write({ '.env': `UES_REDIS_URL=${UES_REDIS_URL}\n` }).scripts({
      test: `UES_REDIS_URL=${UES_REDIS_URL} node --test`,
    });
    assert.equal((await ci.expect('PASS', { env: rest })).notes, []);
    assert.is(await redis.client.dbsize(), 0);
  },
);

test(
  'an archive carries receipts without a server, for the same key and project alone',
  withPair(MATH, async ({ ci, clone }) => {
    for (const one of [ci, clone]) delete one.env.UES_REDIS_URL;
    await ci.expect('PASS');
    const file = path.join(ci.home, 'receipts');
    assert.match((await ci.cli(['receipts', 'export', file])).stdout, 'Exported 2 receipts');
    const archive = fs.readFileSync(file, 'utf8');
    const supervisor = await clone.supervisor();
    const take = (text, env = clone.env) => supervisor.importReceipts({ archive: text, env });
    const refused = { receipts: 0, refused: 1 };
    assert.equal(await take(archive, { UES_TEAM_KEY: newKey() }), refused);
    assert.equal(await take(archive.slice(0, -40)), refused);
    clone.replace('package.json', 'sample', 'other');
    assert.equal(await take(archive), refused);
    clone.replace('package.json', 'other', 'sample');
    assert.match(await take('{}').catch(String), 'not what "ues receipts export" writes');
    assert.match(await take(archive + 'a\n'.repeat(200_000)).catch(String), 'at most 100000 parts');
    assert.match(await take(archive, { UES_TEAM_KEY: 'short' }).catch(String), 'shorter than 32');
    assert.is((await clone.cli(['receipts', 'import', 'absent'])).code, 3);

    fs.writeFileSync(file, `\uFEFF${archive.replaceAll('\n', '\r\n')}`);
    const imported = await clone.cli(['receipts', 'import', file, '--json']);
    assert.equal(JSON.parse(imported.stdout), { receipts: 2, refused: 0 });
    delete clone.env.UES_TEAM_KEY;
    clone.replace('src/math.js', 'a + b', 'b + a');
    const result = await clone.expect('PASS');
    assert.equal([result.executed, codesOf(result)], [[ADD], ['PROVEN']]);
  }),
);

test('a sealed record opens only unchanged, at its own address', () => {
  const cipher = new Cipher(newKey());
  const address = fc.array(fc.string(), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(address, address, fc.uint8Array(), fc.nat(), (at, elsewhere, content, bit) => {
      const sealed = cipher.sealBytes(at, Buffer.from(content));
      assert.ok(cipher.openBytes(at, sealed).equals(content));
      if (JSON.stringify(at) !== JSON.stringify(elsewhere)) assert.is(cipher.openBytes(elsewhere, sealed), undefined);
      sealed[(bit >> 3) % sealed.length] ^= 1 << (bit % 8);
      assert.is(cipher.openBytes(at, sealed), undefined);
    }),
    { seed: 1 },
  );
});

test('the contracts refuse what would name a file elsewhere, or could not be looked up', () => {
  const order = (file) => ({
    root: '.',
    gate: 'test',
    variables: {},
    tree: [{ kind: 'link', path: file, target: '' }],
  });
  for (const file of ['a', '.github/a', 'a/..b', '.gitignore']) assert.ok(Order.safeParse(order(file)).success, file);
  for (const file of [
    '',
    '/a',
    '../a',
    'a/../../b',
    'a//b',
    '.git/config',
    'a/.GIT./x',
    'GIT~1/x',
    'a\\..\\b',
    '.g\u200cit',
  ])
    assert.not(Order.safeParse(order(file)).success, file);
  const id = 'a'.repeat(22);
  const bundle = (gate, key) => Bundle.safeParse({ gate, parcels: [], sets: { [id]: { [key]: '' } } }).success;
  assert.ok(bundle(id, 'file:a'));
  assert.not(bundle('../../../hooks', 'file:a'));
  for (const key of ['glob:{', 'glob:{}', 'tree:{}', 'toString:a', 'file:a\0']) assert.not(bundle(id, key), key);
});

test("a receipt that travels on is held against each machine's home folder", () => {
  const first = leaving({ 'env:~': '', 'path:/ci/.babelrc': 'absent' }, [], { root: '/w/app', home: '/ci' });
  const parcel = { ...first, unit: 'a', receipt: { inputs: first.inputs, sets: [] } };
  const [[, { inputs }]] = unpack({ root: '/w/app', env: { HOME: '/second' } }, { parcels: [parcel], sets: {} });
  const second = leaving(inputs, [], { root: '/w/app', home: '/second' });
  assert.is(arriving(second, { root: '/w/app', home: '/third' })['path:/third/.babelrc'], 'absent');
});

test('policy: a build number counts by whether it is set', () => {
  const texts = [{ BUILD_ID: '1' }, { BUILD_ID: '2' }, { BUILD_ID: '' }, {}].map((env) =>
    environmentText(env, 'BUILD_ID?', '/app'),
  );
  assert.equal(texts, ['true', 'true', 'false', 'false']);
});

test('policy: addresses, inputs outside the root, and the dealing of jobs', () => {
  const isTaken = (url) => !('problem' in readAccess({ UES_REDIS_URL: url, UES_TEAM_KEY: newKey() }));
  for (const url of ['redis://h', ' rediss://u:p%2F@h:1/2\r', 'redis://[::1]:1/']) assert.ok(isTaken(url), url);
  for (const url of ['h:1', 'redis://', 'redis://h?db=1', 'redis://:a/b@h', 'redis://:%@h'])
    assert.not(isTaken(url), url);

  const moved = (keys, modules = []) => {
    const recorded = Object.fromEntries(keys.map((key) => [key, 'absent']));
    const parcel = leaving(recorded, modules, { root: '/h/work/app', home: '/h' });
    return Object.keys({ ...parcel.inputs, ...arriving(parcel, { root: '/a/b/c/d', home: '/me' }) });
  };
  for (const [keys, expected, modules] of [
    [['file:/h/work/node_modules/x/i.js'], ['file:../node_modules/x/i.js']],
    [['file:/z/node_modules/x/i.js'], ['file:/z/node_modules/x/i.js']],
    [
      ['file:/h/work/data', 'place:.'],
      ['file:/h/work/data', 'file:../data'],
    ],
    [['file:/usr/lib/libc.so', 'place:.'], ['file:/usr/lib/libc.so']],
    [['place:.'], ['place:.'], ['/h/work/shared.js']],
    [['path:../../../x'], ['path:../../../x', 'path:../../../../x']],
    [
      ['env:~', 'path:../../.babelrc', 'path:../.babelrc'],
      ['path:../../.babelrc', 'path:../.babelrc', 'path:/me/.babelrc'],
    ],
    [['env:HOME'], ['env:HOME']],
  ])
    assert.equal(moved(keys, modules), expected);

  const cores = fc.array(fc.integer({ min: 1, max: 128 }), { minLength: 1, maxLength: 20 });
  fc.assert(
    fc.property(fc.nat(2000), cores, (amount, workers) => {
      const files = Array.from({ length: amount }, (_, index) => index);
      const jobs = dealJobs(files, (file) => file % 7, workers);
      assert.equal(
        jobs.flat().sort((a, b) => a - b),
        files,
      );
      assert.ok(jobs.every(({ length }) => length > 0 && length <= 64));
      assert.ok(jobs.length >= Math.min(amount, workers.length), 'a worker is left idle');
    }),
    { seed: 1 },
  );
});

test.run();
