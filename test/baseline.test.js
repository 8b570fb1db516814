import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { RUNNERS } from './support/runners.js';
import { ADD, HALF, MATH, spec, withSample } from './support/sample.js';

const statusesOf = ({ failures }) =>
  Object.fromEntries(failures.map(({ file, gate, test: name, status }) => [`${file ?? gate} ${name}`, status]));
const breakAdd = (sample) => sample.replace('src/math.js', 'a + b', 'a - b');

for (const name of ['node', ...inFull(['vitest4'])]) {
  test(
    `${name}: failures are told apart by test name`,
    withSample(async (sample) => {
      sample.write(MATH).replace('src/math.js', 'LIMIT = 10', 'LIMIT = 11').commit();
      breakAdd(sample).write({ 'test/new.test.js': spec('', 'assert.fail();') });
      assert.equal(statusesOf(await sample.expect('FAIL')), {
        [`${ADD} check 1`]: 'new',
        [`${ADD} check 2`]: 'already-failing',
        'test/new.test.js check 1': 'new',
      });
    }, RUNNERS[name]),
  );
}

/** A test that fails wherever it runs, and notes where that was. */
const noting =
  (more = '') =>
  (sample, file) =>
    spec('', `fs.appendFileSync(${JSON.stringify(sample.runLog)}, process.cwd() + '\\n'); ${more} assert.fail('old');`)(
      sample,
      file,
    );
const placesOf = ({ executed }) => executed.filter((line) => line.startsWith('/'));

test(
  'the baseline runs only when it differs, once, in a copy that is removed',
  withSample(async (sample) => {
    sample.write({
      ...MATH,
      [HALF]: noting("fs.readFileSync('.env.local'); fs.writeFileSync('generated/out', process.cwd());"),
    });
    sample.write({ '.env.local': '', 'generated/out': '' }).commit();
    const same = await sample.expect('FAIL');
    assert.equal([statusesOf(same), placesOf(same)], [{ [`${HALF} check 1`]: 'already-failing' }, [sample.root]]);

    const edited = await sample.write({ 'README.md': 'New' }).expect('FAIL');
    assert.equal(statusesOf(edited), statusesOf(same));
    const [copy] = placesOf(edited).filter((place) => place !== sample.root);
    assert.ok(copy && !fs.existsSync(copy));
    assert.equal(edited.ran, [HALF]);
    assert.is(sample.read('generated/out'), sample.root);

    const again = await sample.expect('FAIL');
    assert.equal([statusesOf(again), placesOf(again)], [statusesOf(same), [sample.root]]);
  }),
);

fullOnly(test)(
  'a receipt for the baseline makes a failure new without a run',
  withSample(async (sample) => {
    const where = `fs.appendFileSync(${JSON.stringify(sample.runLog)}, process.cwd() + '\\n');`;
    sample.write({
      ...MATH,
      [ADD]: spec("import { add } from '../src/math.js';", `${where} assert.equal(add(2, 3), 5);`),
    });
    await sample.commit().expect('PASS');
    const result = await breakAdd(sample).expect('FAIL');
    assert.equal([statusesOf(result), placesOf(result)], [{ [`${ADD} check 1`]: 'new' }, [sample.root]]);
  }),
);

fullOnly(test)(
  'a workspace link leads to the baseline of the member',
  withSample(async (sample) => {
    sample.write({
      'packages/sum/package.json': '{"name":"sum","type":"module","main":"index.js"}',
      'packages/sum/index.js': 'export default 1;',
      [ADD]: spec("import sum from 'sum';", 'assert.equal(sum, 1);'),
    });
    sample.link('node_modules/sum', '../packages/sum').commit().replace('packages/sum/index.js', '1', '2');
    assert.equal(statusesOf(await sample.expect('FAIL')), { [`${ADD} check 1`]: 'new' });
  }),
);

fullOnly(test)(
  'a failure that needs a build output stays unknown',
  withSample(async (sample) => {
    sample.write({
      '.gitignore': 'dist\n',
      'dist/a.js': 'export default 1;',
      [ADD]: spec("import a from '../dist/a.js';", 'assert.equal(a, 2);'),
    });
    sample.commit().write({ 'README.md': 'New' });
    assert.equal(statusesOf(await sample.expect('FAIL')), { [`${ADD} check 1`]: 'unknown' });
  }),
);

fullOnly(test)(
  'a baseline that must be built first gets the time for it',
  withSample(async (sample) => {
    const Makefile = 'test: build\n\tgrep -q good word\nbuild:\n\tsleep 4; mkdir build\n';
    sample.scripts({}).write({ Makefile, '.gitignore': 'build\n', 'build/a': '', word: 'good' }).commit();
    assert.equal(statusesOf(await sample.write({ word: 'bad' }).expect('FAIL')), { 'make test make test': 'new' });
  }),
);

fullOnly(test)(
  'a baseline that never ends is given up',
  withSample(async (sample) => {
    sample.write({ [ADD]: spec('', 'await new Promise(() => setInterval(() => {}, 1000));') }).commit();
    sample.write({ [ADD]: spec('', 'assert.fail();') });
    assert.equal(statusesOf(await sample.expect('FAIL')), { [`${ADD} check 1`]: 'unknown' });
  }),
);

fullOnly(test)(
  'a whole command is compared by what it says',
  withSample(async (sample) => {
    const lint =
      "import fs from 'node:fs'; const text = fs.readFileSync('word', 'utf8'); console.log(text); process.exit(1);";
    sample
      .write({ ...MATH, 'lint.js': lint, word: 'bad' })
      .scripts({ test: 'node --test', lint: 'node lint.js' })
      .commit();
    assert.equal(statusesOf(await sample.write({ 'README.md': 'New' }).expect('FAIL')), {
      'lint lint': 'already-failing',
    });
    assert.equal(statusesOf(await sample.write({ word: 'worse' }).expect('FAIL')), { 'lint lint': 'unknown' });
  }),
);

test.run();
