import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { lintsAlone, mayBeLeftOut } from '../machines/policy/lint-reuse.ts';
import { fullOnly, inFull, IS_FULL } from './support/matrix.js';
import { assertAgreesWithPlainCommand, checkAfter, withGate } from './support/parts.js';
import { installed } from './support/runners.js';
import { withSample } from './support/sample.js';

const flat = (head, ...parts) => ({ 'eslint.config.js': `${head}\nexport default [${parts.join(', ')}];` });
const rules = (set) => `{ rules: ${JSON.stringify(set)} }`;
const plugin = (name, set, more = '') =>
  flat(
    `import p from 'eslint-plugin-${name}';`,
    `{ files: ['src/**'], plugins: { p }, ${more} }`,
    rules(set).replace('{', "{ files: ['src/**'],"),
  );
const SOURCES = { 'src/a.js': 'export const a = 1;\n', 'src/b.js': 'export const b = a => a == 1;\n' };

function linted(sample, command, files, ...packages) {
  for (const name of ['eslint', ...packages]) sample.install(name, installed(name, 'eslint9'));
  return withGate(sample, command).write({ ...SOURCES, ...files });
}

const eslintrc = (set, ignorePatterns) => ({
  '.eslintrc.json': JSON.stringify({
    root: true,
    parserOptions: { ecmaVersion: 2022, sourceType: 'module' },
    rules: set,
    ignorePatterns,
  }),
});
const flatConfig = (set, ignores) => flat('', rules(set), JSON.stringify({ ignores }));

for (const [major, config] of [
  [9, flatConfig],
  ...inFull([
    [8, eslintrc],
    [10, flatConfig],
  ]),
]) {
  test(
    `ESLint ${major} lints only edited and new files, and all after its configuration changes`,
    withSample(async (sample) => {
      const lax = { 'no-debugger': 2 };
      withGate(sample.install('eslint', installed('eslint', `eslint${major}`)), 'eslint src');
      await checkAfter(sample, { ...SOURCES, 'src/old.js': 'debugger;\n', ...config(lax, ['src/old.js']) }, 'PASS');

      const added = { 'src/a.js': 'export const a = 2;\n', 'src/c.js': '\ndebugger;\n' };
      const { checked, failures } = await checkAfter(sample, added, 'FAIL');
      assert.equal(checked, ['src/a.js', 'src/c.js']);
      assert.equal(
        failures.map(({ test: rule, location, rerun }) => [rule, location, rerun]),
        [['no-debugger', { file: 'src/c.js', line: 2, column: 1 }, 'eslint src']],
      );
      assert.equal((await checkAfter(sample, { 'src/c.js': null }, 'PASS')).checked, []);
      const strict = await checkAfter(sample, config({ ...lax, eqeqeq: 2 }, ['src/none.js']), 'FAIL');
      assert.equal(strict.failures.map(({ location }) => location.file).sort(), ['src/b.js', 'src/old.js']);
    }),
  );
}

fullOnly(test)(
  'warnings are summed over all files, and suppressions and patterns are held against all',
  withSample(async (sample) => {
    const suppressing = (count) => ({
      'eslint-suppressions.json': `{"src/old.js":{"no-debugger":{"count":${count}}}}`,
    });
    const files = { 'src/old.js': 'debugger;\n', 'lib/c.js': '', ...suppressing(1) };
    linted(sample, 'eslint --max-warnings 1 src lib', {
      ...files,
      ...flat('', rules({ eqeqeq: 1, 'no-debugger': 2 })),
    });
    await sample.expect('PASS');
    const second = await checkAfter(sample, { 'src/a.js': SOURCES['src/b.js'] }, 'FAIL');
    assert.equal(second.checked, ['src/a.js', 'src/b.js', 'src/old.js']);
    await checkAfter(sample, { ...SOURCES, 'lib/c.js': null }, 'FAIL');
    await checkAfter(sample, { 'lib/c.js': '', 'eslint-suppressions.json': '{}' }, 'FAIL');
  }),
);

fullOnly(test)(
  'what a rule has read and cached counts for every file, in this run and in later ones',
  withSample(async (sample) => {
    const importing = (name) => `import { a } from './a.js';\nexport const ${name} = a;\n`;
    const files = { 'src/first.js': importing('first'), 'src/second.js': importing('second') };
    const modern = "languageOptions: { ecmaVersion: 2022, sourceType: 'module' }";
    linted(sample, 'eslint src', { ...files, ...plugin('import', { 'p/named': 2 }, modern) }, 'eslint-plugin-import');
    await sample.expect('PASS');
    // Only the first file's lint read the module. The second got it from the plugin's cache.
    assert.equal((await checkAfter(sample, { 'src/first.js': '' }, 'PASS')).checked, ['src/first.js']);
    const { failures } = await checkAfter(sample, { 'src/a.js': 'export const z = 1;\n' }, 'FAIL');
    assert.equal(failures[0].location.file, 'src/second.js');
  }),
);

for (const [name, rule] of inFull([
  ['import-x', 'no-unresolved'],
  ['n', 'no-missing-import'],
])) {
  test(
    `eslint-plugin-${name} lints a file again when what it imports is gone, linted or not`,
    withSample(async (sample) => {
      const native = "settings: { 'import-x/resolver-next': p.createNodeResolver && [p.createNodeResolver()] }";
      const files = { 'src/use.js': "import './a.js';\nimport '../lib/c.js';\n", 'lib/c.js': '' };
      linted(
        sample,
        'eslint src',
        { ...files, ...plugin(name, { [`p/${rule}`]: 2 }, native) },
        `eslint-plugin-${name}`,
      );
      await sample.expect('PASS');
      assert.equal((await checkAfter(sample, { 'src/a.js': 'export const a = 100;\n' }, 'PASS')).checked, ['src/a.js']);
      const { failures } = await checkAfter(sample, { 'lib/c.js': null }, 'FAIL');
      assert.equal(failures[0].location, { file: 'src/use.js', line: 2, column: 8 });
    }),
  );
}

fullOnly(test)(
  'a function that only a skipped file ran is still an input',
  withSample(async (sample) => {
    const resolver = (found) => ({
      'resolver.cjs': `exports.interfaceVersion = 2;
        exports.resolve = (name) => (name === 'rare' ? rare() : { found: true, path: null });
        function rare() { return { found: ${found}, path: null }; }`,
    });
    const settings = "settings: { 'import/resolver': `${import.meta.dirname}/resolver.cjs` }";
    const files = { 'src/a.js': "import 'usual';", 'src/b.js': "import 'rare';", ...resolver(true) };
    const config = plugin('import', { 'p/no-unresolved': 2 }, settings);
    await linted(sample, 'eslint src', { ...files, ...config }, 'eslint-plugin-import').expect('PASS');
    assert.equal((await checkAfter(sample, { 'src/a.js': "import 'other';" }, 'PASS')).checked, ['src/a.js']);
    await checkAfter(sample, resolver(false), 'FAIL');
  }),
);

fullOnly(test)(
  'a linted file that a native helper reads for the configuration counts for every file',
  withSample(async (sample) => {
    const head = `import { build } from 'esbuild';
      const { outputFiles } = await build({ entryPoints: ['src/level.js'], write: false });`;
    const config = flat(head, "{ rules: { eqeqeq: outputFiles[0].text.includes('strict') ? 2 : 0 } }");
    linted(sample, 'eslint src', { ...config, 'src/level.js': "export default 'lax';" }, 'esbuild');
    await sample.expect('PASS');
    await checkAfter(sample, { 'src/level.js': "export default 'strict';" }, 'FAIL');
  }),
);

fullOnly(test)(
  'after a release has failed, no file is skipped',
  withSample(async (sample) => {
    // A file's time is no input, so a file's pass can go stale.
    const config = flat(
      "import fs from 'node:fs';",
      "{ rules: { eqeqeq: fs.statSync('stamp').mtimeMs > 2e12 ? 2 : 0 } }",
    );
    await linted(sample, 'eslint src', { ...config, stamp: '' }).expect('PASS');
    fs.utimesSync(sample.path('stamp'), 3e9, 3e9);
    await checkAfter(sample, { 'src/c.js': '' }, 'FAIL', { release: true });
    await checkAfter(sample, { 'src/d.js': '' }, 'FAIL');
  }),
);

test('a file with a date is not skipped under a rule that reads the clock', () => {
  const setup = { plugins: [], rules: { 'unicorn/expiring-todo-comments': 2 } };
  assert.ok(lintsAlone(setup, '// TODO: Remove.'));
  assert.not.ok(lintsAlone(setup, '// TODO [2200-01-01]: Remove.'));
  assert.ok(lintsAlone({ plugins: [] }, '// TODO [2200-01-01]: Remove.'));
});

test('nothing is skipped beside the cache of ESLint, rules from a folder, or a rule that counts earlier files', () => {
  for (const flag of ['--cache', '--rulesdir=rules', '-f']) assert.not.ok(mayBeLeftOut([], [flag]));
  assert.ok(mayBeLeftOut([{ severity: 1 }], ['src']));
  const under = (severity) => ({ plugins: [], rules: { 'import/no-unused-modules': [severity] } });
  assert.ok(lintsAlone(under(0), ''));
  assert.not.ok(lintsAlone({ ...under(0), settings: { react: { version: 'detect' } } }, ''));
  assert.not.ok(lintsAlone(under(2), ''));
  assert.not.ok(lintsAlone(under(0), '/* eslint import/no-unused-modules: 2 */'));
});

if (IS_FULL)
  test(
    'a rule that reads package.json lints every file again when that changes',
    withSample(async (sample) => {
      const config = plugin('n', { 'p/no-unsupported-features/es-syntax': 2 });
      linted(sample, 'eslint src', { 'src/new.js': 'a?.b;\n', ...config }, 'eslint-plugin-n');
      await sample.scripts({}, { engines: { node: '>=20' } }).expect('PASS');
      await sample.scripts({}, { engines: { node: '>=13.2' } }).expect('FAIL');
    }),
  );

fullOnly(test)(
  'a file under an unknown plugin, a processor or type information is always linted',
  withSample(async (sample) => {
    const head = `import parser from '@typescript-eslint/parser';
      const seen = new Set();
      const unique = { create: (context) => ({ Literal(node) {
        if (seen.has(node.value)) context.report({ node, message: 'Taken' });
        seen.add(node.value);
      } }) };`;
    const config = flat(
      head,
      "{ files: ['ids/*'], plugins: { own: { rules: { unique } } }, rules: { 'own/unique': 2 } }",
      "{ files: ['*.txt'], processor: { preprocess: (text) => [text], postprocess: (lists) => lists.flat() } }",
      "{ files: ['typed.ts'], languageOptions: { parser, parserOptions: { project: true } } }",
      "{ files: ['untyped.ts'], languageOptions: { parser } }",
    );
    const tsconfig = JSON.stringify({ compilerOptions: { lib: ['es5'], types: [] }, files: ['typed.ts'] });
    const files = { 'ids/x.js': '1;', 'ids/y.js': '2;', 'note.txt': '', 'typed.ts': '', 'untyped.ts': '' };
    linted(sample, 'eslint', { ...files, ...config, 'tsconfig.json': tsconfig }, '@typescript-eslint/parser');
    await sample.expect('PASS');
    const { checked } = await checkAfter(sample, { 'ids/y.js': '1;' }, 'FAIL');
    assert.equal(checked, ['ids/x.js', 'ids/y.js', 'note.txt', 'typed.ts']);
  }),
);

if (IS_FULL)
  test(
    'over seeded edits, the verdict is that of eslint itself',
    withSample(async (sample) => {
      const modern = "languageOptions: { ecmaVersion: 2022, sourceType: 'module' }";
      const config = (more) => plugin('import', { 'p/named': 2, 'p/no-unresolved': 2, eqeqeq: 1, ...more }, modern);
      const texts = {
        'eslint.config.js': [{}, { 'no-debugger': 2 }, { 'p/no-cycle': 2 }].map(
          (more) => config(more)['eslint.config.js'],
        ),
        'src/a.js': ['export const a = 1;', 'export const a = 1 == 2;', 'export const z = 1;', null],
        'src/b.js': ["export * from './a.js';", "export * from './a.js'; import './c.js';", 'export const a = 3;'],
        'src/c.js': ["import { a } from './b.js';", "import { z } from './b.js';", "import './d.js';", 'debugger;'],
        'src/d.js': [null, '', '1 == 2;', '1 == 2; 3 == 4;', 'let let;'],
        'src/e.js': ['', '1 == 2;', "import { a } from './a.js';", "import { none } from './a.js';"],
      };
      const argv = ['eslint', '--max-warnings=1', 'src'];
      linted(sample, argv.join(' '), {}, 'eslint-plugin-import');
      await assertAgreesWithPlainCommand(sample, argv, texts, { seed: 1, edits: 12 });
    }),
  );

test.run();
