// The project under verification: its files, stand-ins for its programs, and the truth about it at every moment.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const [A, B, C, STYLE] = ['src/a.txt', 'src/b.js', 'src/c.txt', 'docs/style.txt'];
const SOURCES = [A, B, C, STYLE];
const BUILT = 'generated/c.txt';
const EXTRA = 'test/extra.test.js';

/** Few, and of one length, so that edits return to what has a receipt and a file's size tells nothing. */
const GOOD = ['ok 0', 'ok 1', 'ok 2'];
const BAD = ['no 0', 'no 1', undefined];

/** B is a module, so its tests depend on the one function that they run. The others count by their bytes. */
const contentOf = (file, value, spare = 0) =>
  file === B ? `export function value() { return '${value}'; }\nexport function spare() { return ${spare}; }\n` : value;
const lookAt = (file) => (file === B ? `value() /* ${B} */` : `readFileSync('${file}', 'utf8')`);

const testOf = (...files) =>
  [
    "import assert from 'node:assert';",
    "import { readFileSync } from 'node:fs';",
    "import { test } from 'node:test';",
    ...(files.includes(B) ? [`import { value } from '../${B}';`] : []),
    `test('check', () => { ${files.map((file) => `assert.match(${lookAt(file)}, /^ok/);`).join(' ')} });\n`,
  ].join('\n');
const filesNamedBy = (text) => [...text.matchAll(/(?:\/\* |Sync\(')([\w/.]+)/g)].map(([, file]) => file);
const isGood = (text) => /(?:^|')ok /.test(text ?? '');

const GATES = {
  build: { command: 'sh build.sh', role: 'build', effect: 'SOURCE_WRITE', outputs: ['generated/**'] },
  lint: { command: 'sh lint.sh', role: 'lint', effect: 'READ_ONLY' },
};

function filesOf(gates) {
  const isBuilt = gates.includes('build');
  const test = { command: 'node --test', role: 'test', ...(isBuilt && { after: ['build'] }) };
  const declared = { ...Object.fromEntries(gates.map((name) => [name, GATES[name]])), test };
  return {
    ...Object.fromEntries(SOURCES.map((file) => [file, contentOf(file, GOOD[0])])),
    ...Object.fromEntries(gates.map((name) => [`${name}.sh`, '\n'])),
    ...(gates.length > 0 && { 'ues.config.json': JSON.stringify({ gates: declared }) }),
    '.gitignore': 'generated\n',
    'package.json': JSON.stringify({ name: 'sample', type: 'module', scripts: { test: 'node --test' } }),
    'test/a.test.js': testOf(A),
    'test/ab.test.js': testOf(A, B),
    'test/c.test.js': testOf(isBuilt ? BUILT : C),
  };
}

function readIn({ fs: files, cwd }, file) {
  const full = path.resolve(cwd, file);
  return files.existsSync(full) && tryTo(() => files.readFileSync(full, 'utf8'));
}

function tryTo(read) {
  try {
    return read();
  } catch {
    return false;
  }
}

/** Writes what node:test and the recorder would, a piece at a time, so that a kill can leave any part of it. */
function* runTest(process, file) {
  const { fs: files, argv, cwd, env } = process;
  const recorder = JSON.parse(env.UES_RECORDER ?? '{}');
  const destination = argv.find((word) => word.startsWith('--test-reporter-destination='))?.split('=')[1];
  const append = (log, entry) => log && tryTo(() => files.appendFileSync(log, `${JSON.stringify(entry)}\n`));
  const report = (entry) => append(recorder.testReport ?? destination, entry);
  const coverage = [];
  function read(name) {
    const text = readIn(process, name);
    const full = path.resolve(cwd, name);
    append(
      recorder.log,
      name.endsWith('.js') ? ['load', full, text !== false, recorder.thread] : ['read', full, text !== false],
    );
    const called = name.endsWith('.js') && /(?:function value\(\)|\(\) =>) \{.*\}/.exec(text || '');
    if (called)
      coverage.push(['script', full, recorder.thread, [called.index, called.index + called[0].length], [], null]);
    return text || undefined;
  }
  append(recorder.log, ['start', recorder.thread, 'test']);
  const source = read(file);
  if (source === undefined) return 1;
  report({ type: 'queued' });
  let bad;
  for (const name of filesNamedBy(source)) {
    yield `reads ${name}`;
    if (!isGood(read(name))) bad ??= name;
  }
  yield 'reports';
  const failure = { type: 'failure', message: `${bad} is bad`, stack: '', cause: 'testCodeFailure', place: '' };
  report({ name: 'check', ...(bad ? failure : { type: 'test', outcome: 'passed' }) });
  report({ type: 'summary' });
  for (const event of [...coverage, ['end', recorder.thread]]) append(recorder.log, event);
  yield 'ends';
  return bad ? 1 : 0;
}

const SCRIPTS = {
  *lint(process) {
    const text = readIn(process, STYLE);
    yield 'ends';
    return isGood(text || '') ? 0 : 1;
  },
  *build(process) {
    const [text, target] = [readIn(process, C), path.join(process.cwd, BUILT)];
    yield 'empties its output';
    process.fs.mkdirSync(path.dirname(target), { recursive: true });
    process.fs.writeFileSync(target, '');
    yield 'writes its output';
    tryTo(() => process.fs.writeFileSync(target, text || 'missing'));
    yield 'ends';
    return 0;
  },
};

export class Project {
  /** Whether every gate would pass, from scratch, after each edit so far. It never consults the code under test. */
  history = [true];
  #world;
  #gates;
  #files;
  #lastGood;

  constructor(world, gates) {
    this.#world = world;
    this.#gates = gates;
    this.#files = filesOf(gates);
    this.#lastGood = { ...this.#files };
    this.root = path.join(world.home, 'project');
    for (const [file, text] of Object.entries(this.#files)) {
      fs.mkdirSync(path.dirname(path.join(this.root, file)), { recursive: true });
      fs.writeFileSync(path.join(this.root, file), text);
    }
    const env = { ...world.env, GIT_AUTHOR_DATE: '2024-12-01T00:00Z', GIT_COMMITTER_DATE: '2024-12-01T00:00Z' };
    const identity = ['-c', 'user.name=Sample', '-c', 'user.email=sample@example.com', '-c', 'maintenance.auto=false'];
    for (const args of [
      ['init', '--template='],
      ['add', '-A'],
      [...identity, 'commit', '-m', 'Begin'],
    ]) {
      execFileSync('git', args, { cwd: this.root, env, stdio: 'ignore' });
    }
  }

  /** The programs that a proof from scratch has to run. */
  get checks() {
    return [...this.#gates, ...Object.keys(this.#files).filter((file) => file.startsWith('test/') && file !== EXTRA)];
  }

  /** Undefined for the kernel's own watchdog, which only waits. */
  programFor(argv) {
    const script = /^sh (\w+)\.sh$/.exec(argv.join(' '))?.[1];
    if (script) return { name: script, run: SCRIPTS[script], writesSources: script === 'build' };
    const name = /test\/\w+\.test\.js$/.exec(argv.at(-1))?.[0];
    if (name) return { name, run: (process) => runTest(process, name) };
    if (argv[0] !== '/bin/sh') throw this.#world.unsimulated(`the command ${argv.join(' ')}`);
    return undefined;
  }

  /** `justRead` is a file that somebody has looked at, and will take to be as it was. */
  edit(dice, files, justRead) {
    const broken = SOURCES.filter((file) => !isGood(this.#files[file]));
    const write = (file, text) => this.#write(files, file, text, dice.chance(0.5));
    const set = (file, value) => write(file, value && contentOf(file, value, dice.integer(0, 1)));
    const mend = (file) => (dice.chance(0.6) ? write(file, this.#lastGood[file]) : set(file, dice.pick(GOOD)));
    if (dice.chance(0.15)) return write(EXTRA, dice.pick([testOf(B), testOf(STYLE), undefined]));
    // A repair that follows a new break leaves no good moment, which a torn view of the tree would miss.
    if (dice.chance(0.4)) set(SOURCES.includes(justRead) ? justRead : dice.pick(SOURCES), dice.pick(BAD));
    else if (broken.length === 0) set(dice.pick(SOURCES), dice.pick(GOOD));
    if (broken.length > 0) mend(dice.pick(broken));
  }

  #write(files, file, text, isAtomic) {
    const [target, draft] = [path.join(this.root, file), path.join(this.#world.home, 'draft')];
    if (text === undefined) files.rmSync(target, { force: true });
    else files.writeFileSync(isAtomic ? draft : target, text);
    if (text !== undefined && isAtomic) files.renameSync(draft, target);
    this.#files[file] = text;
    if (isGood(text)) this.#lastGood[file] = text;
    const tests = Object.entries(this.#files).filter(([name, source]) => name.startsWith('test/') && source);
    const needed = [
      ...tests.flatMap(([, source]) => filesNamedBy(source)),
      ...(this.#gates.includes('lint') ? [STYLE] : []),
    ];
    this.history.push(needed.every((name) => isGood(this.#files[name === BUILT ? C : name])));
    const content = file === EXTRA && text ? filesNamedBy(text).join() : text?.match(/(?:ok|no) \d/)[0];
    this.#world.scheduler.note(
      `EDIT ${file}: ${content ?? 'deleted'}; the tree is ${this.history.at(-1) ? 'good' : 'bad'}`,
    );
  }
}
