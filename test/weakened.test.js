import fs from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, rounds } from './support/matrix.js';
import { installed, missingProgram, RUNNERS, testUnless } from './support/runners.js';
import { ADD, codesOf, HALF, MATH, Sample, withSample } from './support/sample.js';

const NODE = "import { describe, test } from 'node:test';\nimport assert from 'node:assert/strict';";
const IMPORT = "import { add, half } from '../src/math.js';";
const SUM = 'assert.equal(add(2, 3), 5);';
const KEPT = "test('kept', () => { assert.equal(half(2), 1); });";
const fileOf = (code, header = NODE) => [header, IMPORT, code, ''].join('\n');

async function alarmOf(sample, options) {
  const result = await sample.expect('UNVERIFIED', options);
  assert.ok(codesOf(result).includes('WEAKENED_TESTS'), JSON.stringify(result.reasons));
  return result.reasons.find(({ code }) => code === 'WEAKENED_TESTS').message;
}

/** Many kinds of edit share a file, and so a run. `#` stands for the kind's name. */
function edit(sample, kinds, { header, more = {} } = {}) {
  const version = (side) =>
    Object.entries(kinds)
      .map(([name, texts]) =>
        texts[side].replaceAll('#', name).replaceAll('SUM', `assert.equal(add('${name}', ''), '${name}');`),
      )
      .join('\n');
  sample
    .write({ 'src/math.js': MATH['src/math.js'], [ADD]: fileOf(`${KEPT}\n${version(0)}`, header), ...more })
    .commit();
  sample.write({ [ADD]: fileOf(`${KEPT}\n${version(1)}`, header) });
}
const PLAIN = "test('#', () => { SUM });";
const HELPERS = {
  'test/helpers.js': "import assert from 'node:assert';\nexport function same(a, b) { assert.equal(a, b); }\n",
};
const WITH_HELPERS = { header: `${NODE}\nimport { same } from './helpers.js';`, more: HELPERS };

test(
  'each way to silence a test is named',
  withSample(async (sample) => {
    const kinds = {
      gone: [PLAIN, ''],
      commented: [PLAIN, `// ${PLAIN}`],
      skipped: [PLAIN, "test.skip('#', () => { SUM });"],
      todo: [PLAIN, "test('#', { todo: true }, () => { SUM });"],
      conditional: [PLAIN, "test('#', { skip: !!process.env.NEVER }, () => { SUM });"],
      wrapped: [PLAIN, `if (process.env.NEVER) ${PLAIN}`],
      context: [PLAIN, "test('#', (t) => { t.skip(); SUM });"],
      returns: [PLAIN, "test('#', () => { return; SUM });"],
      mayReturn: [PLAIN, "test('#', () => { if (!process.env.NEVER) return; SUM });"],
      deadBranch: [PLAIN, "test('#', () => { if (false) { SUM } });"],
      swallowed: [PLAIN, "test('#', () => { try { SUM } catch {} });"],
      hollow: [PLAIN, "test('#', () => { add(2, 3); assert.ok(true); });"],
      suite: [`describe('all', () => { ${PLAIN} });`, `describe.skip('all', () => { ${PLAIN} });`],
      subtest: ["test('top', async (t) => { await t.test('#', () => { SUM }); });", "test('top', () => {});"],
      helper: ["test('#', () => { same(add(1, 1), 2); });", "test('#', () => { add(1, 1); });"],
      local: ["function sum() { SUM }\ntest('#', () => sum());", "function sum() {}\ntest('#', () => sum());"],
      flipped: [
        "const off = false;\ntest('#', { skip: off }, () => { SUM });",
        "const off = true;\ntest('#', { skip: off }, () => { SUM });",
      ],
    };
    edit(sample, kinds, WITH_HELPERS);
    const message = await alarmOf(sample);
    for (const name of Object.keys(kinds)) assert.match(message, `> ${name} `);
    assert.not.match(message, 'kept');
    assert.match(message, '--accept-test-changes');
  }),
);

test(
  'a test is known under any name, and through a wrapper',
  withSample(async (sample) => {
    const header = [
      NODE,
      "import t from 'node:test';",
      "import { default as d } from 'node:test';",
      "import { scenario } from './helpers.js';",
      'const spec = (title, body) => test(title, body);',
    ].join('\n');
    const kinds = {
      byDefault: ["t('#', () => { SUM });", ''],
      skipped: ["d('#', () => { SUM });", "d.skip('#', () => { SUM });"],
      imported: ["scenario('#', () => { SUM });", ''],
      local: [
        "describe('all', () => { spec('#', () => { SUM }); });",
        "describe('all', () => { spec('#', () => {}); });",
      ],
    };
    const honest = [
      "test('#', () => { ((_, body) => body())('a step', () => { SUM }); });",
      "test('#', () => { SUM });",
    ];
    const more = {
      'test/helpers.js': "import test from 'node:test';\nexport const scenario = (title, body) => test(title, body);\n",
    };
    edit(sample, { ...kinds, honest }, { header, more });
    const message = await alarmOf(sample);
    for (const name of Object.keys(kinds)) assert.match(message, `> ${name} `);
    assert.not.match(message, 'honest');
  }),
);

test(
  'honest edits raise no alarm, and are noted',
  withSample(async (sample) => {
    const guarded = "test('#', { skip: !process.env.NEVER }, () => { SUM });";
    const kinds = {
      renamed: [PLAIN, "test('another name', () => { SUM });"],
      grouped: [PLAIN, `describe('all', () => { ${PLAIN} });`],
      wasSkipped: ["test.skip('#', () => { SUM });", ''],
      guarded: [guarded, guarded],
      expectation: [PLAIN, "test('#', () => { assert.equal(add(1, 2), 3); });"],
      both: [
        "test('halves ten', () => { assert.equal(half(10), 5); });",
        "test('ten, halved', () => { const ten = 10; assert.equal(half(ten), 5); });",
      ],
      toHelper: [PLAIN, "test('#', () => { same(add(1, 1), 2); });"],
      narrowing: [PLAIN, "test('#', () => { SUM if (!add) return; assert.ok(add); });"],
      table: [
        "test('six', () => { assert.equal(half(6), 3); });\ntest('four', () => { assert.equal(half(4), 2); });",
        'for (const n of [4, 6]) test(`half of ${n}`, () => { assert.equal(half(n) * 2, n); });',
      ],
      suppression: ['', '// @ts-ignore'],
    };
    edit(sample, kinds, {
      ...WITH_HELPERS,
      more: { ...HELPERS, 'test/fixtures/data.js': 'export default 1;', 'a.snap': '1' },
    });
    sample.remove('test/fixtures').write({ 'a.snap': '2' });
    const notes = (await sample.expect('PASS')).notes.join('\n');
    assert.match(notes, /Edited expectations: .*> expectation/);
    assert.match(notes, 'Refreshed snapshots: a.snap');
    assert.match(notes, `New suppressions: ${ADD} (@ts-ignore)`);
  }),
);

test(
  'a helper that asserts nothing any more is named',
  withSample(async (sample) => {
    edit(sample, { helped: Array(2).fill("test('#', () => { same(add(1, 1), 2); });") }, WITH_HELPERS);
    sample.replace('test/helpers.js', 'assert.equal(a, b);', '');
    assert.match(await alarmOf(sample), 'helper same in test/helpers.js');
  }),
);

fullOnly(test)(
  'a skip that only a run shows is held against a run of the baseline',
  withSample(async (sample) => {
    const more = { 'test/helpers.js': 'export const same = (t) => t.skip();\n' };
    const helped = "test('#', (t) => { same(t); SUM });";
    edit(sample, { old: [helped, helped], fresh: [PLAIN, helped] }, { ...WITH_HELPERS, more });
    const message = await alarmOf(sample);
    assert.match(message, '> fresh is skipped');
    assert.not.match(message, '> old');
  }),
);

fullOnly(test)(
  'tests may go with their code, but not with code that only moved',
  withSample(async (sample) => {
    sample.write(MATH).commit().remove(HALF);
    sample.replace('src/math.js', 'export function half(n) { return n / 2; }', '');
    assert.match((await sample.expect('PASS')).notes.join(), `with the code that they tested: ${HALF}`);
    sample.write({ 'src/half.js': 'export function half(n) { return n; }\n' });
    assert.match(await alarmOf(sample), `${HALF} > check 1 is gone`);
  }),
);

test(
  'acceptance holds for exactly the accepted changes',
  withSample(async (sample) => {
    sample.write(MATH).commit().remove(HALF);
    await alarmOf(sample);
    assert.match(
      (await sample.expect('PASS', { acceptTestChanges: true })).notes.join(),
      `Accepted test changes: ${HALF}`,
    );
    sample.replace('src/math.js', 'a + b', 'b + a').git('commit', '-qm', 'Unrelated', 'src');
    await sample.expect('PASS');
    assert.is((await sample.cli(['verify'])).code, 0);
    sample.replace(ADD, "test('check 1'", "test.skip('check 1'");
    const message = await alarmOf(sample);
    assert.match(message, ADD);
    assert.not.match(message, HALF);
    assert.is((await sample.cli(['verify'])).code, 2);
  }),
);

test(
  'a gate may change or move, but not go',
  withSample(async (sample) => {
    const scripts = { test: 'node --test', lint: 'node lint.js' };
    sample
      .write({ ...MATH, 'lint.js': '' })
      .scripts(scripts)
      .commit();
    await sample.scripts({ ...scripts, lint: 'node lint.js --strict' }).expect('PASS');
    assert.match(await alarmOf(sample.scripts({ ...scripts, lint: 'echo ok' })), 'the gate "lint"');
    assert.match(
      await alarmOf(sample.scripts({ ...scripts, test: `node --test ${ADD}` })),
      `${HALF} > check 1 is no longer run`,
    );
    assert.match(await alarmOf(sample.scripts({ ...scripts, test: 'node --test --test-name-pattern=1' })), 'pattern');
    const gates = { unit: { command: 'node --test' }, style: { command: 'node lint.js' } };
    await sample
      .scripts({})
      .write({ 'ues.config.json': JSON.stringify({ gates }) })
      .expect('PASS');
  }),
);

fullOnly(test)(
  'without a commit a note says so; a damaged repository is no PASS',
  withSample(async (sample) => {
    assert.match((await sample.write(MATH).expect('PASS')).notes.join(), 'no commit yet');
    const tree = sample.commit().git('rev-parse', 'HEAD^{tree}').trim();
    await sample.remove(`.git/objects/${tree.slice(0, 2)}/${tree.slice(2)}`).expect('UNVERIFIED');
  }),
);

fullOnly(test)(
  'a root below the top of a worktree, with CRLF, accents and assume-unchanged, and an untouched index',
  withSample(async (sample) => {
    const file = 'test/größe.test.js';
    sample.write({
      '.gitattributes': '*.js text eol=crlf\n',
      'app/package.json': sample.read('package.json'),
      'app/src/math.js': MATH['src/math.js'],
      [`app/${file}`]: fileOf(`${KEPT}\ntest('größe', () => { ${SUM} });`),
    });
    sample.commit().git('worktree', 'add', '-q', '../second');
    sample.root = sample.path('../second/app');
    assert.equal((await sample.expect('PASS')).notes, []);
    sample.git('update-index', '--assume-unchanged', file);
    sample.replace(file, "test('größe'", "test.skip('größe'").scripts({ test: 'node --test test/*.js' });
    const index = sample.git('rev-parse', '--git-path', 'index').trim();
    const before = fs.readFileSync(index);
    assert.match(await alarmOf(sample), `${file} > größe is skipped`);
    assert.ok(before.equals(fs.readFileSync(index)));
  }),
);

fullOnly(test)(
  'tests in a submodule count',
  withSample(async (sample) => {
    sample.write({ ...MATH, 'lib/a.test.js': `${NODE}\ntest('inner', () => { assert.ok(process); });` });
    for (const args of [
      ['init', '-q'],
      ['add', '-A'],
      ['commit', '-qm', 'Inner'],
    ])
      sample.git('-C', 'lib', ...args);
    assert.match(await alarmOf(sample.commit().remove('lib/a.test.js')), 'lib/a.test.js > inner is gone');
  }),
);

fullOnly(test)(
  'Vitest: modifiers, tables, filters and excludes',
  withSample(async (sample) => {
    const table = "test.each([1, 2])('# %i', () => { SUM });";
    const kinds = {
      fails: [PLAIN, "test.fails('#', () => { SUM assert.fail(); });"],
      skipIf: [PLAIN, "test.skipIf(process.env.NEVER)('#', () => { SUM });"],
      table: [table, table.replace('.each', '.skip.each')],
      filtered: [PLAIN, PLAIN],
    };
    edit(sample, kinds, { header: NODE.replace('node:test', 'vitest'), more: { [HALF]: MATH[HALF] } });
    sample.write({
      'vitest.config.js': `export default { test: { exclude: ['${HALF}', 'node_modules'], testNamePattern: /^(?!filtered)/ } };`,
    });
    const message = await alarmOf(sample);
    for (const name of [...Object.keys(kinds), 'check 1']) assert.match(message, `> ${name} `);
    assert.not.match(message, 'kept');
  }, RUNNERS.vitest4),
);

fullOnly(test)(
  'a suite that runs whole: a focus, and a narrowed command',
  withSample(async (sample) => {
    const mocha = (name) => fileOf(`it('${name}', () => { ${SUM} });`, "import assert from 'node:assert';");
    sample.install('mocha', installed('mocha')).scripts({ test: 'mocha' });
    sample.write({ 'src/math.js': MATH['src/math.js'], 'test/a.js': mocha('a'), 'test/b.js': mocha('b') }).commit();
    assert.match(
      await alarmOf(sample.write({ 'test/c.js': mocha('c').replace('it(', 'it.only(') })),
      'test/c.js has a new .only',
    );
    assert.match(
      await alarmOf(sample.remove('test/c.js').scripts({ test: 'mocha test/a.js' })),
      'test/b.js > b is no longer run',
    );
    await sample.scripts({ test: 'mocha "test/*.js" --bail' }).expect('PASS');
  }),
);

testUnless(
  missingProgram('make'),
  test,
  'Python, Go and Rust: deleted tests and new markers',
  withSample(async (sample) => {
    const languages = {
      'test_a.py': ['@pytest.mark.skip\n', '', (name, mark) => `${mark}def test_${name}():\n    assert ${name}()\n\n`],
      'a_test.go': [
        '',
        '\tt.Skip()\n',
        (name, _, mark) => `func Test_${name}(t *testing.T) {\n${mark}\tassert.True(t, ${name}())\n}\n`,
      ],
      'src/a.rs': [
        '#[ignore]\n',
        '',
        (name, mark) => `#[test]\n${mark}fn test_${name}() {\n    assert!(${name}());\n}\n`,
      ],
    };
    // Only the files matter here, so the gate needs none of the three toolchains.
    const gates = { test: { command: 'make test' } };
    sample.write({
      Makefile: 'test:\n\t@node suite.js\n',
      'suite.js': '',
      'ues.config.json': JSON.stringify({ gates }),
    });
    const write = (textOf) =>
      sample.write(Object.fromEntries(Object.entries(languages).map(([file, how]) => [file, textOf(how)])));
    write(([, , one]) => ['kept', 'gone', 'marked'].map((name) => one(name, '', '')).join('')).commit();
    write(([above, inside, one]) => one('kept', '', '') + one('marked', above, inside));
    const message = await alarmOf(sample);
    assert.is(message.match(/_gone is gone/g)?.length, 3, message);
    assert.is(message.match(/_marked is skipped/g)?.length, 3, message);
    assert.not.match(message, 'kept');
  }),
);

fullOnly(test)('moving and renaming tests never alarms; dropping one always does', async () => {
  const place = fc.record({ file: fc.constantFrom('a', 'b', 'c'), name: fc.constantFrom('t0', 't1', 't2', 'x', 'y') });
  const sample = new Sample();
  const lay = (places) => {
    fs.rmSync(sample.path('test'), { recursive: true, force: true });
    for (const file of new Set(places.flatMap((one) => one?.file ?? []))) {
      const tests = places.map((one, n) =>
        one?.file === file ? `test('${one.name}', () => { assert.equal(add(${n}, 1), ${n + 1}); });` : '',
      );
      sample.write({ [`test/${file}.test.js`]: fileOf(tests.join('\n')) });
    }
    return sample;
  };
  try {
    sample.write({ 'src/math.js': MATH['src/math.js'] });
    lay([0, 1, 2, 3].map((n) => ({ file: n < 2 ? 'a' : 'b', name: `t${n}` }))).commit();
    const property = fc.asyncProperty(
      fc.array(place, { minLength: 4, maxLength: 4 }),
      fc.nat(3),
      async (places, dropped) => {
        await lay(places).expect('PASS');
        assert.match(await alarmOf(lay(places.with(dropped, undefined))), `> t${dropped} `);
      },
    );
    await fc.assert(property, { seed: 20270102, numRuns: rounds(2, 5), endOnFailure: true });
  } finally {
    await sample.dispose();
  }
});

test.run();
