import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { HOSTS } from './support/hook-hosts.js';
import { fullOnly } from './support/matrix.js';
import { ADD, CLI, HALF, MATH, spec, withSample } from './support/sample.js';
import { breakAdd, hangTests, mendAdd, SOURCE, TASK } from './support/sessions.js';

/** A committed sample with a socket folder of its own. `hook` runs the command as a host does. */
const withHooks = (name, body) =>
  withSample(async (sample) => {
    sample.write(MATH).commit();
    const folder = (sample.env.UES_SOCKET_FOLDER = path.join(sample.home, 's'));
    async function hook(payload, env) {
      const { child, done } = sample.start(['hook', name], { cwd: '..', env: { ...sample.env, ...env } });
      child.stdin.end(typeof payload === 'string' ? payload : JSON.stringify(payload));
      const { code, stdout, stderr } = await done;
      assert.is(code, 0, stderr);
      return stdout ? JSON.parse(stdout) : stderr || undefined;
    }
    /** Undefined where there is none. `gone` settles when it has ended. */
    function resident() {
      const card = fs.existsSync(folder) && fs.readdirSync(folder).find((one) => one.endsWith('.card'));
      if (!card) return undefined;
      const { pid } = JSON.parse(fs.readFileSync(path.join(folder, card), 'utf8').replace(/^\S+/, ''));
      const socket = net.connect(path.join(folder, card.replace('.card', '.sock'))).on('error', () => {});
      const gone = new Promise((resolve) => socket.resume().on('close', resolve));
      return {
        pid,
        gone,
        end: (signal) =>
          once(socket, 'connect').then(
            () => process.kill(pid, signal) && gone,
            () => {},
          ),
      };
    }
    try {
      await body({ sample, hook, resident, host: HOSTS[name](sample.root) });
    } finally {
      await resident()?.end('SIGKILL');
    }
  });

const NOISY = `${'npm http fetch GET 200 http://127.0.0.1/a 3ms (cache hit)\n'.repeat(80)}npm error src/a.js:3 is broken\n`;

for (const name of Object.keys(HOSTS)) {
  test(
    `${name}: the pack, the guards, a block and a PASS, in its own formats`,
    withHooks(name, async ({ sample, hook, host }) => {
      let briefed = await hook(host.prompt(TASK));
      if (host.searched) {
        assert.equal(briefed, { continue: true });
        briefed = await hook(host.searched);
        assert.is(await hook(host.searched), undefined);
      }
      assert.match(host.contextOf(briefed), 'return a + b');
      assert.match(host.refusalOf(await hook(host.edit('.env'))), 'may hold secrets');
      assert.match(host.refusalOf(await hook(host.shell('ues verify --accept-test-changes'))), 'for a person');
      for (const payload of [host.edit(SOURCE), host.shell('ls'), host.stop(false)])
        assert.is(await hook(payload), undefined);
      if (host.ran) {
        const output = host.outputOf(await hook(host.ran('npm install', NOISY)));
        assert.ok(output.length < NOISY.length / 2 && output.includes('src/a.js:3 is broken'), output);
      }

      breakAdd(sample);
      assert.is(await hook(host.other), undefined);
      assert.match(host.blockOf(await hook(host.stop(false))), /1 of 3[^]*add.test.js > check 1 \(new\)/);
      mendAdd(sample);
      assert.is(await hook(host.edited(SOURCE)), undefined);
      const proven = await hook(host.stop(true));
      assert.match(proven.systemMessage ?? proven, /^ues: PASS/);
      assert.not.ok(host.blockOf(proven));
    }),
  );
}

fullOnly(test)(
  'the baseline and the blocks outlast the resident, and are the same without one',
  withHooks('claude', async ({ sample, hook, host, resident }) => {
    const alone = { UES_RESIDENT: 'false' };
    await hook(host.prompt('ok'), alone);
    assert.is(resident(), undefined);
    // A silent stop ends the task, so what the user does next is in the next baseline.
    assert.is(await hook(host.stop(false), alone), undefined);
    sample.remove(ADD);
    await hook(host.prompt('ok'));
    sample
      .remove(HALF)
      .write({ 'test/new.test.js': spec('', '') })
      .commit();

    const first = await hook(host.stop(false));
    assert.match(first.reason, /1 of 3[^]*half.test.js/);
    assert.not.match(first.reason, 'add.test.js');
    await resident().end('SIGKILL');
    assert.is((await hook(host.stop(true), alone)).reason, first.reason.replace('1 of 3', '2 of 3'));
    await hook(host.prompt(first.reason));
    // From a nested project too.
    sample.write({ 'examples/one/package.json': '{ "scripts": {} }' });
    assert.match((await hook({ ...host.stop(true), cwd: sample.path('examples/one') })).reason, '3 of 3');
    const given = await hook(host.stop(true));
    assert.equal(Object.keys(given), ['systemMessage']);
    assert.match(given.systemMessage, /UNVERIFIED. The work is not verified/);
  }),
);

test(
  'an edit starts a resident, which proves it, and then leaves',
  withHooks('claude', async ({ sample, hook, host, resident }) => {
    assert.is(await hook(host.stop(false)), undefined);
    assert.is(await hook(host.ran('ls', '')), undefined);
    assert.is(resident(), undefined);
    sample.replace(SOURCE, 'a + b', 'b + a');
    await hook(host.edited(SOURCE), { UES_RESIDENT_IDLE_MS: '1500' });
    await resident().gone;
    assert.equal([sample.takeRunLog(), resident()], [[ADD, HALF], undefined]);
    assert.is((await hook(host.stop(false))).systemMessage, 'ues: PASS (0 ran, 2 reused).');
    assert.equal(sample.takeRunLog(), []);

    const { gone } = resident();
    await fs.promises.rm(sample.path('.git'), { recursive: true, maxRetries: 10 });
    await gone;
  }),
);

fullOnly(test)(
  'the small bundle tells the resident to give way to a shell command, and to go on after it',
  withHooks('claude', async ({ sample, hook, host }) => {
    const nextRun = hangTests(sample);
    await hook(host.edited(SOURCE));
    const first = await nextRun();
    await hook(host.shell('ls'));
    await first.gone;
    await hook(host.ran('ls', ''));
    const second = await nextRun();
    await hook(host.shell('ls'));
    await second.gone;
  }),
);

fullOnly(test)(
  'a pack is redacted and fits the host; bad input and UES_DISABLE block nothing',
  withHooks('codex', async ({ sample, hook, host }) => {
    const lines = Array.from({ length: 300 }, (_, at) => `export function rate${at}(n) { return n * ${at}; } // rates`);
    sample.write({ '.env': 'API_TOKEN=zq81mvb27xk4pw90\n' });
    for (const part of ['a', 'b', 'c', 'd'])
      sample.write({ [`src/${part}.js`]: ['// zq81mvb27xk4pw90', ...lines].join('\n') });
    const alone = { UES_RESIDENT: 'false' };
    const context = host.contextOf(
      await hook(host.prompt('Refactor src/a.js, src/b.js, src/c.js and src/d.js'), alone),
    );
    const whole = fs.readFileSync(/is in (.*)\)$/.exec(context)[1], 'utf8');
    assert.ok(context.length <= 8000 && whole.length > 8000);
    assert.ok(whole.includes('rate0') && !whole.includes('zq81mvb27xk4pw90'));

    breakAdd(sample);
    for (const payload of [host.stop(false), host.shell('cat .env'), host.prompt(TASK)])
      assert.is(await hook(payload, { UES_DISABLE: '1' }), undefined);
    for (const input of ['', '{"cwd":', '[]', { ...host.stop(false), cwd: sample.path('nowhere') }]) {
      const answer = await hook(input, alone);
      assert.equal(Object.keys(answer), ['systemMessage']);
      assert.match(answer.systemMessage, 'UNVERIFIED');
    }
    assert.match(host.refusalOf(await hook(`\uFEFF${JSON.stringify(host.shell('cat .env'))}\r\n`)), 'secrets');
    const { child, done } = sample.start(['hook', 'nobody']);
    child.stdin.end('{}');
    assert.is((await done).code, 3);
  }),
);

test(
  "a search's glob is guarded",
  withHooks('claude', async ({ hook, host }) => {
    const search = (glob) => hook(host.tool('PreToolUse', 'Grep', { pattern: 'KEY', glob }), { UES_RESIDENT: 'false' });
    assert.match(host.refusalOf(await search('*.{js,env}')), 'secrets');
    assert.is(await search('!**/.env*'), undefined);
  }),
);

test('the small bundle holds neither zod nor xstate', () => {
  const bundle = fs.readFileSync(path.join(path.dirname(CLI), 'hook.cjs'), 'utf8');
  assert.not.match(bundle, /\$Zod|xstate/);
  assert.ok(bundle.length < 80_000);
});

test.run();
