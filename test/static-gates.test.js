import { execFileSync } from 'node:child_process';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { installed } from './support/runners.js';
import { spec, withSample } from './support/sample.js';

const tsconfig = (strict) =>
  JSON.stringify({ compilerOptions: { strict, noEmit: true, types: [], lib: ['es5'] }, include: ['src'] });

const typescript = (folder) => ({
  gate: 'typecheck',
  script: 'tsc',
  install: (sample) => sample.install('typescript', folder),
  lax: { 'tsconfig.json': tsconfig(false) },
  strict: { 'tsconfig.json': tsconfig(true) },
  broken: 'export const size: string = 1;\n',
});

const NODE_LINTER = `const fs = require('node:fs');
const { banned } = JSON.parse(fs.readFileSync('lint.json', 'utf8'));
for (const file of fs.readdirSync('.', { recursive: true }).filter((name) => /^src.*\\.ts$/.test(name))) {
  if (banned.some((text) => fs.readFileSync(file, 'utf8').includes(text))) process.exitCode = 1;
}`;

const TOOLS = {
  'TypeScript 7': typescript(installed('typescript')),
  ...inFull({ 'TypeScript 5': typescript(installed('typescript', 'jest30')) }),
  oxlint: {
    gate: 'lint',
    script: 'oxlint src',
    install: (sample) => sample.install('oxlint', installed('oxlint')),
    lax: { '.oxlintrc.json': '{ "rules": { "no-debugger": "error" } }' },
    strict: { '.oxlintrc.json': '{ "rules": { "eqeqeq": "error" } }' },
    broken: 'debugger;\n',
  },
  'a Node linter': {
    gate: 'lint',
    script: 'node tools/lint.cjs',
    install: (sample) => sample.write({ 'tools/lint.cjs': NODE_LINTER }),
    lax: { 'lint.json': '{ "banned": ["debugger"] }' },
    strict: { 'lint.json': '{ "banned": ["=="] }' },
    broken: 'debugger;\n',
  },
};

for (const [tool, { gate, script, install, lax, strict, broken }] of Object.entries(TOOLS)) {
  test(
    `${tool} runs again after a source or configuration edit, and not after prose`,
    withSample(async (sample) => {
      install(sample).scripts({ test: 'node --test test/one.test.js', [gate]: script });
      sample.write({
        ...lax,
        'README.md': '# Sample\n',
        'docs/guide.md': '# Guide\n',
        'src/same.ts': 'export const same = (a, b) => a == b;\n',
        'test/one.test.js': spec('', ''),
      });
      const ranAfter = async (files, verdict) => (await sample.write(files).expect(verdict)).ran;

      assert.ok((await ranAfter({}, 'PASS')).includes(gate));
      assert.equal(await ranAfter({ 'README.md': '# Reworded\n', 'docs/guide.md': '# Too\n' }, 'PASS'), []);
      assert.equal(await ranAfter({ 'src/same.ts': 'export const same = (a, b) => b == a;\n' }, 'PASS'), [gate]);
      assert.equal(await ranAfter(strict, 'FAIL'), [gate]);
      assert.equal(await ranAfter(lax, 'PASS'), []);
      assert.equal(await ranAfter({ 'src/added.ts': broken }, 'FAIL'), [gate]);
    }),
  );
}

fullOnly(test)(
  'a text file that a native tool is told to read is not prose',
  withSample(async (sample) => {
    TOOLS.oxlint
      .install(sample)
      .scripts({ test: 'node --test test/one.test.js', lint: 'oxlint --ignore-path ignored.txt src' });
    sample.write({
      ...TOOLS.oxlint.lax,
      'ignored.txt': 'old.ts\n',
      'src/old.ts': 'debugger;\n',
      'src/new.ts': 'export const one = 1;\n',
      'test/one.test.js': spec('', ''),
    });
    await sample.expect('PASS');
    await sample.write({ 'ignored.txt': '' }).expect('FAIL');
  }),
);

const CACHING_LINTER = `const fs = require('node:fs');
const mark = 'node_modules/.cache/' + fs.statSync('src/a.js').mtimeMs;
if (!fs.existsSync(mark) && fs.readFileSync('src/a.js', 'utf8').includes('var')) process.exit(1);
fs.mkdirSync(mark, { recursive: true });`;

fullOnly(test)(
  'a linter that skips a file by its timestamp runs again after an edit of the same size',
  withSample(async (sample) => {
    sample.scripts({ test: 'node --test test/one.test.js', lint: 'node lint.cjs' });
    sample.write({ 'lint.cjs': CACHING_LINTER, 'src/a.js': 'let a;\n', 'test/one.test.js': spec('', '') });
    execFileSync(process.execPath, ['lint.cjs'], { cwd: sample.root });
    await sample.expect('PASS');
    await sample.write({ 'src/a.js': 'var a;\n' }).expect('FAIL');
  }),
);

test.run();
