import { execSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { journalOf } from './support/journal.js';
import { fullOnly, inFull } from './support/matrix.js';
import { missingProgram, RUNNERS, testUnless } from './support/runners.js';
import { ADD, CLI, HALF, MATH, spec, withSample } from './support/sample.js';

async function verdictOf(sample) {
  const { code, stdout } = await sample.cli(['verify', '--json']);
  const result = JSON.parse(stdout);
  assert.is(code, { PASS: 0, FAIL: 1, UNVERIFIED: 2 }[result.verdict]);
  return { ...result, words: [...result.reasons.map(({ message }) => message), ...result.notes].join('\n') };
}

for (const name of ['node', ...inFull(['vitest4'])]) {
  test(
    `a failure names its test, message, location, rerun command and log (${name})`,
    withSample(async (sample) => {
      sample.write(MATH).replace('src/math.js', 'return n / 2', "throw new Error('no \\u001b[2J halves')");
      const { code, stdout, stderr } = await sample.cli(['verify'], { cwd: 'src' });
      assert.is(code, 1);
      for (const output of [stdout, stderr]) {
        for (const part of [`${HALF} > check 1`, 'halves', 'src/math.js:3:']) assert.match(output, part);
        assert.not.match(output, '\u001b');
      }
      assert.match(stderr, `passed ${ADD}`);
      assert.match(fs.readFileSync(/log +(.*)/.exec(stdout)[1], 'utf8'), 'halves');
      sample.takeRunLog();
      const rerun = spawnSync(/rerun +(.*)/.exec(stdout)[1], { shell: true, cwd: sample.root, env: sample.env });
      assert.equal([rerun.status, sample.takeRunLog()], [1, [HALF]]);
    }, RUNNERS[name]),
  );
}

test(
  'why says what ran, what would run and what depends on a file',
  withSample(async (sample) => {
    assert.match((await sample.cli(['why'])).stdout, 'Run ues verify first');
    await sample.write(MATH).expect('PASS');
    await sample.replace('src/math.js', 'a + b', 'b + a').expect('PASS');
    sample.replace('src/math.js', 'n / 2', 'n * 0.5');
    assert.match(
      (await sample.cli(['why', ADD])).stdout,
      /ran last time: code that it runs in src\/math.js changed\n +would be reused/,
    );
    assert.match(
      (await sample.cli(['why', HALF])).stdout,
      /was reused last time.*\n +would run now: code that it runs/,
    );
    const { dependents } = JSON.parse((await sample.cli(['why', 'math.js', '--json'], { cwd: 'src' })).stdout);
    assert.equal(
      dependents,
      [ADD, HALF].map((name) => ({ name, how: 'runs 1 function of it' })),
    );
  }),
);

test(
  'misuse exits 3',
  withSample(async (sample) => {
    for (const args of [[], ['prove'], ['verify', '--fast'], ['verify', '--timeout', 'soon'], ['verify', 'extra']]) {
      const { code, stdout } = await sample.cli(args);
      assert.equal([code, stdout], [3, ''], args.join(' '));
    }
    assert.is((await sample.cli(['--help'])).code, 0);
  }),
);

for (const [what, runner, prepare, words] of [
  ['no checks', 'node', (sample) => sample.scripts({}), /"test" script/],
  ['no test files', 'node', () => {}, /ran no tests.*Add a test/],
  [
    'only skipped tests',
    'node',
    (sample) => sample.write({ 'test/a.test.js': spec('', '') }).replace('test/a.test.js', "test('", "test.skip('"),
    /skipped/,
  ],
  ['a missing runner', 'node', (sample) => sample.write(MATH).scripts({ test: 'vitest run' }), /needs vitest.*npm ci/],
  ...inFull([
    ['no test files for Vitest', 'vitest4', () => {}, /ran no tests/],
    ['a missing program', 'node', (sample) => sample.scripts({ test: 'no-such-runner test' }), /needs no-such-runner/],
    [
      'a missing loader',
      'node',
      (sample) => sample.write(MATH).scripts({ test: 'node --import tsx --test' }),
      /needs tsx/,
    ],
  ]),
]) {
  test(
    `${String(what)}: UNVERIFIED, with the cause and the way out`,
    withSample(async (sample) => {
      prepare(sample);
      for (const _again of [1, 2]) {
        const result = await verdictOf(sample);
        assert.is(result.verdict, 'UNVERIFIED');
        assert.match(result.words, words);
      }
    }, RUNNERS[runner]),
  );
}

test(
  'outside git, state ignores itself and is reused',
  withSample(
    async (sample) => {
      assert.match((await verdictOf(sample.write(MATH))).words, 'not in a git repository');
      assert.equal((await verdictOf(sample)).reused, [ADD, HALF]);
      sample.git('init', '-q');
      assert.not.match(sample.git('status', '--porcelain'), '.ues');
    },
    RUNNERS.node,
    { git: false },
  ),
);

fullOnly(test)(
  'without the git program there is still a verdict',
  withSample(async (sample) => {
    sample.write(MATH).commit().link('../bin/node', process.execPath);
    sample.env.PATH = sample.path('../bin');
    const { verdict, words } = await verdictOf(sample);
    assert.is(verdict, 'PASS');
    assert.match(words, 'git could not be used');
  }),
);

fullOnly(test)(
  'with a state folder that cannot be written, everything runs and it says so',
  withSample(async (sample) => {
    sample.write({ ...MATH, '.git/ues': 'a file in the way' }).commit();
    sample.env.TMPDIR = sample.home;
    for (const _again of [1, 2]) {
      const { verdict, ran, words } = await verdictOf(sample);
      assert.equal([verdict, ran], ['PASS', [ADD, HALF]]);
      assert.match(words, /\.git\/ues cannot be written.*Make it a writable folder/);
    }
    assert.not.match(fs.readdirSync(sample.home).join(), 'ues-state-');
    const { failures } = await verdictOf(sample.replace('src/math.js', 'a + b', 'a - b'));
    assert.ok(fs.existsSync(failures[0].log));
  }),
);

fullOnly(test)(
  'the journal has every event of a verification',
  withSample(async (sample) => {
    const seen = [];
    await sample.write(MATH).expect('PASS', { onProgress: ({ type }) => seen.push(type) });
    assert.equal(
      journalOf(sample).flatMap(({ progress }) => progress?.type ?? []),
      seen,
    );
    assert.equal(
      seen.toSorted((a, b) => a.localeCompare(b)),
      ['finished', 'finished', 'planned', 'settled', 'started', 'started'],
    );
  }),
);

testUnless(
  missingProgram('script') ?? (process.platform === 'linux' ? undefined : 'Linux'),
  test,
  'a terminal gets a live view, which is gone at the end',
  withSample((sample) => {
    const env = { ...sample.write(MATH).env, TERM: 'xterm' };
    const screen = execSync(`script -qec "stty cols 80; node ${CLI} verify" /dev/null`, {
      cwd: sample.root,
      env,
      encoding: 'utf8',
    });
    assert.match(screen, /\d\/2 run · 0 reused/);
    assert.match(screen.slice(screen.lastIndexOf('\u001b[2K')), 'PASS');
    assert.not.match(screen, `passed ${ADD}`);
  }),
);

fullOnly(test)(
  "where the build's code cache does not fit this Node, the command keeps one of its own, for that very bundle",
  withSample((sample) => {
    const at = (name) => path.join(sample.home, name);
    for (const name of ['cli.cjs', 'cli.bundle.cjs']) fs.copyFileSync(path.join(path.dirname(CLI), name), at(name));
    fs.writeFileSync(at('cli.bundle.cjs.cache'), 'Made by another V8. '.repeat(10));
    const help = () => spawnSync(process.execPath, [at('cli.cjs'), '--help'], { env: sample.env, encoding: 'utf8' });
    const folder = at('.cache/ues/compiled');
    const caches = () => fs.readdirSync(folder).map((name) => fs.statSync(path.join(folder, name)).ino);
    assert.match(help().stdout, 'prove the work tree');
    const first = caches();
    assert.match(help().stdout, 'prove the work tree');
    assert.equal([first.length, caches()], [1, first]);
    // V8 would take the old cache for another source of the same length.
    const source = fs.readFileSync(at('cli.bundle.cjs'), 'utf8');
    fs.writeFileSync(at('cli.bundle.cjs'), source.replace('prove the work tree', 'PROVE THE WORK TREE'));
    assert.match(help().stdout, 'PROVE THE WORK TREE');
  }),
);

fullOnly(test)('the example catches a break by its scripted agent, and proves the fix with most tests reused', () => {
  const output = execSync('node examples/supervised-run.mjs', {
    cwd: path.join(import.meta.dirname, '..'),
    encoding: 'utf8',
    stdio: 'pipe',
  });
  assert.equal(output.match(/^(?:PASS|FAIL|UNVERIFIED) \d+ ran, \d+ reused/gm), [
    'PASS 5 ran, 0 reused',
    'PASS 2 ran, 3 reused',
    'PASS 0 ran, 5 reused',
  ]);
  assert.match(output, '2 attempts; FAST > BALANCED; changed src/prices.js');
});

test.run();
