import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import { setTimeout as pause } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { installed, testUnless } from './support/runners.js';
import { spec, withSample } from './support/sample.js';

const TYPESCRIPTS = { 7: installed('typescript'), ...inFull({ 5: installed('typescript', 'jest30') }) };
const NO_PROC = process.platform === 'linux' ? undefined : '/proc';
const INDEX = new URL('../dist/index.js', import.meta.url).href;

const size = (type, value) => `export const size: ${type} = ${value};\n`;
const main = (type) => `import { size } from './size';\nexport const copy: ${type} = size;\n`;

function serversOf({ root }) {
  return fs.readdirSync('/proc').flatMap((pid) => {
    try {
      const isServer = /--lsp|tsserver/.test(fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
      return isServer && fs.readlinkSync(`/proc/${pid}/cwd`) === root ? [Number(pid)] : [];
    } catch {
      return [];
    }
  });
}

/** The end of a process that is not our child raises no event. */
async function until(holds) {
  while (!(await holds())) await pause(10);
}

/** A proven TypeScript project whose one test can be kept running, so that no hint loses its race with the gates. */
const withProject = (install, body) =>
  withSample(async (sample) => {
    let release = Promise.resolve();
    const latch = net.createServer((socket) => void release.then(() => socket.on('error', () => {}).end()));
    await once(latch.listen(0, '127.0.0.1'), 'listening');
    const wait = `await once(net.connect(${latch.address().port}, '127.0.0.1').resume(), 'close');`;
    const compilerOptions = { strict: true, noEmit: true, types: [], lib: ['es5'], skipLibCheck: true };
    sample.scripts({ test: 'node --test test/wait.test.js', typecheck: 'tsc' }).write({
      'README.md': '# Sample\n',
      'tsconfig.json': JSON.stringify({ compilerOptions, include: ['src'] }),
      'src/size.ts': size('number', 1),
      'src/main.ts': main('number'),
      'test/wait.test.js': spec("import net from 'node:net'; import { once } from 'node:events';", wait),
    });
    install(sample);
    const holdUntil = (promise) => void (release = promise);
    /** The first hint, as text. */
    async function hinted(verdict = 'FAIL') {
      let onProgress;
      holdUntil(
        new Promise((resolve) => {
          onProgress = (progress) => progress.type === 'diagnostic' && resolve(progress);
        }),
      );
      await sample.expect(verdict, { onProgress });
      const { gate, location, message } = await release;
      return `${gate} ${location.file}:${location.line}:${location.column} ${message}`;
    }
    try {
      await sample.expect('PASS');
      const leases = async () => (await (await sample.supervisor()).leases()).LSP.held;
      await body(sample, { hinted, holdUntil, leases });
    } finally {
      latch.close();
    }
  });

for (const [major, folder] of Object.entries(TYPESCRIPTS)) {
  const check = (name, body) =>
    testUnless(
      NO_PROC,
      test,
      `TypeScript ${major}: ${name}`,
      withProject((sample) => sample.install('typescript', folder), body),
    );

  check('one server gives early hints, and follows the disk', async (sample, { hinted, leases }) => {
    sample.write({ 'src/main.ts': main('string') });
    assert.is(await hinted(), "typecheck src/main.ts:2:14 TS2322: Type 'number' is not assignable to type 'string'.");
    const servers = serversOf(sample);
    const changedAt = (name) => fs.statSync(sample.path(`src/${name}.ts`)).ctimeMs;
    assert.is(await leases(), 1);

    // The latest edit is asked about first, before the server has been shown the file that it imports.
    sample.write({ 'src/size.ts': size('boolean', true) });
    await until(() => sample.write({ 'src/main.ts': main('string') }) && changedAt('main') > changedAt('size'));
    assert.match(await hinted(), "Type 'boolean' is not assignable");

    sample.write({ 'src/new.ts': size('null', null), 'src/size.ts': "export { size } from './new';\n" });
    assert.match(await hinted(), "Type 'null' is not assignable");

    sample.remove('src/new.ts');
    assert.match(await hinted(), /src\/size\.ts:1:22 TS2307/);
    assert.equal(serversOf(sample), servers);

    await (await sample.supervisor()).close();
    assert.equal(serversOf(sample), []);
  });

  fullOnly(check)('a killed server is replaced', async (sample, { hinted, leases }) => {
    sample.write({ 'src/main.ts': main('string') });
    await hinted();
    const killed = serversOf(sample);
    process.kill(killed[0], 'SIGKILL');
    assert.match(await hinted(), 'TS2322');
    assert.ok(serversOf(sample).length > 0);
    assert.not(serversOf(sample).some((pid) => killed.includes(pid)));
    assert.is(await leases(), 1);
  });

  fullOnly(check)('a host that forgets close() exits, and leaves nothing', async (sample, { holdUntil }) => {
    sample.write({ 'src/main.ts': main('string') });
    const script = `const supervisor = await (await import('${INDEX}')).createSupervisor({ root: process.cwd() });
      await supervisor.verify({ onProgress: ({ type }) => type === 'diagnostic' && console.log(type) });`;
    const options = { cwd: sample.root, env: sample.env, stdio: ['ignore', 'pipe', 'inherit'] };
    fs.writeFileSync(`${sample.home}/host.mjs`, script);
    const host = spawn(process.execPath, [`${sample.home}/host.mjs`], options);
    holdUntil(once(host.stdout, 'data'));
    assert.equal(await once(host, 'exit'), [0, null]);
    await until(() => serversOf(sample).length === 0);
  });
}

const native = (sample) => sample.install('typescript', TYPESCRIPTS[7]);
const check = (name, install, body) => testUnless(NO_PROC, test, name, withProject(install, body));

fullOnly(check)(
  'prose, unchecked sources and syntax errors start no server',
  native,
  async (sample, { hinted, leases }) => {
    await sample.write({ 'README.md': '# Reworded\n' }).expect('PASS');
    await sample.write({ 'scripts/loose.ts': size('string', 1) }).expect('PASS');
    sample.write({ 'src/main.ts': 'export {};\nconst = 1;\n' });
    assert.match(await hinted(), 'typecheck src/main.ts:2:7 ');
    assert.is(await leases(), 0);
    assert.equal(serversOf(sample), []);
  },
);

check('the command words a hint as one', native, async (sample, { holdUntil }) => {
  sample.write({ 'src/main.ts': 'const = 1;\n' });
  const { child, done } = sample.start(['verify']);
  holdUntil(new Promise((resolve) => child.stderr.on('data', (text) => text.includes('early hint') && resolve())));
  assert.match((await done).stderr, 'early hint, for typecheck to confirm: src/main.ts:1:7');
});

fullOnly(check)(
  'a hint does not withhold PASS',
  (sample) => native(sample).scripts({ test: 'node --test test/wait.test.js', typecheck: 'tsc --noCheck' }),
  async (sample, { hinted }) => {
    sample.write({ 'src/main.ts': main('string') });
    assert.match(await hinted('PASS'), 'TS2322');
  },
);

/** A TypeScript whose check reads the source and passes, and whose server notes each start and then misbehaves. */
const faultyTypeScript = (misbehaviour, folder = '.') => ({
  [`${folder}/node_modules/typescript/package.json`]: '{ "version": "7.0.0" }',
  [`${folder}/node_modules/typescript/bin/tsc`]: `const fs = require('node:fs');
    if (!process.argv.includes('--lsp')) fs.readFileSync('src/main.ts');
    else { fs.appendFileSync('../starts', '.'); ${misbehaviour} }`,
});
const faulty = (misbehaviour) => (sample) =>
  sample
    .write(faultyTypeScript(misbehaviour))
    .scripts({ test: 'node --test test/wait.test.js', typecheck: 'node node_modules/typescript/bin/tsc' });
const HANG = 'setInterval(() => {}, 1000);';
const startsOf = ({ home }) => (fs.existsSync(`${home}/starts`) ? fs.statSync(`${home}/starts`).size : 0);

fullOnly(check)('a server that hangs holds up nothing', faulty(HANG), async (sample, project) => {
  project.holdUntil(until(() => startsOf(sample) === 1));
  await sample.write({ 'src/main.ts': main('string') }).expect('PASS');
  await sample.write({ 'src/main.ts': main('boolean') }).expect('PASS');
  assert.is(startsOf(sample), 1);
  await (await sample.supervisor()).close();
  assert.equal(serversOf(sample), []);
});

fullOnly(check)('a server that keeps crashing is given up', faulty('process.exit(1);'), async (sample, project) => {
  project.holdUntil(until(async () => startsOf(sample) === 3 && (await project.leases()) === 0));
  await sample.write({ 'src/main.ts': main('string') }).expect('PASS');
  await sample.write({ 'src/main.ts': main('boolean') }).expect('PASS');
  assert.is(startsOf(sample), 3);
});

fullOnly(check)('a hint puts its gate ahead of those that wait', native, async (sample, { holdUntil }) => {
  const waiters = Array.from({ length: os.availableParallelism() + 2 }, (_, index) => `wait-${index}`);
  const gates = Object.fromEntries(
    waiters.map((name) => [name, { command: `node test/wait.test.js ${name}`, role: 'lint' }]),
  );
  sample.write({
    'ues.config.json': JSON.stringify({ gates: { ...gates, types: { command: 'tsc', role: 'typecheck' } } }),
  });
  await sample.expect('PASS');

  const started = [];
  const hint = new AbortController();
  holdUntil(once(hint.signal, 'abort'));
  const onProgress = ({ type, name }) =>
    type === 'diagnostic' ? hint.abort() : type === 'started' && started.push(name);
  await sample.write({ 'src/main.ts': main('string') }).expect('FAIL', { onProgress });
  assert.ok(started.indexOf('types') <= os.availableParallelism(), started.join());
});

fullOnly(check)('a third server evicts the least recently used', native, async (sample, { holdUntil, leases }) => {
  const members = ['a', 'b', 'c'];
  const gates = { wait: { command: 'node --test test/wait.test.js' } };
  for (const cwd of members) {
    gates[cwd] = { cwd, command: 'node node_modules/typescript/bin/tsc', role: 'typecheck' };
    sample.write({ ...faultyTypeScript(HANG, cwd), [`${cwd}/tsconfig.json`]: '{}', [`${cwd}/src/main.ts`]: '' });
  }
  await sample.write({ 'ues.config.json': JSON.stringify({ gates }) }).expect('PASS');

  const seen = [];
  for (const [index, cwd] of members.entries()) {
    holdUntil(until(() => startsOf(sample) > index));
    await sample.write({ [`${cwd}/src/main.ts`]: size('number', 1) }).expect('PASS');
    seen.push(...serversOf(sample).filter((pid) => !seen.includes(pid)));
  }
  assert.equal(new Set(serversOf(sample)), new Set(seen.slice(1)));
  assert.is(await leases(), 2);
});

test.run();
