// What the recorder cannot see must widen a receipt or shorten its life. What it does must not show.
import { once } from 'node:events';
import net from 'node:net';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly } from './support/matrix.js';
import { installed, runnersForRepeats, testUnless } from './support/runners.js';
import { ADD, HALF, MATH, spec, withSample } from './support/sample.js';

const SHELL = 'test/shell.test.js';
const SPAWN = "import { execSync } from 'node:child_process';";

test(
  'another program makes its test, and no other, depend on the whole workspace',
  withSample(async (sample) => {
    const body = "assert.equal(String(execSync('cat generated/* node_modules/pad/*')), 'ab');";
    sample.write({ ...MATH, 'generated/a': 'a', 'node_modules/pad/b': 'b', [SHELL]: spec(SPAWN, body) });
    await sample.expect('PASS');
    assert.equal((await sample.expect('PASS')).ran, []);
    const [{ widenedBy }] = (await (await sample.supervisor()).why({ path: SHELL, env: sample.env })).tests;
    assert.equal(widenedBy, ['it ran sh']);
    assert.equal((await sample.write({ 'generated/a': 'x' }).expect('FAIL')).reused, [ADD, HALF]);
    await sample.write({ 'generated/a': 'a', 'node_modules/pad/b': 'y' }).expect('FAIL');
  }),
);

for (const [name, runner] of runnersForRepeats()) {
  const body = async (sample) => {
    const load = `const swc = process.getBuiltinModule('module').createRequire('/')('${installed('@swc/core')}');`;
    const check = "assert.match(swc.transformFileSync('page/main.js').code, /one/);";
    sample.write({ ...MATH, 'page/main.js': 'one();', 'test/page.test.js': spec(load, check) });
    await sample.expect('PASS');
    assert.equal((await sample.write({ 'page/main.js': 'two();' }).expect('FAIL')).reused, [ADD, HALF]);
  };
  const title = `${name}: a file that a native transformer reads for a test is not missed`;
  testUnless(runner.needs, test, title, withSample(body, runner));
}

fullOnly(test)(
  'a native resolver that no driver answers for widens',
  withSample(async (sample) => {
    const lint = `import resolver from '${installed('unrs-resolver')}/index.js';
      process.exitCode = resolver.sync(process.cwd(), './page/main.js').error ? 1 : 0;`;
    sample
      .scripts({ test: 'node --test', lint: 'node lint.js' })
      .write({ ...MATH, 'lint.js': lint, 'page/main.js': '' });
    await sample.expect('PASS');
    await sample.remove('page/main.js').expect('FAIL');
  }),
);

test(
  'a loader that we do not know makes modules count by their bytes',
  withSample(async (sample) => {
    sample.scripts({ test: 'node --import ./register.js --test' }).write({
      ...MATH,
      'register.js': "import { register } from 'node:module'; register('./hooks.js', import.meta.url);",
      'hooks.js':
        "export async function load(url, context, next) { const m = await next(url, context); return url.includes('/src/') ? { ...m, source: String(m.source).replace('//!', '') } : m; }",
    });
    await sample.expect('PASS');
    await sample.replace('src/math.js', 'export const', '//!throw 1;\nexport const').expect('FAIL');
  }),
);

test(
  'a test that uses a service of someone else never keeps a receipt, and one with its own server does',
  withSample(async (sample) => {
    const service = net.createServer((socket) => socket.end()).listen(0, '127.0.0.1');
    await once(service, 'listening');
    const imports = "import net from 'node:net'; import { once } from 'node:events';";
    const reach = (port) => `assert.ok(await once(net.connect(${port}, '127.0.0.1').resume(), 'close'));`;
    sample.write({
      'test/own.test.js': spec(
        imports,
        `const s = net.createServer((c) => c.end()).listen(0, '127.0.0.1'); await once(s, 'listening'); ${reach('s.address().port')} s.close();`,
      ),
      'test/theirs.test.js': spec(imports, reach(service.address().port)),
    });
    try {
      await sample.expect('PASS');
      assert.equal((await sample.expect('PASS')).ran, ['test/theirs.test.js']);
    } finally {
      service.close();
    }
  }),
);

for (const [name, runner] of runnersForRepeats()) {
  const bodies = [
    "assert.deepEqual(Object.keys(process.env).filter((name) => /^UES_|NODE_OPTIONS/.test(name)), []); assert.ok(!process.execArgv.join().includes('recorder'));",
    "assert.equal(String(execFileSync('/usr/bin/env', { env: {} })), ''); assert.equal(String(execFileSync(process.execPath, ['-p', 'Object.keys(process.env).length'], { env: {} })), '0\\n');",
    // Jest's own `process.env` cannot be cloned either.
    `assert.match(Function.prototype.toString.toString(), /native code/); ${runner.family === 'jest' ? '' : 'assert.equal(structuredClone({ env: process.env }).env.HOME, process.env.HOME);'}`,
    ...(runner.family === 'node' ? ['assert.ok(process.env.NODE_TEST_CONTEXT);'] : []),
  ];
  const body = (sample) =>
    sample
      .write({
        'test/a.test.js': spec(
          "import { execFileSync } from 'node:child_process';",
          ...bodies.slice(0, 2),
          ...bodies.slice(3),
        ),
        'test/b.test.js': spec('', bodies[2]),
      })
      .expect('PASS');
  testUnless(runner.needs, test, `tests cannot tell that they are recorded, under ${name}`, withSample(body, runner));
}

fullOnly(test)(
  'a time zone is an input that no code reads',
  withSample(async (sample) => {
    sample.env.TZ = 'UTC';
    await sample.write({ 'test/day.test.js': spec('', 'assert.equal(new Date(0).getHours(), 0);') }).expect('PASS');
    sample.env.TZ = 'Asia/Tokyo';
    await sample.expect('FAIL');
  }),
);

test.run();
