// Under strace, a package's native helper depends on what it read. Whatever the trace cannot tell still widens.
import fs from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { pathUsesIn } from '../machines/policy/system-calls.ts';
import { fullOnly } from './support/matrix.js';
import { installed, missingProgram, RUNNERS, testUnless } from './support/runners.js';
import { spec, withSample } from './support/sample.js';

const tests = suite('traced');
const test = (name, body, runner) => testUnless(missingProgram('strace'), tests, name, withSample(body, runner));

const FILE = 'test/helper.test.js';
const IMPORTS = `import { spawn, spawnSync, execFileSync } from 'node:child_process';
const run = (name, ...args) => String(spawnSync('node_modules/helper/' + name, args, { stdio: ['pipe', 'pipe', 'ignore'] }).stdout);`;

function withHelpers(sample, files) {
  sample.write({ 'node_modules/helper/package.json': '{}', 'data/a': 'a', 'other.js': '' });
  for (const name of ['cat', 'ls', 'sh']) fs.copyFileSync(`/bin/${name}`, sample.path(`node_modules/helper/${name}`));
  return sample.write(files);
}

async function widened(sample) {
  const { tests: all } = await (await sample.supervisor()).why({ env: sample.env });
  return all.filter(({ widenedBy }) => widenedBy.length > 0).map(({ name }) => name);
}

test('a helper depends on what it read, listed, missed or only looked at, and on itself', async (sample) => {
  const cases = {
    read: ["run('cat', 'data/a')", 'a'],
    listed: ["run('ls', 'list')", 'one\\n'],
    missed: ["run('cat', 'missing/b')", ''],
    compared: ["run('sh', '-c', '[ data/new -ot data/a ] || echo newer')", 'newer\\n'],
    moved: ["run('sh', '-c', 'cd list; [ -f two ] || echo no')", 'no\\n'],
    linked: ["run('cat', 'link/é x')", 'c'],
  };
  const files = Object.entries(cases).map(([name, [call, expected]]) => [
    `test/${name}.test.js`,
    spec(IMPORTS, `assert.equal(${call}, '${expected}');`),
  ]);
  withHelpers(sample, { ...Object.fromEntries(files), 'list/one': '', 'c/é x': 'c', 'd/é x': 'd', 'data/new': 'x' });
  await sample.link('link', 'c').expect('PASS');
  assert.equal(await widened(sample), []);
  assert.equal((await sample.write({ 'other.js': '1', 'list/one': '1' }).expect('PASS')).ran, []);

  const { failures } = await sample
    .write({ 'list/two': '', 'missing/b': 'b', 'data/a': 'z' })
    .link('link', 'd')
    .expect('FAIL');
  assert.equal(failures.map(({ file }) => file).sort(), Object.keys(Object.fromEntries(files)).sort());

  sample.remove('list/two').remove('missing').write({ 'data/a': 'a' }).link('link', 'c');
  fs.copyFileSync('/bin/true', sample.path('node_modules/helper/ls'));
  assert.equal((await sample.expect('FAIL')).ran, ['test/listed.test.js']);
});

fullOnly(test)('what a trace cannot tell widens the receipt', async (sample) => {
  const bodies = {
    starts: "assert.equal(run('sh', '-c', 'cat data/a'), 'a');",
    writes: "run('sh', '-c', 'echo > generated/out');",
    winds: "assert.equal(run('cat', 'test/../data/a'), 'a');",
    awaited: "assert.equal(String(execFileSync('node_modules/helper/cat', ['data/a'])), 'a');",
    beside: "run('cat', 'data/a'); execFileSync('cat', ['data/a']);",
    searched: "spawnSync('cat', ['data/a'], { stdio: 'ignore', env: { PATH: 'bin:node_modules/helper' } });",
    fed: "fs.writeFileSync('generated/in', 'i'); assert.equal(run('cat', 'generated/in'), 'i'); fs.rmSync('generated/in');",
  };
  const files = Object.entries(bodies).map(([name, body]) => [`test/${name}.test.js`, spec(IMPORTS, body)]);
  await withHelpers(sample, { ...Object.fromEntries(files), 'generated/keep': '' }).expect('PASS');
  assert.equal((await widened(sample)).sort(), Object.keys(Object.fromEntries(files)).sort());
});

fullOnly(test)('a test sees the child that it started, and a daemon left behind holds up nobody', async (sample) => {
  const body = `
    const child = spawn('node_modules/helper/sh', ['-c', 'echo $$ $PPID; exit 3'], { stdio: ['ignore', 'pipe', 'inherit'], env: {} });
    assert.deepEqual([child.spawnfile, child.spawnargs.length], ['node_modules/helper/sh', 3]);
    const closed = new Promise((resolve) => child.on('close', resolve));
    assert.equal((await child.stdout.toArray()).join(''), child.pid + ' ' + process.pid + '\\n');
    assert.equal(await closed, 3);
    const daemon = ['-c', 'sleep 1000 >/dev/null 2>&1 & echo $!'];
    const inner = "require('child_process').spawnSync('node_modules/helper/sh', " + JSON.stringify(daemon) + ", { stdio: 'inherit' })";
    for (const pid of [run('sh', ...daemon), execFileSync('node_modules/helper/sh', daemon), execFileSync('node', ['-e', inner])])
      process.kill(Number(pid));`;
  await withHelpers(sample, { [FILE]: spec(IMPORTS, body) }).expect('PASS', { timeoutMs: 120_000 });
});

fullOnly(test)('a helper that does not work under a tracer runs again without one', async (sample) => {
  const body = "assert.match(run('sh', '-c', 'cat /proc/self/status'), /TracerPid:\\s+0\\n/);";
  await withHelpers(sample, { [FILE]: spec(IMPORTS, body) }).expect('PASS');
});

fullOnly(test)(
  'a test that bundles with esbuild depends on the bytes of the bundled files alone',
  async (sample) => {
    const body = `const { outputFiles } = await build({ entryPoints: ['./src/entry.js'], bundle: true, write: false });
      assert.ok(!outputFiles[0].text.includes('heavy'));`;
    sample.install('esbuild', installed('esbuild')).write({
      [FILE]: spec("import { build } from 'esbuild';", body),
      'src/entry.js': "import './part';",
      'src/part.js': '/*@__PURE__*/ heavy();',
      'src/unbundled.js': '',
    });
    await sample.expect('PASS');
    assert.equal((await sample.write({ 'src/unbundled.js': 'heavy();' }).expect('PASS')).ran, []);
    await sample.write({ 'src/part.ts': 'heavy();' }).expect('FAIL');
    await sample.remove('src/part.ts').write({ 'src/part.js': 'heavy();' }).expect('FAIL');
  },
  RUNNERS.vitest4,
);

fullOnly(tests)('a trace counts only where each of its calls is understood', () => {
  const hex = (text) => Buffer.from(text).toString('hex').replaceAll(/../g, '\\x$&');
  const usesOf = (...calls) =>
    pathUsesIn([`execve("${hex('/p')}", 0x1, 0x2) = 0`, ...calls].map((call) => `7 ${call}\n`).join(''), '/w');
  const probe = `access("${hex('a')}", R_OK) = -1 ENOENT (No such file or directory)`;
  assert.equal(usesOf(probe).at(-1), { kind: 'look', path: '/w/a', found: false });
  assert.equal(usesOf(`rename("${hex('/t')}", "${hex('b')}") = 0`).at(-1), {
    kind: 'write',
    path: '/w/b',
    found: true,
  });
  for (const calls of [
    [`chdir("${hex('/x')}") = 0`, probe],
    [`stat("${hex('/proc/self/cwd/a')}", 0x1) = 0`],
    [`symlink("${hex('a')}", "${hex('/t')}") = 0`],
    [`connect(3<${hex('socket:[1]')}>, 0x1, 16) = 0`],
    ['io_uring_setup(8, 0x1) = 4'],
    ['+++ superseded by execve in pid 8 +++'],
  ])
    assert.is(usesOf(...calls), undefined, calls.join());
  assert.is(pathUsesIn('', '/w'), undefined);
});

tests.run();
