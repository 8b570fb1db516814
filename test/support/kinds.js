// Each kind is one test file with the things that it depends on, and an edit that breaks it.
// `only` names the runner families that it applies to.
// `readByRunner` marks an input that a runner's main process reads once for all, so other tests may rerun too.
import fs from 'node:fs';

const SPAWN = "import { execFileSync, execSync, fork, spawn, spawnSync } from 'node:child_process';";
const ONCE = "import { once } from 'node:events';";
const WORKER = `import { Worker } from 'node:worker_threads'; ${ONCE}`;

/** A module `src/NAME.js`, and one replacement in it. */
const code = (source, body, from, to, more = {}) => ({
  files: (name) => ({ [`src/${name}.js`]: source }),
  imports: (name) => `import * as m from '../src/${name}.js';`,
  body,
  edit: (sample, name) => sample.replace(`src/${name}.js`, from, to),
  ...more,
});

/** A data file that holds `one`, until it holds `two`. */
const data = (imports, expression) => ({
  files: (name) => ({ [`data/${name}.txt`]: 'one' }),
  imports: () => imports,
  body: (name) => `const file = 'data/${name}.txt'; assert.equal(String(${expression}), 'one');`,
  edit: (sample, name) => sample.write({ [`data/${name}.txt`]: 'two' }),
});

/** A script whose `word()` gives `one`, run by a child process or a thread. */
const child = (imports, script, body) => ({
  files: (name) => ({ [`bin/${name}.cjs`]: `const word = () => 'one';\n${script}\n` }),
  imports: () => imports,
  body: (name) => `const script = './bin/${name}.cjs'; ${body}`,
  edit: (sample, name) => sample.replace(`bin/${name}.cjs`, 'one', 'two'),
});

const other = (files, imports, body, edit, more = {}) => ({
  files: () => files,
  imports: () => imports,
  body,
  edit,
  ...more,
});
const UNCALLED = 'export const one = () => 1;\nexport function idle(n) { return n * 7; }\n';
const CALLS_ONE = 'assert.equal(m.one(), 1);';

const KINDS = {
  body: code(UNCALLED, CALLS_ONE, '=> 1', '=> 2'),
  nested: code('export const f = () => [1].map((n) => n + 1)[0];', 'assert.equal(m.f(), 2);', 'n + 1', 'n + 2'),
  curried: code('export const f = (a) => (b) => (c) => a + b + c;', 'assert.equal(m.f(1)(2)(3), 6);', '+ c', '- c'),
  getter: code('export class A { static get v() { return 1; } }', 'assert.equal(m.A.v, 1);', '1', '2'),
  field: code('export class A { v = () => 1; w() {} }', 'assert.equal(new m.A().v(), 1);', '1', '2'),
  generator: code('export async function* g() { yield 1; }', 'assert.equal((await m.g().next()).value, 1);', '1', '2'),
  parameter: code('export function f(g = () => 1) { return g(); }', 'assert.equal(m.f(), 1);', '1', '2'),
  constant: code('export const LIMIT = 10;', 'assert.equal(m.LIMIT, 10);', '10', '11'),
  arity: code(UNCALLED, 'assert.equal(m.idle.length, 1);', 'idle(n)', 'idle(n, o)'),
  text: code(UNCALLED, 'assert.match(String(m.idle), /7/);', '* 7', '* 8'),
  'class-text': code('export class A { f() { return 7; } }', 'assert.match(String(m.A), /7/);', '7', '8'),
  'syntax-error': code(UNCALLED, CALLS_ONE, '* 7', '* * 7'),
  'early-error': code(UNCALLED, CALLS_ONE, 'return n', 'let n; return n'),
  'bad-pattern': code(UNCALLED, CALLS_ONE, 'n * 7', '/(/.test(n)'),
  'side-effect': code(UNCALLED, CALLS_ONE, 'export const', "throw new Error('boot');\nexport const"),
  'new-export': code(
    UNCALLED,
    'assert.equal(m.extra, undefined);',
    'export const',
    'export function extra() {}\nexport const',
  ),
  override: code(
    'class A { v() { return 1; } }\nexport class B extends A { w() {} }',
    'assert.equal(new m.B().v(), 1);',
    'w()',
    'v() { return 2; } w()',
  ),
  shadow: code(
    "export const f = () => parseInt('1');",
    'assert.equal(m.f(), 1);',
    'export',
    'function parseInt() {}\nexport',
  ),
  swap: code(
    'export const fs = [() => 1, () => 2];',
    'assert.equal(m.fs[0](), 1);',
    '() => 1, () => 2',
    '() => 2, () => 1',
  ),
  unicode: code(`\uFEFF// 数学 ${'🧮'.repeat(40)}\r\n${UNCALLED.replaceAll('\n', '\r\n')}`, CALLS_ONE, '=> 1', '=> 2'),
  'prix café': code(UNCALLED, CALLS_ONE, '=> 1', '=> 2'),
  deleted: code(UNCALLED, CALLS_ONE, '', '', { edit: (sample, name) => sample.remove(`src/${name}.js`) }),
  'same-time': code(UNCALLED, CALLS_ONE, '', '', {
    setup: (sample, name) => fs.utimesSync(sample.path(`src/${name}.js`), 1.7e9, 1.7e9),
    edit: (sample, name) =>
      fs.utimesSync(sample.replace(`src/${name}.js`, '=> 1', '=> 2').path(`src/${name}.js`), 1.7e9, 1.7e9),
  }),
  'comment-as-text': code(
    '// MIT\nexport const a = 1;',
    (name) => `assert.match(fs.readFileSync('src/${name}.js', 'utf8'), /MIT/);`,
    'MIT',
    'GPL',
  ),

  'computed-import': other(
    { 'plugins/csv.js': "export const separator = ',';" },
    '',
    "const file = '../plugins/' + 'csv.js'; assert.equal((await import(file)).separator, ',');",
    (sample) => sample.replace('plugins/csv.js', ',', ';'),
    { only: ['node', 'vitest'] },
  ),
  'optional-import': other(
    { 'optional/keep.txt': '' },
    '',
    "const file = '../optional/' + 'extra.js'; await assert.rejects(import(file));",
    (sample) => sample.write({ 'optional/extra.js': 'export {};' }),
    { readByRunner: true, only: ['node', 'vitest'] },
  ),
  'file-shadows-folder': other(
    {
      'shadow/a/index.js': 'module.exports = 1;',
      'shadow/package.json': '{}',
      'shadow/use.cjs': "exports.a = require('./a');",
    },
    "import { a } from '../shadow/use.cjs';",
    'assert.equal(a, 1);',
    (sample) => sample.write({ 'shadow/a.json': '2' }),
  ),
  'extension-shadows': other(
    { 'ext/a.ts': 'export const a = 1;' },
    "import { a } from '../ext/a';",
    'assert.equal(a, 1);',
    (sample) => sample.write({ 'ext/a.js': 'export const a = 2;' }),
    { only: ['vitest', 'jest'] },
  ),
  'json-module': other(
    { 'json/a.json': '{"v":1}', 'json/use.cjs': "exports.v = require('./a.json').v;" },
    "import { v } from '../json/use.cjs';",
    'assert.equal(v, 1);',
    (sample) => sample.replace('json/a.json', '1', '2'),
  ),
  'relinked-module': other(
    { 'linked/one.cjs': 'exports.v = 1;', 'linked/two.cjs': 'exports.v = 2;' },
    "import { v } from '../linked/now.cjs';",
    'assert.equal(v, 1);',
    (sample) => sample.link('linked/now.cjs', 'two.cjs'),
    { setup: (sample) => sample.link('linked/now.cjs', 'one.cjs') },
  ),
  'ignored-module': other(
    { 'generated/client.js': 'export const v = 1;' },
    "import { v } from '../generated/client.js';",
    'assert.equal(v, 1);',
    (sample) => sample.replace('generated/client.js', '1', '2'),
  ),
  'workspace-entry': other(
    {
      'core/package.json': '{"name":"core","main":"a.cjs"}',
      'core/a.cjs': 'exports.v = 1;',
      'core/b.cjs': 'exports.v = 2;',
    },
    "import { v } from 'core';",
    'assert.equal(v, 1);',
    (sample) => sample.replace('core/package.json', 'a.cjs', 'b.cjs'),
    { setup: (sample) => sample.link('node_modules/core', '../core'), readByRunner: true },
  ),
  'patched-dependency': other(
    { 'node_modules/pad/package.json': '{"name":"pad"}', 'node_modules/pad/index.js': 'exports.v = 1;' },
    "import { v } from 'pad';",
    'assert.equal(v, 1);',
    (sample) => sample.replace('node_modules/pad/index.js', '1', '2'),
    { readByRunner: true },
  ),
  'import-glob': other(
    { 'pages/a.js': 'export {};', 'src/pages.js': "export const pages = import.meta.glob('../pages/*.js');" },
    "import { pages } from '../src/pages.js';",
    'assert.equal(Object.keys(pages).length, 1);',
    (sample) => sample.write({ 'pages/b.js': 'export {};' }),
    { only: ['vitest'], readByRunner: true },
  ),
  'raw-import': other(
    { 'src/raw.js': '// one' },
    "import raw from '../src/raw.js?raw';",
    'assert.match(raw, /one/);',
    (sample) => sample.write({ 'src/raw.js': '// two' }),
    { only: ['vitest'] },
  ),
  'elided-import': other(
    {
      'ts/boom.ts': "throw new Error('boom');\nexport const x = 1;",
      'ts/elide.ts': "import { x } from './boom';\nexport const one = 1;\nexport function idle() { return 0; }",
    },
    "import { one } from '../ts/elide';",
    'assert.equal(one, 1);',
    (sample) => sample.replace('ts/elide.ts', 'return 0', 'return x'),
    { only: ['vitest', 'jest'] },
  ),
  tsconfig: other(
    {
      'fields/base.json': '{"compilerOptions":{"useDefineForClassFields":true}}',
      'fields/tsconfig.json': '{"extends":"./base.json"}',
      'fields/a.ts': 'export class A { v?: number }',
    },
    "import { A } from '../fields/a';",
    "assert.ok('v' in new A());",
    (sample) => sample.replace('fields/base.json', 'true', 'false'),
    { only: ['vitest'] },
  ),

  'read-sync': data('', 'fs.readFileSync(file)'),
  'read-promise': data("import { readFile } from 'node:fs/promises';", 'await readFile(file)'),
  'read-stream': data(ONCE, "(await once(fs.createReadStream(file), 'data'))[0]"),
  'read-copy': data(
    "import os from 'node:os';",
    "(() => { const d = fs.mkdtempSync(os.tmpdir() + '/k-'); fs.cpSync(file, d + '/f'); const t = fs.readFileSync(d + '/f'); fs.rmSync(d, { recursive: true }); return t; })()",
  ),
  'read-through-own-link': data(
    "import os from 'node:os';",
    "(() => { const d = fs.mkdtempSync(os.tmpdir() + '/k-'); fs.symlinkSync(process.cwd(), d + '/l'); const t = fs.readFileSync(d + '/l/' + file); fs.rmSync(d, { recursive: true }); return t; })()",
  ),
  listing: other({ 'list/1': '' }, '', "assert.equal(fs.readdirSync('list').length, 1);", (sample) =>
    sample.write({ 'list/2': '' }),
  ),
  'deep-listing': other(
    { 'deep/a/1': '' },
    '',
    "assert.equal(fs.readdirSync('deep', { recursive: true }).length, 2);",
    (sample) => sample.write({ 'deep/a/2': '' }),
  ),
  absent: other({}, '', "assert.equal(fs.existsSync('data/flag'), false);", (sample) =>
    sample.write({ 'data/flag': '' }),
  ),
  size: other({ 'data/size': '1' }, '', "assert.equal(fs.statSync('data/size').size, 1);", (sample) =>
    sample.write({ 'data/size': '12' }),
  ),
  'whole-environment': other(
    {},
    '',
    "assert.equal(Object.keys(process.env).some((name) => name.startsWith('SAMPLE_X')), false);",
    (sample) => (sample.env.SAMPLE_X1 = '1'),
    { isVariable: true },
  ),
  variable: other(
    {},
    '',
    'assert.equal(process.env.SAMPLE_MODE, undefined);',
    (sample) => (sample.env.SAMPLE_MODE = 'strict'),
    { isVariable: true },
  ),

  'child-bare-environment': child(
    SPAWN,
    'console.log(word());',
    'assert.match(String(execFileSync(process.execPath, [script], { env: {} })), /one/);',
  ),
  'child-through-shell': child(
    SPAWN,
    'console.log(word());',
    'assert.match(String(execSync(`node ${script}`)), /one/);',
  ),
  'child-killed': child(
    `${SPAWN} ${ONCE}`,
    'process.send(word()); setInterval(() => {}, 1000);',
    "const c = fork(script, { execArgv: [] }); const [word] = await once(c, 'message'); c.kill('SIGKILL'); assert.equal(word, 'one');",
  ),
  thread: child(
    WORKER,
    "require('node:worker_threads').parentPort.postMessage(word());",
    "assert.equal((await once(new Worker(script), 'message'))[0], 'one');",
  ),
  'thread-terminated': child(
    WORKER,
    "require('node:worker_threads').parentPort.postMessage(word()); setInterval(() => {}, 1000);",
    "const w = new Worker(script, { env: {}, execArgv: [] }); const [word] = await once(w, 'message'); await w.terminate(); assert.equal(word, 'one');",
  ),
};

export const kindsUnder = ({ family }) =>
  Object.entries(KINDS).filter(([, { only = [family] }]) => only.includes(family));
