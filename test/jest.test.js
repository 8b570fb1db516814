// What is particular to Jest. The kinds that every runner shares are tested elsewhere.
import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { installed, RUNNERS, runnersInMatrix } from './support/runners.js';
import { ADD, codesOf, HALF, MATH, spec, withSample } from './support/sample.js';

const [A, B] = ['test/a.test.js', 'test/b.test.js'];
const config = (settings) => ({ 'jest.config.json': JSON.stringify(settings) });
const tool = (name) => installed(name, 'jest30');

const onBoth = (name, body) => {
  for (const [version, runner] of runnersInMatrix(['jest29', 'jest30']))
    test(`${name} [${version}]`, withSample(body, runner));
};
const onNewest = (name, body) => test(name, withSample(body, RUNNERS.jest30));

async function expectRun(sample, verdict, executed) {
  const result = await sample.expect(verdict);
  assert.equal(result.executed, executed);
  return result;
}

const sorted = (files) => [...files].sort((a, b) => a.localeCompare(b));
const failedFiles = ({ failures }) => sorted(new Set(failures.map(({ file }) => file)));

for (const [mode, flags] of Object.entries({ 'in band': '-i', 'in a worker': '-w 1 --workerIdleMemoryLimit=4GB' })) {
  fullOnly(onBoth)(
    `each file ${mode} depends on what an earlier file had already caused to be read`,
    async (sample) => {
      const same = spec(
        "import { add } from '../src/math.js'; import word from '../src/word'; import size from '../src/size.json';",
        "assert.equal([add(2, 3), word, size, fs.readFileSync('note.txt', 'utf8'), process.env.MODE].join(), '5,a,1,n,');",
      );
      const files = { 'src/word/index.js': "export default 'a';", 'src/size.json': '1', 'note.txt': 'n' };
      sample
        .write({ ...MATH, ...files, [A]: same, [B]: same })
        .remove(ADD)
        .scripts({ test: `jest ${flags}` });
      await sample.expect('PASS');
      const breaksBoth = async () => assert.equal(failedFiles(await expectRun(sample, 'FAIL', [A, B])), [A, B]);
      for (const [file, from, to] of [
        ['src/math.js', 'a + b', 'a - b'],
        ['src/size.json', '1', '2'],
        ['note.txt', 'n', 'm'],
      ]) {
        sample.replace(file, from, to);
        await breaksBoth();
        sample.replace(file, to, from);
      }
      sample.write({ 'src/word.js': "export default 'b';" });
      await breaksBoth();
      sample.remove('src/word.js').env.MODE = 'x';
      await breaksBoth();
    },
  );
}

onBoth('a failure has its test, message and place', async (sample) => {
  sample.write({ [A]: "describe('sum', () => {\n  test('adds', () => {\n    expect(1).toBe(2);\n  });\n});" });
  const [failure] = (await sample.expect('FAIL')).failures;
  assert.equal([failure.test, failure.location.file, failure.location.line], ['sum adds', A, 3]);
  assert.match(failure.message, 'Expected: 2');
});

fullOnly(onBoth)('manual mocks count as they appear, change and go', async (sample) => {
  sample.write({
    'node_modules/pad/index.js': 'module.exports = 1;',
    'src/clock.js': 'export function now() { return 1; }',
    [A]: spec("import { now } from '../src/clock.js'; jest.mock('../src/clock.js');", 'assert.ok(!now());'),
    [B]: spec("import pad from 'pad';", 'assert.equal(pad, 1);'),
  });
  await sample.expect('PASS');
  sample.write({
    'src/__mocks__/clock.js': 'export const now = () => 2;',
    'lib/__mocks__/pad.js': 'module.exports = 2;',
  });
  assert.equal(failedFiles(await sample.expect('FAIL')), [A, B]);
  sample.replace('src/__mocks__/clock.js', '2', '0').remove('lib');
  await sample.expect('PASS');
  sample.replace('src/__mocks__/clock.js', '0', '3');
  await expectRun(sample, 'FAIL', [A]);
});

fullOnly(onBoth)('mapped names and module folders are followed', async (sample) => {
  sample.write({
    ...config({
      moduleNameMapper: { '^@/(.*)': ['<rootDir>/first/$1', '<rootDir>/src/$1'] },
      modulePaths: ['one', 'two'],
    }),
    'src/a.js': 'export default 1;',
    'two/b.js': 'export default 1;',
    [A]: spec("import a from '@/a';", 'assert.equal(a, 1);'),
    [B]: spec("import b from 'b';", 'assert.equal(b, 1);'),
  });
  await sample.expect('PASS');
  sample.write({ 'first/a.js': 'export default 2;', 'one/b.js': 'export default 2;' });
  assert.equal(failedFiles(await sample.expect('FAIL')), [A, B]);
});

fullOnly(onBoth)('a module that was looked for in vain counts when it appears', async (sample) => {
  sample.write({ ...MATH, [A]: spec('', "assert.throws(() => require('../optional/' + 'extra'));") });
  await sample.expect('PASS');
  await expectRun(sample.write({ 'optional/extra.js': '' }), 'FAIL', [A]);
});

fullOnly(onBoth)('native modules are recorded by function', async (sample) => {
  sample.write({ ...MATH, ...config({ transform: {} }) });
  sample.scripts({ test: 'node --experimental-vm-modules node_modules/jest/bin/jest.js' });
  await sample.expect('PASS');
  await expectRun(sample.replace('src/math.js', 'a + b', 'a - b'), 'FAIL', [ADD]);
});

const SHAPE = `export class Shape {
  scale = (by: number) => by * 2;
  async area(side = 3) { return [side].map((n) => n * n)[0]; }
  get edge() { return 12; }
}
export async function add(a: number, b: number) { return a + b; }
export function half(n: number) { return n / 2; }
export const steps = [(n = 1) => n + 10, ({ n }: { n: number }) => n + 20];
`;
const swc = (target) => [tool('@swc/jest'), { jsc: { target, parser: { syntax: 'typescript' } } }];
const tsJest = (target) => [
  tool('ts-jest'),
  { tsconfig: { target, isolatedModules: true, allowJs: true, esModuleInterop: true } },
];
const TRANSFORMERS = {
  'babel-jest': 'babel-jest',
  ...inFull({
    'swc, lowering': swc('es5'),
    'ts-jest': tsJest('es2022'),
    swc: swc('es2022'),
    'ts-jest, lowering': tsJest('es5'),
  }),
};
for (const [name, transformer] of Object.entries(TRANSFORMERS)) {
  onNewest(`${name} reuses a sibling function and misses none that ran`, async (sample) => {
    const uses = {
      scale: ['new Shape().scale(1) === 2', 'by * 2'],
      area: ['(await new Shape().area()) === 9', 'n * n'],
      edge: ['new Shape().edge === 12', 'return 12'],
      add: ['(await add(1, 2)) === 3', 'a + b'],
      step: ['steps[1]({ n: 1 }) === 21', 'n + 20'],
    };
    const using = (check) => spec("import { Shape, add, half, steps } from '../src/shape';", `assert.ok(${check});`);
    const files = Object.entries(uses).map(([use, [check]]) => [`test/${use}.test.js`, using(check)]);
    sample.write({ ...Object.fromEntries(files), [HALF]: using('half(8) === 4'), 'src/shape.ts': SHAPE });
    sample
      .write(config({ transform: { '\\.[jt]s$': transformer } }))
      .scripts({ test: 'jest -i' }, { type: 'commonjs' });
    await sample.expect('PASS');
    await expectRun(sample.replace('src/shape.ts', 'n / 2', 'n * 0.5'), 'PASS', [HALF]);
    await expectRun(sample.replace('src/shape.ts', 'a + b', 'b + a - a + a + b - b'), 'PASS', ['test/add.test.js']);
    sample.write({
      'src/shape.ts': Object.values(uses).reduce((text, [, code]) => text.replace(code, `${code} + 1`), SHAPE),
    });
    assert.equal(failedFiles(await sample.expect('FAIL')), sorted(files.map(([file]) => file)));
  });
}

fullOnly(onNewest)('where ts-jest checks types, they are inputs, whatever its cache says', async (sample) => {
  sample.scripts({ test: 'jest' }, { type: 'commonjs' }).write({
    ...config({ transform: { '\\.ts$': tool('ts-jest') } }),
    'tsconfig.json': '{"compilerOptions":{"types":[],"lib":["es5"]}}',
    'src/globals.d.ts': 'declare function test(name: string, body: () => void): void;',
    'src/unit.ts': 'export type Unit = number;',
    'src/size.ts': "import type { Unit } from './unit'; export interface Size { w: Unit }",
    'test/size.test.ts':
      "import type { Size } from '../src/size'; test('size', () => { const size: Size = { w: 1 }; });",
  });
  await sample.expect('PASS');
  assert.equal((await sample.expect('PASS')).ran, []);
  assert.match((await sample.replace('src/unit.ts', 'number', 'string').expect('FAIL')).failures[0].message, 'TS2322');
});

fullOnly(onNewest)('under an unknown Babel plugin, comments and what the plugin reads count', async (sample) => {
  const babel = JSON.parse(sample.read('babel.config.json'));
  sample.write({
    'babel.config.json': JSON.stringify({ ...babel, plugins: ['./inline.cjs', ...babel.plugins] }),
    'inline.cjs': `module.exports = () => ({ visitor: { StringLiteral({ node }, { file }) {
      if (node.value === 'INLINE') node.value = file.ast.comments[0].value + require('fs').readFileSync('word.txt');
    } } });`,
    'word.txt': 'b',
    'src/word.js': "/*a*/ export default 'INLINE';",
    [A]: spec("import word from '../src/word.js';", "assert.equal(word, 'ab');"),
  });
  await sample.expect('PASS');
  await sample.replace('src/word.js', '/*a*/', '/*z*/').expect('FAIL');
  await sample.replace('src/word.js', '/*z*/', '/*a*/').write({ 'word.txt': 'c' }).expect('FAIL');
});

fullOnly(onNewest)('projects and jsdom keep a receipt for each file in each', async (sample) => {
  const projects = [{ displayName: 'web', testEnvironment: tool('jest-environment-jsdom') }, { displayName: 'server' }];
  sample.write({
    ...config({ projects }),
    'src/place.js':
      'const web = () => 1, server = () => 1;\nexport const place = () => (globalThis.document ? web() : server());',
    [A]: `import { place } from '../src/place.js';
      test(typeof document, () => expect([place(), process.env.MODE]).toEqual([1, undefined]));`,
  });
  await sample.expect('PASS');
  const { failures } = await sample.replace('src/place.js', 'web = () => 1', 'web = () => 2').expect('FAIL');
  assert.is(failures.length, 1);
  sample.replace('src/place.js', '=> 2', '=> 1').env.MODE = 'x';
  assert.is((await sample.expect('FAIL')).failures.length, 2);
});

fullOnly(onBoth)("global setup, teardown and a docblock's environment count with their imports", async (sample) => {
  const environment = installed('jest-environment-node', 'jest29');
  sample.write({
    ...config({ globalSetup: './setup.cjs', globalTeardown: './teardown.cjs' }),
    'values.cjs': "exports.port = () => '81'; exports.isClean = () => true;",
    'zone.cjs': "module.exports = () => 'eu';",
    'setup.cjs': "module.exports = () => { process.env.PORT = require('./values.cjs').port(); };",
    'teardown.cjs': "module.exports = () => require('assert').ok(require('./values.cjs').isClean());",
    'zoned.cjs': `module.exports = class extends require(${JSON.stringify(environment)}).default {
      async setup() { this.global.ZONE = require('./zone.cjs')(); } };`,
    [A]: "test('port', () => expect(process.env.PORT).toBe('81'));",
    [B]: "/** @jest-environment ./zoned.cjs */\ntest('zone', () => expect(ZONE).toBe('eu'));",
  });
  if (sample.runner === RUNNERS.jest30) sample.replace('zoned.cjs', environment, tool('jest-environment-node'));
  await sample.expect('PASS');
  for (const [file, from, to] of [
    ['values.cjs', '81', '82'],
    ['values.cjs', 'true', 'false'],
    ['zone.cjs', 'eu', 'us'],
  ]) {
    await sample.replace(file, from, to).expect('FAIL');
    sample.replace(file, to, from);
  }
});

fullOnly(onBoth)(
  'a dependency extractor counts with its imports, and with files that no test loads',
  async (sample) => {
    sample.write({
      ...MATH,
      ...config({ dependencyExtractor: './extractor.cjs' }),
      'extractor.cjs': "exports.extract = (code) => require('./extract.cjs')(code);",
      'extract.cjs': "module.exports = (code) => { require('assert').notEqual(code, 'refused'); return new Set(); };",
      'src/spare.js': '',
    });
    await sample.expect('PASS');
    await sample.write({ 'src/spare.js': 'refused' }).expect('FAIL');
    await sample.write({ 'src/spare.js': '\n', 'extract.cjs': "throw new Error('boot');" }).expect('FAIL');
  },
);

fullOnly(onBoth)('work that outlasts the run fails it', async (sample) => {
  sample.write({ ...config({ globalTeardown: './teardown.cjs' }), [A]: spec('', '') });
  await sample
    .write({ 'teardown.cjs': "module.exports = () => { require('fs').promises.rm('absent'); };" })
    .expect('FAIL');
  sample.write({ ...config({}), [A]: spec('', "setTimeout(() => console.log('late'), 500);") });
  assert.match((await sample.expect('FAIL')).failures[0].message, 'Cannot log after tests are done');
  await sample.write({ [A]: spec('', 'setInterval(() => {}, 1000);') }).expect('PASS');
});

for (const [what, [transformer, body]] of Object.entries({
  'an override with no parent': ['babel-jest', 'class A { override x = 1 }'],
  'a namespace in JSX': [
    [tool('@swc/jest'), { jsc: { parser: { syntax: 'typescript', tsx: true } } }],
    'return <a:b />',
  ],
  'a helper from a missing tslib': [
    [tool('ts-jest'), { tsconfig: { target: 'es2015', isolatedModules: true, importHelpers: true, jsx: 'react' } }],
    'return async () => <a />',
  ],
})) {
  fullOnly(onNewest)(`${what} fails from a function that never runs`, async (sample) => {
    const first = body.includes('<') ? 'return <a />' : 'class A { x = 1 }';
    sample.scripts({ test: 'jest' }, { type: 'commonjs' }).write({
      ...config({ transform: { '\\.tsx$': transformer } }),
      'src/view.tsx': `export const size = 1;\nexport function unused() { ${first}; }`,
      [A]: "test('size', () => expect(require('../src/view').size).toBe(1));",
    });
    await sample.expect('PASS');
    await sample.replace('src/view.tsx', first, body).expect('FAIL');
  });
}

fullOnly(onNewest)("swc's browserslist is an input", async (sample) => {
  sample.write({
    ...config({ transform: { '\\.js$': [tool('@swc/jest'), { env: {} }] } }),
    '.browserslistrc': 'node 20',
    [A]: "test('arrow', () => expect((() => {}).prototype).toBe(undefined));",
  });
  await sample.expect('PASS');
  await sample.write({ '.browserslistrc': 'ie 11' }).expect('FAIL');
});

fullOnly(onBoth)('no snapshot is written, and those that Jest objects to fail', async (sample) => {
  const snapshots = 'test/__snapshots__/a.test.js.snap';
  const source =
    "test('one', () => { expect(1).toMatchSnapshot(); });\ntest('two', () => { expect(2).toMatchInlineSnapshot(); });";
  assert.equal(codesOf(await sample.write({ [A]: source }).expect('UNVERIFIED')), ['INCOMPLETE_RUN']);
  assert.equal([sample.read(A), fs.existsSync(sample.path(snapshots))], [source, false]);
  const guide = sample.runner === RUNNERS.jest29 ? 'goo.gl/fbAQLP' : 'jestjs.io/docs/snapshot-testing';
  const stored = `// Jest Snapshot v1, https://${guide}\n\nexports[\`one 1\`] = \`1\`;\n`;
  await sample.write({ [A]: source.split('\n')[0], [snapshots]: stored }).expect('PASS');
  await sample.write({ 'test/__snapshots__/gone.test.js.snap': stored }).expect('FAIL');
  sample.remove('test/__snapshots__/gone.test.js.snap');
  await sample.write({ [snapshots]: `${stored}exports[\`old 1\`] = \`1\`;\n` }).expect('FAIL');
});

fullOnly(onBoth)('a process that ends early proves nothing', async (sample) => {
  sample.write({ ...MATH, [A]: spec('', 'process.exit(0);') });
  for (const flags of ['-i', '-w 1 --workerIdleMemoryLimit=4GB']) {
    await sample.scripts({ test: `jest ${flags}` }).expect('UNVERIFIED');
  }
  await sample.write({ [A]: spec('', "process.kill(process.pid, 'SIGKILL');") }).expect('UNVERIFIED');
  sample.write({ [A]: spec('', 'process.exit(3);') }).scripts({ test: 'jest -i' });
  assert.equal(failedFiles(await sample.expect('FAIL')), [A]);
});

fullOnly(onNewest)('bail, open handles and an empty suite end as they should', async (sample) => {
  await sample.scripts({ test: 'jest --bail --passWithNoTests' }).expect('UNVERIFIED');
  await sample.write({ ...MATH, [A]: spec('', 'setInterval(() => {}, 1000);') }).expect('PASS');
  assert.equal(failedFiles(await sample.replace('src/math.js', '= 10', '= 11').expect('FAIL')), [ADD]);
});

fullOnly(onNewest)("the project's own sequencer and reporter have their say", async (sample) => {
  sample.write({
    ...MATH,
    ...config({ testSequencer: './order.cjs', reporters: ['./judge.cjs'], testRegex: 'test\\.js$' }),
    'order.cjs':
      "module.exports = class { sort(tests) { return tests.filter(({ path }) => !path.includes('half.test')); } };",
    'judge.cjs': 'module.exports = class { getLastError() { return null; } };',
  });
  await expectRun(sample, 'PASS', [ADD]);
  await sample.replace('judge.cjs', 'null', "new Error('no')").expect('FAIL');
});

fullOnly(onNewest)('a coverage threshold is checked and leaves nothing behind; a release runs all', async (sample) => {
  sample.write({ ...MATH, ...config({ coverageThreshold: { global: { functions: 60 } } }) });
  await sample.scripts({ test: 'jest --coverage' }).commit().expect('PASS');
  assert.equal((await sample.expect('PASS', { release: true })).executed, [ADD, HALF]);
  assert.is(sample.git('status', '--porcelain', '--ignored'), '!! node_modules/\n');
  await sample.replace('jest.config.json', '60', '90').expect('FAIL');
});

fullOnly(onNewest)("the project's own runner and test framework are kept, in worker threads too", async (sample) => {
  const from = (name) => `require(${JSON.stringify(tool(name.split('/')[0]) + name.replace(/^[^/]+/, ''))})`;
  sample.scripts({ test: 'jest -w 1 --workerThreads --workerIdleMemoryLimit=4GB' }).write({
    ...MATH,
    ...config({ runner: './runner.cjs', testRunner: './framework.cjs' }),
    'runner.cjs': `module.exports = class extends ${from('jest-runner')}.default {};`,
    'framework.cjs': `const circus = ${from('jest-circus/build/runner.js')}.default;
      module.exports = (...args) => { args[2].global.MARK = 1; return circus(...args); };`,
    [A]: spec('', 'assert.equal(MARK, 1);'),
  });
  await sample.expect('PASS');
  await expectRun(sample.replace('src/math.js', 'a + b', 'b + a'), 'PASS', [ADD]);
  assert.equal(failedFiles(await sample.replace('framework.cjs', 'MARK = 1', 'MARK = 2').expect('FAIL')), [A]);
});

fullOnly(onNewest)('a selection that names cannot decide runs whole', async (sample) => {
  sample.write(MATH).scripts({ test: 'jest --shard=1/1' });
  assert.equal((await sample.expect('PASS')).ran, ['test']);
  await sample.replace('src/math.js', 'a + b', 'a - b').expect('FAIL');
});

test.run();
