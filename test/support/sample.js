// A throwaway project, proven through the built package.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import * as assert from 'uvu/assert';
import { createSupervisor } from '../../dist/index.js';
import { RUNNERS } from './runners.js';

export const CLI = path.resolve(import.meta.dirname, '../../dist/cli.cjs');

/** A test file for any runner: `imports`, then one test for each body. Each test notes that it really ran. */
export const spec =
  (imports, ...bodies) =>
  (sample, file) =>
    [
      sample.runner.header,
      "import assert from 'node:assert/strict';",
      "import fs from 'node:fs';",
      imports,
      ...bodies.map(
        (body, index) =>
          `test('check ${index + 1}', async () => { fs.appendFileSync(${JSON.stringify(sample.runLog)}, '${file}\\n');\n${body}\n});`,
      ),
      '',
    ].join('\n');

export class Sample {
  #supervisor;

  constructor(runner = RUNNERS.node, { git = true, folder = 'repo', isResident = false } = {}) {
    this.isResident = isResident;
    this.runner = runner;
    this.home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'ues-test-')));
    this.root = path.join(this.home, folder);
    this.runLog = path.join(this.home, 'ran.log');
    this.env = { PATH: [path.dirname(runner.node), process.env.PATH].join(path.delimiter), HOME: this.home };
    this.write({ ...runner.files, '.gitignore': 'node_modules\ngenerated\n.env.local\n' });
    this.scripts({ test: runner.script });
    for (const [name, folder] of Object.entries(runner.packages)) this.install(name, folder);
    if (git) this.git('init', '-q', '-b', 'main');
  }

  path(file) {
    return path.join(this.root, file);
  }

  write(files) {
    for (const [file, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
      fs.writeFileSync(this.path(file), typeof content === 'function' ? content(this, file) : content);
    }
    return this;
  }

  scripts(scripts, more = {}) {
    return this.write({ 'package.json': JSON.stringify({ name: 'sample', type: 'module', scripts, ...more }) });
  }

  read(file) {
    return fs.readFileSync(this.path(file), 'utf8');
  }

  replace(file, from, to) {
    assert.ok(this.read(file).includes(from), `${file} does not hold ${from}`);
    return this.write({ [file]: this.read(file).replace(from, () => to) });
  }

  remove(file) {
    fs.rmSync(this.path(file), { recursive: true });
    return this;
  }

  link(file, target) {
    fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
    fs.rmSync(this.path(file), { force: true });
    fs.symlinkSync(target, this.path(file));
    return this;
  }

  /** Links an installed package into the project, with its commands. */
  install(name, folder) {
    const { bin = {} } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
    for (const [command, script] of Object.entries(typeof bin === 'string' ? { [name]: bin } : bin)) {
      this.link(`node_modules/.bin/${command}`, path.join(folder, script));
    }
    return this.link(`node_modules/${name}`, folder);
  }

  git(...args) {
    const identity = ['-c', 'user.name=Sample', '-c', 'user.email=sample@example.com'];
    return execFileSync('git', [...identity, ...args], {
      cwd: this.root,
      env: this.env,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  }

  commit() {
    this.git('add', '-A');
    this.git('commit', '-q', '--allow-empty', '-m', 'Save');
    return this;
  }

  async supervisor() {
    return (this.#supervisor ??= await createSupervisor({ root: this.root, offer: this.isResident }));
  }

  /** The result, with `executed`: the test files that really ran, whatever it claims. */
  async verify(options = {}) {
    this.takeRunLog();
    const result = await (await this.supervisor()).verify({ env: this.env, ...options });
    return { ...result, executed: this.takeRunLog() };
  }

  async expect(verdict, options) {
    const result = await this.verify(options);
    assert.is(result.verdict, verdict, `expected ${verdict}: ${JSON.stringify(result, null, 2)}`);
    return result;
  }

  /** Starts the command. `done` settles with its exit and output. */
  start(args, { cwd = '.', ...options } = {}) {
    const { NODE_V8_COVERAGE } = process.env;
    const env = { ...this.env, NODE_V8_COVERAGE };
    const child = spawn(process.execPath, [CLI, ...args], { cwd: this.path(cwd), env, ...options });
    const done = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]).then(
      ([[code, signal], stdout, stderr]) => ({ code, signal, stdout, stderr }),
    );
    return { child, done };
  }

  cli(args, options) {
    return this.start(args, options).done;
  }

  takeRunLog() {
    const lines = fs.existsSync(this.runLog) ? fs.readFileSync(this.runLog, 'utf8').split('\n') : [];
    fs.rmSync(this.runLog, { force: true });
    return [...new Set(lines.filter(Boolean))].sort();
  }

  async dispose() {
    await this.#supervisor?.close();
    fs.rmSync(this.home, { recursive: true, force: true });
  }
}

/** A uvu test body that gets a sample, and cleans up after it. */
export const withSample =
  (body, runner = RUNNERS.node, options = {}) =>
  async () => {
    const sample = new Sample(runner, options);
    try {
      await body(sample);
    } finally {
      await sample.dispose();
    }
  };

export const MATH = {
  'src/math.js': [
    'export const LIMIT = 10;',
    'export function add(a, b) { return a + b; }',
    'export function half(n) { return n / 2; }',
    'export function unused(n) { return n * 7; }',
    '',
  ].join('\n'),
  'test/add.test.js': spec(
    "import { add, LIMIT } from '../src/math.js';",
    'assert.equal(add(2, 3), 5);',
    'assert.equal(LIMIT, 10);',
  ),
  'test/half.test.js': spec("import { half } from '../src/math.js';", 'assert.equal(half(8), 4);'),
};
export const [ADD, HALF] = ['test/add.test.js', 'test/half.test.js'];

export const codesOf = ({ reasons }) => reasons.map(({ code }) => code);
