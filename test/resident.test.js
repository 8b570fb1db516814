import { fork } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { createSupervisor, findResident, lookOnce, verifyOnce } from '../dist/index.js';
import { fullOnly, inFull } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { ADD, CLI, codesOf, HALF, MATH, spec, withSample } from './support/sample.js';

const HOST = path.resolve(import.meta.dirname, 'support/resident-host.js');

/** A sample with a socket folder of its own. `reside` starts a host in it. */
const withResidents = (body) =>
  withSample(async (sample) => {
    const folder = (sample.env.UES_SOCKET_FOLDER = path.join(sample.home, 's'));
    const children = [];
    async function reside(env = {}) {
      const options = { cwd: sample.root, env: { ...sample.env, ...env }, execArgv: [] };
      const child = fork(HOST, options);
      children.push(child);
      const reply = async () => (await once(child, 'message'))[0];
      await reply();
      const order = (what) => child.send(what) && reply();
      const kill = () => child.kill('SIGKILL') && once(child, 'exit');
      return { child, order, kill, served: async () => (await order('presence')).served };
    }
    const fileOf = (ending) =>
      path.join(
        folder,
        fs.readdirSync(folder).find((name) => name.endsWith(ending)),
      );
    const json = async (args, env = {}) =>
      JSON.parse((await sample.cli([...args, '--json'], { env: { ...sample.env, ...env } })).stdout);
    // For calls from this process.
    const own = { root: sample.root, settings: { socketFolder: folder } };
    try {
      await body({ sample: sample.write(MATH), folder, reside, fileOf, json, own });
    } finally {
      for (const child of children) child.kill('SIGKILL');
    }
  });

function waiting(sample) {
  const rendezvous = new Rendezvous(sample);
  sample.write({ 'test/wait.test.js': spec('', `await ${rendezvous.wait};`) });
  return rendezvous;
}

/** Asks again at each change in the folder. */
async function when(folder, isSo) {
  const watcher = fs.watch(folder);
  try {
    for (;;) {
      const changed = once(watcher, 'change');
      if (await isSo()) return;
      await changed;
    }
  } finally {
    watcher.close();
  }
}

test(
  "commands are served in the caller's environment and under the caller's settings",
  withResidents(async ({ sample, folder, reside, fileOf, json }) => {
    sample.write({ 'test/env.test.js': spec('', "assert.equal(process.env.WHO, 'caller');") }).commit();
    const resident = await reside({
      WHO: 'resident',
      PATH: `${sample.env.PATH}:/nowhere`,
      NODE_OPTIONS: '--no-deprecation',
      UES_WEB_REASONING_MODE: 'force',
      UES_REASONING_MODE: 'nonsense',
    });
    assert.equal([fs.statSync(folder).mode & 0o777, fs.statSync(fileOf('.sock')).mode & 0o777], [0o700, 0o600]);
    const caller = { WHO: 'caller', UES_BROWSER_HEADLESS: 'perhaps' };
    const { stdout, stderr, code } = await sample.cli(['verify'], { env: { ...sample.env, ...caller } });
    assert.is(code, 0, stdout);
    assert.match(stderr, `passed ${ADD}`);
    assert.match(stdout, 'UES_BROWSER_HEADLESS');
    assert.not.match(stdout, 'UES_REASONING_MODE');

    const task = 'Redesign half in src/math.js';
    const questions = [['verify'], ['why', HALF], ['plan', task, '--risk', 'high'], ['context', task]];
    for (const args of questions) {
      const [there, alone] = [await json(args, caller), await json(args, { ...caller, UES_RESIDENT: '0' })];
      assert.equal({ ...there, durationMs: 0 }, { ...alone, durationMs: 0 });
    }
    assert.is((await json(questions[2], { UES_WEB_REASONING_MODE: 'auto' })).deepSeekMode, 'auto');
    assert.is((await json(['verify'], { WHO: 'another' })).verdict, 'FAIL');
    const { resident: seen, leases } = await json(['status']);
    assert.equal([seen.pid, seen.served, leases.WRITER.held.provenance], [resident.child.pid, 7, 'MEASURED']);
  }),
);

fullOnly(test)(
  'the library reaches the resident too, and a bad option is refused as ever',
  withResidents(async ({ sample, own }) => {
    assert.equal(await findResident(own), { state: 'none' });
    const supervisor = await createSupervisor({ ...own, offer: true });
    try {
      const types = [];
      const { verdict } = await verifyOnce(own, { env: sample.env, onProgress: ({ type }) => types.push(type) });
      assert.equal([verdict, types[0], types.at(-1)], ['PASS', 'planned', 'settled']);
      await lookOnce(own, async (looks) => {
        assert.is((await looks.search({ query: 'half' })).files[0].path, 'src/math.js');
        assert.match((await looks.read({ path: 'src/math.js' })).text, 'LIMIT');
        assert.match((await looks.grep({ text: 'unused' })).text, 'src/math.js:4');
        assert.is((await looks.leases()).WRITER.cap, 1);
        assert.is((await looks.plan({ task: '' }).catch((error) => error)).code, 'BAD_OPTION');
      });
      assert.is((await findResident(own)).served, 5);
    } finally {
      await supervisor.close();
    }
    assert.equal(fs.readdirSync(own.settings.socketFolder), []);
  }),
);

fullOnly(test)(
  'one of those who stand by takes over, and a removed socket is made again',
  withResidents(async ({ folder, reside, fileOf }) => {
    const first = await reside();
    const others = await Promise.all([reside(), reside()]);
    const holder = async () => {
      const { state, pid } = await others[0].order('presence');
      return state === 'serving' && pid;
    };
    assert.is(await holder(), first.child.pid);
    await first.kill();
    await when(folder, holder);
    assert.ok(others.map(({ child }) => child.pid).includes(await holder()));
    fs.rmSync(fileOf('.sock'));
    await when(folder, holder);
    assert.is(fs.readdirSync(folder).length, 2);
  }),
);

fullOnly(test)(
  'neither serving nor standing by keeps a host alive',
  withResidents(async ({ folder, reside, json }) => {
    const [serving, standingBy] = [await reside(), await reside()];
    assert.is((await json(['verify'])).verdict, 'PASS');
    for (const { child } of [standingBy, serving]) {
      child.disconnect();
      assert.equal(await once(child, 'exit'), [0, null]);
    }
    assert.not(fs.readdirSync(folder).some((name) => name.endsWith('.card')));
  }),
);

const ENDINGS = {
  killed: (resident) => resident.kill(),
  ...inFull({
    stopped: (resident) => resident.child.kill('SIGSTOP'),
    closed: (resident) => resident.order('close'),
  }),
};
for (const [how, end] of Object.entries(ENDINGS)) {
  test(
    `a command does the work itself when the resident is ${how} in mid-request, and afterwards`,
    withResidents(async ({ sample, reside, json }) => {
      const rendezvous = waiting(sample);
      const resident = await reside();
      const result = json(['verify']);
      const test = await rendezvous.next();
      rendezvous.close();
      await end(resident);
      test.release();
      assert.is((await result).verdict, 'PASS');
      assert.ok((await json(['why', ADD])).tests.length > 0);
      const { level } = (await json(['doctor'])).checkups.find(({ topic }) => topic === 'resident');
      assert.is(level, { killed: 'warning', stopped: 'problem', closed: 'ok' }[how]);
    }),
  );
}

fullOnly(test)(
  'Ctrl-C cancels its own request alone, and a time limit holds in the queue',
  withResidents(async ({ sample, reside, json }) => {
    const rendezvous = waiting(sample);
    const resident = await reside();
    const first = sample.start(['verify']);
    const running = await rendezvous.next();
    const second = json(['verify']);
    assert.equal(codesOf(await json(['verify', '--timeout', '0.5'])), ['TIMED_OUT']);
    rendezvous.close();
    first.child.kill('SIGINT');
    assert.is((await first.done).code, 130);
    await running.gone;
    assert.is((await second).verdict, 'PASS');
    assert.is(await resident.served(), 2);
  }),
);

fullOnly(test)(
  'a command that a test of the resident starts does not wait for that test',
  withResidents(async ({ sample, reside, json }) => {
    const start = (...args) =>
      `JSON.parse(spawnSync(process.execPath, ${JSON.stringify([CLI, ...args, '--json'])}, { env: ${JSON.stringify(sample.env)} }).stdout)`;
    sample.write({
      'test/nested.test.js': spec(
        "import { spawnSync } from 'node:child_process';",
        `assert.ok(${start('why')}.tests); assert.ok(${start('plan', 'Fix half')}.executionProfile);`,
        `assert.match(${start('verify')}.reasons[0].message, /wait for itself/);`,
      ),
    });
    const resident = await reside();
    const result = await json(['verify', '--release']);
    assert.is(result.verdict, 'PASS', JSON.stringify(result));
    assert.is(await resident.served(), 2);
    // Now another process runs the test, and the idle resident would wait for that one's lock.
    assert.is((await json(['verify', '--release'], { UES_RESIDENT: '0' })).verdict, 'PASS');
  }),
);

fullOnly(test)(
  'a dead socket, junk, an impostor and another version decide nothing',
  withResidents(async ({ sample, reside, fileOf, own }) => {
    await (await reside()).kill();
    assert.is((await findResident(own)).state, 'stale');
    await sample.expect('PASS');
    const { key } = JSON.parse(fs.readFileSync(fileOf('.card'), 'utf8').replace(/^\S+ /, ''));
    const address = fileOf('.sock');
    fs.rmSync(address);
    let meet;
    const server = net.createServer((socket) => meet(socket.on('error', () => {}).resume())).listen(address);
    const isOwnWork = async () => (await verifyOnce(own, { env: sample.env })).reused.length === 2;

    const PASS = {
      verdict: 'PASS',
      reasons: [],
      ran: [],
      reused: [],
      failures: [],
      notes: [],
      shape: 'TINY',
      durationMs: 1,
    };
    let calls = 0;
    const pose = ({ secret = key, identity = {}, answer = PASS }) => {
      meet = (socket) => {
        const connection = createMessageConnection(socket, socket);
        connection.onRequest('hello', (hello) => ({
          proof: createHmac('sha256', secret).update(hello.challenge).digest('base64url'),
          identity: { ...hello.identity, ...identity },
          isVerifying: false,
        }));
        connection.onRequest('call', () => ++calls && answer);
        connection.listen();
      };
    };
    try {
      for (const part of ['build', 'root', 'Node version']) {
        pose({ identity: { [part]: 'other' } });
        assert.ok(await isOwnWork());
        assert.equal((await findResident(own)).differs, [part]);
      }
      pose({ secret: 'guessed' });
      assert.ok(await isOwnWork());
      assert.is(calls, 0, 'the environment must not leave before a good handshake');
      pose({});
      assert.not(await isOwnWork());
      for (const answer of [
        null,
        { verdict: 'PASS' },
        { ...PASS, reasons: [{ code: 'RUNTIME_FAILURE', message: '' }] },
      ]) {
        pose({ answer });
        assert.ok(await isOwnWork());
      }
      const framed = fc.json().map((text) => `Content-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`);
      const junk = fc.oneof(
        fc.uint8Array(),
        framed,
        fc.string().map((text) => `${text}\r\n\r\n`),
      );
      const property = fc.asyncProperty(junk, (bytes) => {
        meet = (socket) => socket.end(bytes);
        return isOwnWork();
      });
      await fc.assert(property, { seed: 1, numRuns: 12 });
    } finally {
      server.close();
    }
  }),
);

fullOnly(test)(
  "junk from a caller, and another caller's git configuration, leave the resident serving",
  withResidents(async ({ sample, reside, fileOf, json }) => {
    const resident = await reside();
    const call = '{"jsonrpc":"2.0","id":1,"method":"call","params":{"method":"leases"}}';
    for (const junk of ['x\r\n\r\n', 'Content-Length: 4\r\n\r\nnull', `Content-Length: ${call.length}\r\n\r\n${call}`])
      await once(net.connect(fileOf('.sock')).end(junk).resume(), 'close');
    assert.is((await json(['verify'], { HOME: sample.path('src') })).verdict, 'PASS');
    assert.is(await resident.served(), 0);
  }),
);

fullOnly(test)(
  'a folder that others can reach, a link and a path too long are never used',
  withResidents(async ({ sample, folder, reside, own }) => {
    const resident = await reside();
    fs.chmodSync(folder, 0o777);
    assert.match((await resident.order('presence')).flaw, 'open to other users');
    fs.chmodSync(folder, 0o700);
    const [link, long, foreign] = ['link', 'x'.repeat(80), 'foreign'].map((name) => path.join(sample.home, name));
    fs.symlinkSync(folder, link);
    const flaws = { [link]: 'not a folder', [long]: 'too long' };
    if (process.getuid() === 0) {
      fs.mkdirSync(foreign, { mode: 0o700 });
      fs.chownSync(foreign, 12345, 12345);
      flaws[foreign] = 'another user';
    }
    for (const [socketFolder, flaw] of Object.entries(flaws)) {
      const options = { ...own, settings: { socketFolder } };
      const supervisor = await createSupervisor({ ...options, offer: true });
      assert.match((await findResident(options)).flaw, flaw);
      assert.is((await verifyOnce(options, { env: sample.env })).verdict, 'PASS');
      await supervisor.close();
    }
    assert.is(await resident.served(), 0);
  }),
);

test.run();
