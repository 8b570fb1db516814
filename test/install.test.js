// The package as a stranger gets it: installed by npm outside the checkout, and used by someone who cannot write to it.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { globSync } from 'tinyglobby';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { npmEnvironment } from './support/environment.js';
import { inFull } from './support/matrix.js';
import { installed, RUNNERS, testUnless } from './support/runners.js';
import { ADD, HALF, MATH, withSample } from './support/sample.js';
import { AS_STRANGER, giveToStranger, nodeForStranger, STRANGER_VARIABLES } from './support/stranger.js';
import { commitWorkTree, PROJECT } from './support/work-tree.js';

const MOST_PACKAGE_BYTES = 12 * 2 ** 20;

/** If the types were missing, or `any`, the expected errors would not come. */
const HOST = `import { createSupervisor } from 'ues-runtime';
  await using supervisor = await createSupervisor({ root: '.' });
  const run = await supervisor.startRun({ task: 'Simplify half() in src/math.js' });
  const { files } = await run.context();
  const verdict: 'PASS' | 'FAIL' | 'UNVERIFIED' = (await run.verify()).verdict;
  // @ts-expect-error
  const wrong: number = (await supervisor.plan({ task: 'Fix a typo' })).executionProfile;
  // @ts-expect-error
  const misspelt = () => supervisor.verify({ relase: true });
  console.log(verdict, files[0]?.path);`;
const COMPILER_OPTIONS = {
  strict: true,
  module: 'nodenext',
  target: 'es2022',
  lib: ['es2022', 'esnext.disposable'],
  types: ['node'],
  typeRoots: [path.dirname(installed('@types/node'))],
};

const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'ues-install-')));
process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
process.umask(0o022);
fs.chmodSync(folder, 0o755);
const repository = path.join(folder, 'ues.git');
commitWorkTree(repository);

// `npm test` puts the checkout's own tools on the PATH.
const PATH = process.env.PATH.split(path.delimiter).filter((one) => !one.includes('node_modules'));

function output(command, args, options) {
  const { status, stdout, stderr, error } = spawnSync(command, args, { encoding: 'utf8', ...options });
  assert.is(status, 0, `${command} ${args.join(' ')}\n${error ?? stdout + stderr}`);
  return stdout;
}

const npm = (cwd, ...args) =>
  output('npm', args, { cwd, env: { ...npmEnvironment(), PATH: PATH.join(path.delimiter) } });

/** Each gives what `npm install` is asked for. */
const SOURCES = {
  'a tarball'() {
    // Packing builds, and other tests are running this checkout's build.
    const clone = path.join(folder, 'clone');
    execFileSync('git', ['clone', '-q', repository, clone]);
    fs.symlinkSync(path.join(PROJECT, 'node_modules'), path.join(clone, 'node_modules'));
    return path.join(clone, npm(clone, 'pack').trim().split('\n').at(-1));
  },
  // For this npm installs every development dependency, to build in a clone of its own.
  ...inFull({ 'a git URL': () => `git+${pathToFileURL(repository).href}` }),
};

const asStranger = (app, name, body) =>
  withSample(async (sample) => {
    const node = nodeForStranger(RUNNERS[name].node, path.join(folder, name));
    giveToStranger(sample.write(MATH).commit().home);
    const programs = [path.join(app, 'node_modules/.bin'), path.dirname(node), ...PATH];
    const env = {
      HOME: sample.home,
      PATH: programs.join(path.delimiter),
      NODE_V8_COVERAGE: undefined,
      ...STRANGER_VARIABLES,
    };
    await body(sample, { cwd: sample.root, env, ...AS_STRANGER });
  });

async function assertInspects(options) {
  const child = spawn('ues', ['inspect'], { ...options, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(child, 'exit');
  try {
    const { value: url } = await createInterface({ input: child.stdout })[Symbol.asyncIterator]().next();
    const { origin, search } = new URL(url);
    for (const file of ['', 'main.js', 'style.css', 'icon.svg', 'charts.json', 'elk-worker.js']) {
      const response = await fetch(`${origin}/${file}${search}`);
      assert.equal([file, response.status, (await response.text()).length > 0], [file, 200, true]);
    }
  } finally {
    child.kill('SIGINT');
    await exited;
  }
}

for (const [source, publish] of Object.entries(SOURCES)) {
  const test = suite(`installed from ${source}`);
  const app = fs.mkdirSync(path.join(folder, `app from ${source}`), { recursive: true });

  test('it is small, and brings no browser, Redis client or compiler', () => {
    fs.writeFileSync(path.join(app, 'package.json'), '{ "type": "module" }');
    npm(app, 'install', publish());
    const packages = Object.keys(JSON.parse(fs.readFileSync(path.join(app, 'package-lock.json'), 'utf8')).packages);
    assert.equal(
      packages.filter((name) => /playwright|puppeteer|chromium|redis|bullmq|\/(?:typescript|tsx)$/.test(name)),
      [],
    );
    const files = globSync('**', { cwd: path.join(app, 'node_modules/ues-runtime'), absolute: true });
    assert.not.match(files.join('\n'), /\.map$|\/(?:bench|test)\//m);
    const bytes = files.reduce((sum, file) => sum + fs.statSync(file).size, 0);
    assert.ok(bytes < MOST_PACKAGE_BYTES, `${bytes} bytes`);
  });

  test('a host compiles against its types, which are checked too', () => {
    fs.writeFileSync(path.join(app, 'host.ts'), HOST);
    const settings = { compilerOptions: COMPILER_OPTIONS, files: ['host.ts'] };
    fs.writeFileSync(path.join(app, 'tsconfig.json'), JSON.stringify(settings));
    output(process.execPath, [path.join(installed('typescript'), 'bin/tsc')], { cwd: app });
  });

  for (const name of ['node', ...inFull(['node24'])]) {
    const body = async (sample, options) => {
      const ues = (...args) => JSON.parse(output('ues', args, options));
      const outcomeOf = ({ verdict, ran }) => [verdict, ran];
      assert.is.not(output('node', ['-p', 'process.getuid()'], options), '0\n');
      assert.equal(outcomeOf(ues('verify', '--json')), ['PASS', [ADD, HALF]]);

      const edit = `fs.writeFileSync('src/math.js', ${JSON.stringify(MATH['src/math.js'].replace('a + b', 'b + a'))})`;
      assert.equal(outcomeOf(ues('run', 'Simplify add() in src/math.js', '--json', '--', 'node', '-e', edit)), [
        'PASS',
        [ADD],
      ]);
      assert.is(output('node', [path.join(app, 'host.js')], options), 'PASS src/math.js\n');
      await assertInspects(options);
    };
    const title = `verify, run, inspect and the library work for a user who is not root (${name})`;
    testUnless(RUNNERS[name].needs, test, title, asStranger(app, name, body));
  }

  test.run();
}
