// What differs between machines: the Node, the file system, git's settings, and the rules of other systems.
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openProject } from '../actors/verifier/discovery/open-project.ts';
import { Footprint } from '../machines/policy/footprint.ts';
import { commandFor } from '../machines/policy/pack/prompt.ts';
import { variableName, whyRecordingIsUntrusted } from '../machines/policy/platforms.ts';
import { planGates } from '../machines/policy/scripts/plan-gates.ts';
import { widenedMachineKeys } from '../machines/policy/widening.ts';
import { inProject } from './support/folder.js';
import { fullOnly, inFull } from './support/matrix.js';
import { RUNNERS, testUnless } from './support/runners.js';
import { codesOf, HALF, MATH, spec, withSample } from './support/sample.js';

const notLinux = process.platform === 'linux' ? undefined : 'Linux';
const CHECK = "require('node:assert').equal(require('node:fs').readFileSync('word', 'utf8'), 'one');";

/** The project's check runs on a `node` that first does `prelude` in the shell. */
function onOddNode(sample, prelude) {
  const shim = path.join(sample.home, 'bin/node');
  sample.write({ '../bin/node': `#!/bin/sh\n${prelude}\nexec "${process.execPath}" "$@"\n`, word: 'one' });
  fs.chmodSync(shim, 0o755);
  sample.env.PATH = `${path.dirname(shim)}:${sample.env.PATH}`;
  return sample.scripts({ test: 'node check.cjs' });
}

async function causesOf(sample) {
  const { tests } = await (await sample.supervisor()).why({ env: sample.env });
  return tests.flatMap(({ widenedBy }) => widenedBy).join();
}

/** Each is given a folder of its own, which holds the file `f`. */
const READERS = [
  'fs.readFileSync(`${d}/f`)',
  'await promisify(fs.readFile)(`${d}/f`)',
  "await promisify(fs.readFile)(`${d}/f`, 'utf8')",
  'await fs.promises.readFile(`${d}/f`)',
  'await (await fs.openAsBlob(`${d}/f`)).text()',
  'await fs.promises.cp(d, `${scratch}/${d}`, { recursive: true })',
  'fs.cpSync(d, `${scratch}/${d}`, { recursive: true })',
  'await fs.promises.copyFile(`${d}/f`, `${scratch}/${d}`)',
];
const WRITERS = ['fs.writeFileSync', 'promisify(fs.writeFile)', 'fs.promises.writeFile'];
const nodes = [
  process.execPath,
  ...inFull(process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, 'node'))),
];

for (const node of new Set(nodes.filter((file) => fs.existsSync(file)).map((file) => fs.realpathSync(file)))) {
  test(
    `each way to read or write a file is seen, under ${node}`,
    withSample(
      async (sample) => {
        const steps = [
          "const scratch = fs.mkdtempSync('../scratch-');",
          ...READERS.map((reader, at) => `{ const d = 'd${at}'; ${reader}; }`),
          ...WRITERS.map(
            (writer, at) => `await ${writer}('out${at}', String(Math.random())); fs.readFileSync('out${at}');`,
          ),
        ];
        sample.write(Object.fromEntries(READERS.map((_, at) => [`d${at}/f`, 'one'])));
        sample.write({ 'test/a.test.js': spec("import { promisify } from 'node:util';", steps.join('\n')) });
        await sample.expect('PASS');
        const supervisor = await sample.supervisor();
        for (const [at, reader] of READERS.entries()) {
          sample.write({ [`d${at}/f`]: 'two' });
          assert.equal(
            (await supervisor.why({ env: sample.env })).tests[0].wouldRunBecause,
            [`d${at}/f changed`],
            reader,
          );
          sample.write({ [`d${at}/f`]: 'one' });
        }
        sample.write({ out0: '', out1: '', out2: '' });
        assert.equal((await sample.expect('PASS')).ran, []);
      },
      { ...RUNNERS.node, node },
    ),
  );
}

const ODD_NODES = {
  'untested on Node 99.0.0': "Object.defineProperty(process.versions, 'node', { value: '99.0.0' });",
  ...inFull({
    'binding is not a function': 'delete process.binding;',
    PeekJob: "process.binding('fs').PeekJob = class {};",
    'out of its sight': 'const { binding } = process; process.binding = (name) => ({ ...binding(name) });',
  }),
};
for (const [cause, change] of Object.entries(ODD_NODES)) {
  test(
    `a Node that the recorder does not fit widens its receipts: ${cause}`,
    withSample(async (sample) => {
      onOddNode(sample, `export NODE_OPTIONS="--require ${sample.home}/odd.cjs $NODE_OPTIONS"`);
      await sample.write({ '../odd.cjs': change, 'check.cjs': CHECK }).expect('PASS');
      assert.match(await causesOf(sample), cause);
      await sample.write({ word: 'two' }).expect('FAIL');
    }),
  );
}

fullOnly(test)(
  'a recording that finds no room widens its receipt, and the test is none the wiser',
  withSample(async (sample) => {
    const probes = "for (let n = 0; n < 100; n++) require('node:fs').existsSync(`absent-${n}`);";
    await onOddNode(sample, 'ulimit -f 2')
      .write({ 'check.cjs': probes + CHECK })
      .expect('PASS');
    assert.match(await causesOf(sample), 'could not be written');
    await sample.write({ word: 'two' }).expect('FAIL');
  }),
);

fullOnly(test)(
  'a temporary folder behind a link, as on macOS, holds no inputs',
  withSample(async (sample) => {
    sample.write({ '../private/keep': '' }).link('../var', 'private');
    sample.env.TMPDIR = path.join(sample.home, 'var');
    const useAndRemove = (file) =>
      `const file = ${file}; fs.writeFileSync(file, 'exports.a = 1;'); assert.equal((await import(file)).a, 1); fs.rmSync(file);`;
    sample.write({
      'test/a.test.js': spec(
        "import os from 'node:os';",
        useAndRemove("fs.mkdtempSync(os.tmpdir() + '/a-') + '/a.cjs'"),
        useAndRemove("fs.mkdtempSync(os.tmpdir() + '/') + '/a.cjs'"),
        useAndRemove("os.tmpdir() + '/b.cjs'"),
      ),
    });
    await sample.expect('PASS');
    assert.equal((await sample.expect('PASS')).ran, []);
  }),
);

fullOnly(testUnless)(
  notLinux,
  test,
  'files in /dev/shm, and files whose names are not UTF-8, are inputs',
  withSample(async (sample) => {
    const inMemory = `/dev/shm/${path.basename(sample.home)}`;
    const latin = Buffer.from(sample.path('caf\xE9'), 'latin1');
    const reads = (file) => spec('', `assert.equal(fs.readFileSync(${file}, 'utf8'), 'one');`);
    sample.write({
      'test/latin.test.js': reads("Buffer.from('caf\\xE9', 'latin1')"),
      'test/memory.test.js': reads(`'${inMemory}'`),
    });
    try {
      for (const file of [inMemory, latin]) fs.writeFileSync(file, 'one');
      await sample.expect('PASS');
      for (const file of [inMemory, latin]) fs.writeFileSync(file, 'two');
      assert.is((await sample.expect('FAIL')).failures.length, 2);
    } finally {
      fs.rmSync(inMemory);
    }
  }),
);

fullOnly(test)(
  "git's settings, a SHA-256 repository and the variables of a hook change no verdict",
  withSample(
    async (sample) => {
      sample.git('init', '-q', '--object-format=sha256');
      const settings = ['core.autocrlf=true', 'core.splitIndex=true', 'color.ui=always', 'log.showSignature=true'];
      for (const setting of [...settings, 'status.showUntrackedFiles=no']) sample.git('config', ...setting.split('='));
      sample.write({ ...MATH, 'agent.cjs': `require('node:fs').rmSync('${HALF}', { force: true });` }).commit();
      sample.write({
        'notes.md': 'Uncommitted.',
        '.git/hooks/post-index-change': `#!/bin/sh\n: > ${sample.home}/hook`,
      });
      fs.chmodSync(sample.path('.git/hooks/post-index-change'), 0o755);
      Object.assign(sample.env, { GIT_DIR: '/nowhere', GIT_INDEX_FILE: '/nowhere', GIT_ICASE_PATHSPECS: '1' });
      sample.env.GIT_LITERAL_PATHSPECS = '1';
      const { stdout, stderr } = await sample.cli(['run', 'Tidy src/math.js', '--json', '--', 'node', 'agent.cjs']);
      assert.equal(codesOf(JSON.parse(stdout || '{"reasons":[]}')), ['WEAKENED_TESTS'], stdout + stderr);
      assert.not.ok(fs.existsSync(path.join(sample.home, 'hook')));
    },
    undefined,
    { git: false },
  ),
);

test('a project at the top of a disk names its files from there', () => {
  for (const root of ['/', 'C:/']) assert.is(new Footprint(root).subjectOf('file', `${root}src/a.js`), 'src/a.js');
});

test('the recorder is believed only where it has been tried', () => {
  const isTrusted = (node, platform = 'linux', more = {}) =>
    whyRecordingIsUntrusted({ platform, versions: { node, ...more } }) === undefined;
  const versions = ['18.20.8', '20.18.3', '20.19.0', '21.7.3', '22.11.0', '22.12.0', '24.0.0', '26.1.0', '27.0.0'];
  assert.equal(
    versions.filter((version) => isTrusted(version)),
    ['20.19.0', '22.12.0', '24.0.0', '26.1.0'],
  );
  assert.not.ok(isTrusted('24.3.0', 'win32') || isTrusted('24.3.0', 'linux', { bun: '1.3.0' }));
});

test('on Windows, a script that cmd.exe would read otherwise is left to the package manager', () => {
  const commandsOf = (script) =>
    inProject({ 'package.json': { scripts: { test: script } } }, (root) => {
      const project = { ...openProject(root, {}, assert.unreachable), hasCmdShell: true };
      return planGates(project, {}).gates.map(({ command }) => command);
    });
  assert.equal(commandsOf('eslint . && node --test "a/**/*.js"'), ['eslint .', 'node --test "a/**/*.js"']);
  for (const script of ['node --test a/**/*.js', 'node --test a\\b.js', "jest -t 'a b'", 'jest %SUITE%'])
    assert.equal(commandsOf(script), ['npm run test'], script);
});

test("on Windows, the Path is the PATH, its folders are inputs, and a prompt stays out of a batch file's reach", () => {
  assert.equal([variableName('Path', 'win32'), variableName('Path', 'linux')], ['PATH', 'Path']);
  const keys = widenedMachineKeys([{ cause: '', tool: null }], {}, ['C:/Python/Scripts', 'C:/app/bin'], 'C:/app');
  assert.equal(
    keys.filter((key) => key.startsWith('stamp:')),
    ['stamp:C:/Python/Scripts'],
  );
  const [, prompt] = commandFor(['agent', '{prompt}'], 'a\nb & c', 'C:\\prompt.md', 'win32').argv;
  assert.ok(prompt.includes('C:\\prompt.md') && !prompt.includes('&'));
});

test.run();
