// What is particular to Vitest: its configuration, and the ways in which it shares or hides state.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { installed, RUNNERS, runnersInMatrix, testUnless } from './support/runners.js';
import { ADD, codesOf, HALF, MATH, spec, withSample } from './support/sample.js';

const config = (test, more = '') => ({
  'vitest.config.js': `${more.imports ?? ''}\nexport default { test: ${JSON.stringify(test)}, ${more.fields ?? ''} };`,
});
const A = 'test/a.test.js';

/** A passing project, and one edit that must fail it. */
const breaks = (files, edit) => async (sample) => {
  await sample.write(files).expect('PASS');
  edit(sample);
  await sample.expect('FAIL');
};

/** Each edit of a passing project, made alone, must make `A` run again. An edit of another file must not. */
async function noticesEach(sample, edits) {
  const reasons = async () => {
    const { tests } = await (await sample.supervisor()).why({ env: sample.env });
    return tests.find(({ name }) => name.startsWith(A)).wouldRunBecause;
  };
  await sample.write({ 'unrelated.js': '' }).expect('PASS');
  for (const [file, text] of Object.entries(edits)) {
    const before = fs.existsSync(sample.path(file)) && sample.read(file);
    sample.write({ [file]: text });
    assert.not.equal(await reasons(), [], `${file} was not noticed`);
    if (before) sample.write({ [file]: before });
    else sample.remove(file);
  }
  sample.write({ 'unrelated.js': 'throw 1;' });
  assert.equal(await reasons(), []);
}

const CASES = {
  'a module that the configuration imports': breaks(
    {
      ...config({}, { imports: "import { v } from './v.js';", fields: 'define: { V: v }' }),
      'v.js': 'export const v = 1;',
      [A]: spec('', 'assert.equal(V, 1);'),
    },
    (sample) => sample.replace('v.js', '1', '2'),
  ),
  'a manual mock that appears': breaks(
    {
      ...MATH,
      [A]: spec("import { add } from '../src/math.js'; vi.mock('../src/math.js');", 'assert.equal(add(), undefined);'),
    },
    (sample) => sample.write({ 'src/__mocks__/math.js': 'export const add = () => 1;' }),
  ),
  'a missing snapshot is not written, and proves nothing': async (sample) => {
    const result = await sample.write({ [A]: spec('', 'expect(12).toMatchSnapshot();') }).expect('UNVERIFIED');
    assert.match(result.reasons[0].message, 'no snapshot');
    assert.not(fs.existsSync(sample.path('test/__snapshots__')));
  },
  'an error outside any test fails every time that it is asked': async (sample) => {
    sample.write({
      [A]: spec('', "Promise.reject(new Error('stray')); await new Promise(setImmediate); assert.ok(true);"),
    });
    assert.match((await sample.expect('FAIL')).failures[0].message, 'stray');
    await sample.expect('FAIL');
  },
  'a file that fails to load is a failure, and each failure has its line': async (sample) => {
    sample
      .write({ ...MATH, [A]: spec('', 'assert.ok(false);') })
      .replace('src/math.js', 'export const', "throw new Error('boot');\nexport const");
    const { failures, reasons } = await sample.expect('FAIL');
    assert.is(reasons.length, 1);
    assert.equal(
      Object.fromEntries(failures.map(({ file, location }) => [file, `${location.file}:${location.line}`])),
      { [A]: `${A}:6`, [ADD]: 'src/math.js:1', [HALF]: 'src/math.js:1' },
    );
  },
  'a killed worker proves nothing': async (sample) => {
    const result = await sample.write({ [A]: spec('', "process.kill(process.pid, 'SIGKILL');") }).expect('UNVERIFIED');
    assert.equal(codesOf(result), ['INCOMPLETE_RUN']);
  },
  ...inFull({
    'a configuration file that appears': breaks(
      { [A]: spec('', 'assert.equal(process.env.LEVEL, undefined);') },
      (sample) => sample.write(config({ env: { LEVEL: '1' } })),
    ),
    'what a setup file imports': breaks(
      {
        ...config({ setupFiles: ['./setup.js'] }),
        'setup.js': "import { zone } from './zone.js'; globalThis.ZONE = zone();",
        'zone.js': "export const zone = () => 'eu';",
        [A]: spec('', "assert.equal(ZONE, 'eu');"),
      },
      (sample) => sample.replace('zone.js', 'eu', 'us'),
    ),
    'a custom environment, and what it imports': async (sample) => {
      sample.write({
        ...config({ environment: './environment.js' }),
        'environment.js': `import { own } from './own';
          import { shared } from './shared.js';
          const setup = (global) => ((global.SUM = own() + shared() + 3), { teardown() {} });
          export default { name: 'sum', viteEnvironment: 'ssr', transformMode: 'ssr', setup };`,
        'own.js': 'export const own = () => 1;',
        'shared.js': 'export const shared = () => 2;',
        [A]: spec("import '../shared.js';", 'assert.equal(SUM, 6);'),
      });
      await sample.expect('PASS');
      assert.equal((await sample.write({ 'other.js': '' }).expect('PASS')).executed, []);
      for (const [file, value] of Object.entries({ 'own.js': '1', 'shared.js': '2', 'environment.js': '3' })) {
        await sample.replace(file, value, '9').expect('FAIL');
        sample.replace(file, '9', value);
      }
      await sample.write({ 'own.mjs': 'export const own = () => 9;' }).expect('FAIL');
    },
    'a function that never ran, and that the chosen loader rejects': breaks(
      {
        ...config({}, { fields: "esbuild: { loader: 'tsx' }" }),
        'idle.ts': 'export const idle = () => (value: unknown) => value;',
        [A]: spec("import '../idle.ts';", ''),
      },
      (sample) => sample.replace('idle.ts', '(value: unknown)', '<T>(value: T)'),
    ),
    'a function that never ran, and that cannot be lowered to the target': async (sample) => {
      sample.write({
        ...config({}, { fields: "esbuild: { target: 'es5' }" }),
        'idle.ts': 'export var idle = () => { var a = 1; };',
        [A]: spec("import '../idle.ts';", ''),
      });
      await sample.expect('PASS');
      const { verdict } = await sample.replace('idle.ts', 'var a = 1', 'const [a] = [1]').verify();
      assert.is(verdict, (await sample.verify({ release: true })).verdict);
    },
    'modules that a plugin or a second Vite loads in the main process': async (sample) => {
      const vite = createRequire(`${sample.runner.packages.vitest}/`).resolve('vite/package.json');
      const plugin = `{ name: 'own', configureServer(server) { globalThis.server = server; },
        async load(id) { if (id.endsWith('a.test.js')) (await server.ssrLoadModule('/plugged.js')).check(); } }`;
      sample.link('node_modules/vite', path.dirname(vite)).write({
        ...config({ globalSetup: ['./global.js'] }, { fields: `plugins: [${plugin}]` }),
        'global.js': `import { runnerImport } from 'vite';
          export default async () => void (await runnerImport('./served.js')).module.check();`,
        'plugged.js': 'export const check = () => 1;',
        'served.js': 'export const check = () => 1;',
        [A]: spec('', ''),
      });
      await sample.expect('PASS');
      for (const file of ['plugged.js', 'served.js']) {
        await sample.replace(file, '1', 'gone').expect('FAIL');
        sample.replace(file, 'gone', '1');
      }
    },
    'what a plugin or a global setup asks of any Vite, or of tsx': async (sample) => {
      const plugins = `[{ name: 'own', configureServer(server) { globalThis.own = server; },
        async load(id) {
          if (!id.endsWith('a.test.js')) return;
          await own.transformRequest('/asked.js');
          await own.transformRequest('/imported.js', { ssr: true });
          await outer.ssrLoadModule('/outer.js');
          await this.resolve('./optional', process.cwd() + '/nobody.js');
        } }]`;
      const modules = ['asked.js', 'imported.js', 'outer.js', 'required.ts', 'served.js', 'built.js'];
      const each = (files, text) => Object.fromEntries(files.map((file) => [file, text]));
      sample.link('node_modules/vite', installed('vite')).link('node_modules/tsx', installed('tsx'));
      sample.write({
        'vitest.config.js': `export default {
          plugins: [{ name: 'outer', configureServer(server) { globalThis.outer ??= server; } }],
          test: { globalSetup: ['./global.js'], projects: [{ test: { name: 'one' }, plugins: ${plugins} }] } };`,
        'global.js': `import { build, createServer } from 'vite';
          import { require as load } from 'tsx/cjs/api';
          export default async () => {
            load('./required.ts', import.meta.url);
            const server = await createServer({ configFile: false, server: { middlewareMode: true, ws: false, watch: null } });
            await server.ssrLoadModule('/served');
            await server.close();
            await build({ configFile: false, build: { write: false, lib: { entry: 'entry.js', formats: ['es'] } } });
          };`,
        'entry.js': "export * from './built';",
        ...each(modules, 'export const idle = () => 1;'),
        [A]: spec('', ''),
        'test/b.test.js': spec("import '../imported.js';", ''),
      });
      const appearing = ['optional.js', 'served.mjs', 'built.mjs'];
      await noticesEach(sample, each([...modules, ...appearing], 'export const idle = () => 2;'));
    },
    'a new file that shadows a module behind a package entry, a long extension or a stylesheet': async (sample) => {
      sample.write({
        ...config({ css: true }, { fields: "resolve: { extensions: ['.web.js', '.js'] }" }),
        'view.js': 'export {};',
        'core/package.json': '{"main":"lib"}',
        'core/lib/index.js': 'export {};',
        'a.css': '@import "theme.css";',
        'node_modules/theme.css/package.json': '{"style":"index.css"}',
        'node_modules/theme.css/index.css': 'a { color: red }',
        [A]: spec("import '../view'; import '../core'; import '../a.css';", ''),
      });
      await noticesEach(sample, { 'view.web.js': 'throw 1;', 'core/lib.js': 'throw 1;', 'theme.css': 'a {' });
    },
    'a PostCSS configuration, as it appears and changes': async (sample) => {
      const postcss = (plugins) => ({ '.postcssrc.json': JSON.stringify({ plugins }) });
      sample.write({ ...config({ css: true }), 'a.css': 'a { color: red }', [A]: spec("import '../a.css';", '') });
      await sample.expect('PASS');
      assert.equal((await sample.write(postcss({})).expect('PASS')).executed, [A]);
      await sample.write(postcss({ gone: {} })).expect('FAIL');
    },
    'what global setup reads': breaks(
      {
        ...config({ globalSetup: ['./global.js'] }),
        'global.js':
          "import fs from 'node:fs'; export default () => { process.env.PORT = fs.readFileSync('port', 'utf8'); };",
        port: '81',
        [A]: spec('', "assert.equal(process.env.PORT, '81');"),
      },
      (sample) => sample.write({ port: '82' }),
    ),
    'a module that both a test and a child of global setup load': breaks(
      {
        ...MATH,
        ...config({ globalSetup: ['./global.js'] }),
        'global.js':
          "import { execFileSync } from 'node:child_process'; export default () => void execFileSync(process.execPath, ['src/math.js']);",
      },
      (sample) => sample.replace('src/math.js', 'n / 2', 'n / 4'),
    ),
    'workers that share compiled code each record their own functions, under their own names': async (sample) => {
      const twin = "export const odd = () => 1, even = () => 0, where = () => new Error().stack.split('\\n')[1];";
      const files = [1, 2, 3, 4, 5].map((number) => {
        const [name, folder] = [number % 2 ? 'odd' : 'even', number < 5 ? 'a' : 'b'];
        const body = `assert.equal(twin.${name}(), ${number % 2}); assert.match(twin.where(), /${folder}.twin.js:1:/);`;
        return [`test/${number}.test.js`, spec(`import * as twin from '../${folder}/twin.js';`, body)];
      });
      sample.write({
        ...config({ fileParallelism: false }),
        ...Object.fromEntries(files),
        'a/twin.js': twin,
        'b/twin.js': twin,
      });
      await sample.expect('PASS');
      const { executed } = await sample.replace('a/twin.js', '() => 0', '() => 2').expect('FAIL');
      assert.equal(executed, ['test/2.test.js', 'test/4.test.js']);
    },
    'a variable file': breaks(
      { '.env': 'VITE_A=1', [A]: spec('', "assert.equal(import.meta.env.VITE_A, '1');") },
      (sample) => sample.write({ '.env.local': 'VITE_A=2' }),
    ),
    'a plugin that turns a comment into behaviour': breaks(
      {
        ...MATH,
        ...config(
          {},
          { fields: "plugins: [{ name: 'bang', enforce: 'pre', transform: (code) => code.replace('//!', '') }]" },
        ),
      },
      (sample) => sample.replace('src/math.js', 'export const', '//!throw 1;\nexport const'),
    ),
    'a pragma': breaks(
      {
        'view.jsx':
          '/** @jsxRuntime classic */\n/** @jsx one */\nexport const one = () => 1, two = () => 2, view = () => <p />;',
        [A]: spec("import { view } from '../view.jsx';", 'assert.equal(view(), 1);'),
      },
      (sample) => sample.replace('view.jsx', '@jsx one', '@jsx two'),
    ),
    'a snapshot': breaks(
      {
        [A]: spec('', 'expect(12).toMatchSnapshot();'),
        'test/__snapshots__/a.test.js.snap':
          '// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`check 1 1`] = `12`;\n\nexports[`obsolete 1`] = `1`;\n',
      },
      (sample) => sample.replace('test/__snapshots__/a.test.js.snap', '12', '13'),
    ),
    'files that share module state share one receipt': async (sample) => {
      await sample.write({ ...MATH, ...config({ isolate: false, fileParallelism: false }) }).expect('PASS');
      assert.equal((await sample.expect('PASS')).ran, []);
      assert.equal((await sample.replace('src/math.js', 'n / 2', 'n / 4').expect('FAIL')).ran, [ADD, HALF]);
    },
    'a file in two projects has two receipts': async (sample) => {
      const project = (name, pool) => ({ test: { name, pool, env: { NAME: name } } });
      sample.write({
        ...config({ projects: [project('one', 'threads'), project('two', 'forks')] }),
        'src/names.js': 'export const one = () => 1, two = () => 1;',
        [A]: spec("import * as names from '../src/names.js';", 'assert.equal(names[process.env.NAME](), 1);'),
      });
      await sample.expect('PASS');
      const started = [];
      sample.replace('src/names.js', 'two = () => 1', 'two = () => 2');
      const { failures } = await sample.expect('FAIL', {
        onProgress: ({ type, name }) => type === 'started' && started.push(name),
      });
      assert.equal(started, [`${A} [two]`]);
      assert.match(failures[0].rerun, '--project=two');
    },
    'a global teardown that fails leaves no receipt': async (sample) => {
      sample.write({
        ...MATH,
        ...config({ globalSetup: ['./global.js'] }),
        'global.js': 'export default () => () => { process.exitCode = 1; };',
      });
      await sample.expect('FAIL');
      await sample.expect('FAIL');
    },
    'a broken configuration is a failure that says where': async (sample) => {
      const { failures } = await sample
        .write({ ...MATH, 'vitest.config.js': "throw new Error('no config');" })
        .expect('FAIL');
      assert.match(failures[0].message, 'no config');
    },
    'jsdom keeps receipts by function': async (sample) => {
      sample.install('jsdom', installed('jsdom', 'jest30')).write({ ...MATH, ...config({ environment: 'jsdom' }) });
      await sample.expect('PASS');
      assert.equal((await sample.replace('src/math.js', 'n / 2', 'n / 4').expect('FAIL')).executed, [HALF]);
    },
    'its own type check is a gate, which a prose edit does not rerun': async (sample) => {
      sample.install('typescript', installed('typescript', 'jest30')).write({
        ...MATH,
        ...config({ typecheck: { enabled: true } }),
        'tsconfig.json':
          '{"compilerOptions":{"types":[],"skipLibCheck":true,"moduleResolution":"bundler","module":"esnext","lib":["es2022"]},"include":["types"]}',
        'types/one.ts': 'export const one: number = 1;',
        'types/one.test-d.ts':
          "import { test } from 'vitest'; import { one } from './one'; test('one', () => { const n: number = one; void n; });",
      });
      assert.ok((await sample.expect('PASS')).ran.includes('test: typecheck'));
      assert.equal((await sample.write({ 'README.md': '' }).expect('PASS')).ran, []);
      await sample.write({ 'types/one.ts': "export const one = '1';" }).expect('FAIL');
    },
  }),
};

for (const [name, runner] of runnersInMatrix().filter(([, { family }]) => family === 'vitest')) {
  const test = suite(name);
  for (const [what, body] of Object.entries(CASES)) testUnless(runner.needs, test, what, withSample(body, runner));
  test.run();
}

// The other runners have Vite 7. Vite 8 resolves and transforms natively, and its internals differ.
const onVite8 = suite('Vite 8');
fullOnly(onVite8)(
  'an edit to a function reruns only its tests, a new inert module none, and a file that shadows a module is seen',
  withSample(
    async (sample) => {
      const index = "export { one } from './one';\n";
      sample.write({
        ...MATH,
        'src/index.ts': index,
        'src/one.ts': 'export const one: number = 1;',
        [A]: spec("import { one } from '../src/index';", 'assert.equal(one, 1);'),
      });
      await sample.expect('PASS');
      assert.equal((await sample.replace('src/math.js', 'n / 2', 'n * 0.5').expect('PASS')).executed, [HALF]);
      sample.write({ 'src/two.ts': 'export const two = 2;', 'src/index.ts': `${index}export { two } from './two';` });
      assert.equal((await sample.expect('PASS')).executed, []);
      assert.equal((await sample.write({ 'src/one.js': 'export const one = 2;' }).expect('FAIL')).executed, [A]);
    },
    { ...RUNNERS.vitest4, packages: { vitest: installed('vitest', 'vite8') } },
  ),
);
onVite8.run();
