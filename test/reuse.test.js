import fs from 'node:fs';
import path from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { createSupervisor } from '../dist/index.js';
import { fullOnly } from './support/matrix.js';
import { installed, RUNNERS, runnersForRepeats, testUnless } from './support/runners.js';
import { ADD, HALF, MATH, Sample, spec, withSample } from './support/sample.js';

const SHAPE = {
  'src/shape.ts': [
    'export interface Size { w: number; h: number }',
    'export class Shape {',
    '  size: Size;',
    '  constructor(size: Size) { this.size = size; }',
    '  area(): number { return this.size.w * this.size.h; }',
    '  async edge(): Promise<number> { return [this.size.w, this.size.h].reduce((sum, n) => sum + 2 * n, 0); }',
    '}',
  ].join('\n'),
  'test/area.test.js': spec(
    "import { Shape } from '../src/shape.ts';",
    'assert.equal(new Shape({ w: 2, h: 3 }).area(), 6);',
  ),
  'test/edge.test.js': spec(
    "import { Shape } from '../src/shape.ts';",
    'assert.equal(await new Shape({ w: 2, h: 3 }).edge(), 10);',
  ),
};

/** Each edit, with the files that it may rerun. */
const EDITS = [
  ['prose', (sample) => sample.write({ 'README.md': '# New\n', 'docs/more.md': '' }), []],
  ['a touch', (sample) => sample.replace('src/math.js', 'a + b', 'a + b'), []],
  [
    'a comment and layout',
    (sample) => sample.replace('src/math.js', '{ return a + b; }', '{\n  // Sum.\n  return (a +\n b)\n}'),
    [],
  ],
  ['a function that no test calls', (sample) => sample.replace('src/math.js', 'n * 7', '[n].map((m) => m * 8)[0]'), []],
  [
    'another terminal',
    (sample) => Object.assign(sample.env, { SHLVL: '4', TERM: 'xterm', TERM_PROGRAM: 'tmux', UNREAD: '1' }),
    [],
  ],
  ['a variable file that reaches no test', (sample) => sample.write({ '.env.local': 'A=1\n' }), []],
  ['one function', (sample) => sample.replace('src/math.js', 'n / 2', 'n * 0.5'), [HALF]],
  ['a revert', (sample) => sample.replace('src/math.js', 'n * 0.5', 'n / 2'), []],
  ['a new test', (sample) => sample.write({ 'test/new.test.js': spec('', 'assert.ok(true);') }), ['test/new.test.js']],
];

// Every version of every runner is run here, even outside the full matrix.
for (const [name, runner] of Object.entries(RUNNERS)) {
  const edits = new Map(runnersForRepeats()).has(name) ? EDITS : EDITS.filter(([what]) => what === 'one function');
  const test = suite(`reuse, under ${name}`);
  let sample;
  test.after(() => sample?.dispose());
  testUnless(runner.needs, test, 'a first proof leaves the work tree as it was', async () => {
    sample = new Sample(runner).write(MATH).commit();
    assert.equal((await sample.expect('PASS')).ran, [ADD, HALF]);
    assert.is(sample.git('status', '--porcelain'), '');
  });
  for (const [what, edit, rerun] of edits) {
    testUnless(runner.needs, test, what, async () => {
      edit(sample);
      const { ran, executed } = await sample.expect('PASS');
      assert.equal([ran, executed], [rerun, rerun]);
    });
  }
  test.run();
}

const test = suite('reuse');
const TSX = { ...RUNNERS.node, script: 'tsx --test', packages: { tsx: installed('tsx') } };

for (const [name, runner] of new Map([...runnersForRepeats(), ['node', TSX]])) {
  const body = async (sample) => {
    await sample.write(SHAPE).expect('PASS');
    assert.equal(
      (await sample.replace('src/shape.ts', 'h: number }', 'h: number; d?: number }').expect('PASS')).ran,
      [],
    );
    assert.equal((await sample.replace('src/shape.ts', '2 * n', '3 * n').expect('FAIL')).ran, ['test/edge.test.js']);
  };
  testUnless(
    runner.needs,
    test,
    `TypeScript counts by function, without types, under ${name === 'node' ? 'tsx' : name}`,
    withSample(body, runner),
  );
}

test(
  'another worktree reuses what this one proved',
  withSample(async (sample) => {
    await sample.write(MATH).commit().expect('PASS');
    const root = sample.path('.worktrees/second');
    sample.git('worktree', 'add', '-q', root);
    const supervisor = await createSupervisor({ root });
    try {
      assert.equal((await supervisor.verify({ env: sample.env })).reused, [ADD, HALF]);
      fs.writeFileSync(path.join(root, 'src/math.js'), MATH['src/math.js'].replace('a + b', 'a - b'));
      const { verdict, ran } = await supervisor.verify({ env: sample.env });
      assert.equal([verdict, ran], ['FAIL', [ADD]]);
    } finally {
      await supervisor.close();
    }
  }),
);

fullOnly(test)(
  'what a test writes before it reads it is no input',
  withSample(async (sample) => {
    const body =
      "fs.mkdirSync('generated', { recursive: true }); fs.writeFileSync('generated/out', String(Math.random())); assert.ok(fs.readFileSync('generated/out'));";
    await sample.write({ 'test/out.test.js': spec('', body) }).expect('PASS');
    assert.equal((await sample.write({ 'generated/out': 'other' }).expect('PASS')).ran, []);
  }),
);

fullOnly(test)(
  'a test that restores the fixture it changed keeps its receipt',
  withSample(async (sample) => {
    const body =
      "const was = fs.readFileSync('fixture'); fs.writeFileSync('fixture', 'x'); fs.writeFileSync('fixture', was); assert.equal(String(was), 'a');";
    await sample.write({ fixture: 'a', 'test/fixture.test.js': spec('', body) }).expect('PASS');
    assert.equal((await sample.expect('PASS')).ran, []);
    await sample.write({ fixture: 'b' }).expect('FAIL');
  }),
);

fullOnly(test)(
  'a damaged or missing record is a miss',
  withSample(async (sample) => {
    await sample.write(MATH).expect('PASS');
    const state = sample.path('.git/ues');
    for (const damage of [
      (text) => text.slice(0, text.length / 2),
      (text) => text.replaceAll('src/math.js', 'src/none.js'),
      () => '\0\0',
    ]) {
      const files = fs.readdirSync(state, { recursive: true }).map((name) => path.join(state, name));
      for (const file of files.filter((one) => fs.statSync(one).isFile()))
        fs.writeFileSync(file, damage(fs.readFileSync(file, 'utf8')));
      const { code, stdout } = await sample.cli(['verify', '--json']);
      assert.equal([code, JSON.parse(stdout).ran], [0, [ADD, HALF]]);
    }
  }),
);

fullOnly(test)(
  "a whole record in another's place is a miss",
  withSample(async (sample) => {
    await sample.write(MATH).expect('PASS');
    const receipts = fs
      .readdirSync(sample.path('.git/ues/v1/receipts'), { recursive: true, withFileTypes: true })
      .flatMap((entry) => (entry.isFile() ? path.join(entry.parentPath, entry.name) : []));
    const [ofAdd, ofHalf] = [
      [ADD, HALF],
      [HALF, ADD],
    ].map(([own, other]) =>
      receipts.find((file) => {
        const text = fs.readFileSync(file, 'utf8');
        return text.includes(`"file:${own}"`) && !text.includes(other);
      }),
    );
    fs.copyFileSync(ofHalf, ofAdd);
    sample.write({ 'src/math.js': MATH['src/math.js'].replace('a + b', 'a - b') });
    assert.equal((await sample.expect('FAIL')).ran, [ADD]);
  }),
);

test(
  'no value of a variable is stored',
  withSample(async (sample) => {
    sample.env.SAMPLE_TOKEN = 'hunter2-hunter2';
    await sample.write({ 'test/a.test.js': spec('', 'assert.ok(process.env.SAMPLE_TOKEN);') }).expect('PASS');
    const files = fs
      .readdirSync(sample.path('.git/ues'), { recursive: true })
      .map((name) => path.join(sample.path('.git/ues'), String(name)));
    const stored = files.map((file) => (fs.statSync(file).isFile() ? fs.readFileSync(file, 'utf8') : '')).join();
    assert.match(stored, 'SAMPLE_TOKEN');
    assert.not.match(stored, 'hunter2');
  }),
);

test.run();
