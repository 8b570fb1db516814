import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createSupervisor } from '../dist/index.js';
import { fullOnly, rounds } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { ADD, codesOf, HALF, MATH, spec, withSample } from './support/sample.js';
import { Watching } from './support/watching.js';

const reads = (file, text) => spec('', `assert.equal(fs.readFileSync(${JSON.stringify(file)}, 'utf8'), '${text}');`);
const failingFiles = ({ failures }) => [...new Set(failures.map(({ file }) => file))].sort((a, b) => (a < b ? -1 : 1));

function saveAtomically(sample, file, text) {
  sample.write({ [`${file}.tmp`]: text });
  fs.renameSync(sample.path(`${file}.tmp`), sample.path(file));
}

test(
  'each save gets one verdict, from the tests that it reaches; other files get none',
  withSample(async (sample) => {
    const watching = await Watching.open(sample.write(MATH).commit());
    assert.equal((await watching.expect('PASS')).executed, [ADD, HALF]);
    for (const [from, to, verdict] of [
      ['n / 2', 'n / 3', 'FAIL'],
      ['n / 3', 'n * 0.5', 'PASS'],
      ['0.5', '0.25', 'FAIL'],
    ]) {
      saveAtomically(sample, 'src/math.js', sample.read('src/math.js').replace(from, to));
      assert.equal((await watching.expect(verdict)).executed, [HALF]);
      assert.equal(watching.causes.at(-1), ['src/math.js']);
      await watching.staysQuiet(() => sample.write({ 'README.md': to, 'src/math.js': sample.read('src/math.js') }));
    }

    sample.git('checkout', '.');
    assert.equal((await watching.expect('PASS')).ran, []);
    watching.watch.rerun();
    assert.equal((await watching.expect('PASS')).ran, []);
    watching.watch.runAll();
    assert.equal((await watching.expect('PASS')).executed, [ADD, HALF]);
  }),
);

fullOnly(test)(
  'it sees ignored files, installed files, links, and files outside the root, present or not',
  withSample(async (sample) => {
    const [outside, absent] = ['outside/word.txt', 'not/yet/there'].map((file) => path.join(sample.home, file));
    sample.write({
      'generated/word.txt': 'one',
      '../outside/word.txt': 'one',
      '../target/word.txt': 'one',
      'node_modules/word/lib/word.txt': 'one',
      'test/ignored.test.js': reads('generated/word.txt', 'one'),
      'test/installed.test.js': reads('node_modules/word/lib/word.txt', 'one'),
      'test/linked.test.js': reads('link.txt', 'one'),
      'test/outside.test.js': reads(outside, 'one'),
      'test/absent.test.js': spec('', `assert.ok(!fs.existsSync(${JSON.stringify(absent)}));`),
    });
    const watching = await Watching.open(sample.link('link.txt', '../target/word.txt').commit());
    await watching.expect('PASS');
    const edits = {
      ignored: 'generated/word.txt',
      installed: 'node_modules/word/lib/word.txt',
      linked: '../target/word.txt',
      outside: '../outside/word.txt',
      absent: '../not/yet/there',
    };
    for (const [name, file] of Object.entries(edits)) {
      await watching.staysQuiet();
      sample.write({ [file]: 'two' });
      assert.equal(failingFiles(await watching.expect('FAIL')), [`test/${name}.test.js`]);
      if (name === 'absent') sample.remove('../not');
      else saveAtomically(sample, file, 'one');
      await watching.expect('PASS');
    }
  }),
);

fullOnly(test)(
  'it sees a first test, a new test, a new gate, and a commit that moves the baseline',
  withSample(async (sample) => {
    const watching = await Watching.open(sample.commit());
    assert.equal(codesOf(await watching.expect('UNVERIFIED')), ['NO_TESTS']);
    await watching.staysQuiet();
    sample.write(MATH);
    await watching.expect('PASS');
    await watching.staysQuiet();
    sample.write({ 'lib/deep/down/new.test.js': spec('', 'assert.ok(true);') });
    assert.equal((await watching.expect('PASS')).executed, ['lib/deep/down/new.test.js']);
    sample.write({ 'lint.js': '' }).scripts({ test: 'node --test', lint: 'node lint.js' });
    assert.equal((await watching.expect('PASS')).ran, ['lint']);
    sample.commit();
    await watching.expect('PASS');
    assert.equal(watching.causes.at(-1), ['HEAD']);

    sample.remove(HALF);
    assert.equal(codesOf(await watching.expect('UNVERIFIED')), ['WEAKENED_TESTS']);
    await watching.staysQuiet();
    await sample.cli(['verify', '--accept-test-changes']);
    assert.match((await watching.expect('PASS')).notes.join(), 'Accepted test changes');
  }),
);

fullOnly(test)(
  'a run that ended without an answer is tried again after any edit',
  withSample(async (sample) => {
    sample.write({ 'src/exit.js': 'process.exit(0);', [ADD]: spec('', "await import('../src/exit.js');") });
    const watching = await Watching.open(sample.commit());
    await watching.expect('UNVERIFIED');
    sample.write({ 'src/exit.js': '' });
    await watching.expect('PASS');
  }),
);

fullOnly(test)(
  'it survives a folder that is deleted and made again, and a branch switch of 5,000 files',
  withSample(async (sample) => {
    const bulk = (text) =>
      Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`src/bulk/${n % 50}/${n}.js`, `// ${text}`]));
    sample.write(MATH).commit().git('checkout', '-q', '-b', 'other');
    sample.write(bulk('other')).replace('src/math.js', 'a + b', 'a - b').commit().git('checkout', '-q', 'main');
    const watching = await Watching.open(sample);
    await watching.expect('PASS');
    sample.git('checkout', '-q', 'other');
    assert.equal(failingFiles(await watching.rest()), [ADD]);
    sample.git('checkout', '-q', 'main');
    assert.is((await watching.rest()).verdict, 'PASS');

    sample.remove('src');
    assert.equal(failingFiles(await watching.expect('FAIL')), [ADD, HALF]);
    sample.write(MATH);
    await watching.expect('PASS');
    await watching.staysQuiet(() => sample.remove('src').write(MATH));
    sample.replace('src/math.js', 'n / 2', 'n / 4');
    assert.equal(failingFiles(await watching.expect('FAIL')), [HALF]);
  }),
);

fullOnly(test)(
  'tests that write files cause no loop and no second verdict, whether they pass or fail',
  withSample(async (sample) => {
    const counts = "fs.writeFileSync('generated/count', fs.readFileSync('generated/count', 'utf8') + '1');";
    const writes =
      "fs.writeFileSync(`src/${Math.random()}.log`, ''); fs.writeFileSync('report.txt', `${Math.random()}`);";
    sample.write({
      ...MATH,
      'generated/count': '',
      'test/counts.test.js': spec('', counts),
      'test/writes.test.js': spec("import { half } from '../src/math.js';", `${writes} assert.equal(half(2), 1);`),
      'test/widened.test.js': spec("import { execFileSync } from 'node:child_process';", "execFileSync('true');"),
    });
    const watching = await Watching.open(sample.commit());
    await watching.rest();
    assert.is(watching.results.length, 1);
    sample.replace('src/math.js', 'n / 2', 'n / 3');
    await watching.expect('FAIL');
    await watching.staysQuiet();
    assert.is(watching.causes.length, 2);
  }),
);

fullOnly(test)(
  'a failing program whose writes cannot be seen causes no loop either',
  withSample(async (sample) => {
    sample.write({ 'check.sh': 'echo $$ > report.txt; exit 1', 'report.txt': '' }).scripts({ test: 'sh check.sh' });
    const watching = await Watching.open(sample.commit());
    assert.match((await watching.expect('FAIL')).notes.join(), 'report.txt changed under every run');
    await watching.staysQuiet();
    const begun = watching.causes.length;
    sample.replace('check.sh', 'exit 1', 'exit 2');
    await watching.expect('FAIL');
    assert.is(watching.causes.length, begun + 1);
  }),
);

fullOnly(test)(
  'nor does one that gives its output a new name each time',
  withSample(async (sample) => {
    sample.write({ 'check.sh': 'echo 1 > out/$$.json', 'out/.keep': '' }).scripts({ test: 'sh check.sh' });
    const watching = await Watching.open(sample.commit());
    assert.match((await watching.expect('UNVERIFIED')).notes.join(), 'Have git ignore it');
    await watching.staysQuiet();
  }),
);

const waits = (rendezvous, name) =>
  spec(
    `import { value } from '../src/${name}.js';`,
    `if (value === 'wait') await ${rendezvous.wait};`,
    "assert.notEqual(value, 'bad');",
  );
const valued = (value) => `export const value = '${value}';`;

test(
  'an edit cancels the run that it made stale, and keeps the other',
  withSample(async (sample) => {
    const [stale, kept] = [new Rendezvous(sample), new Rendezvous({ home: sample.root + '/.git' })];
    sample.write({
      'src/stale.js': valued('wait'),
      'test/stale.test.js': waits(stale, 'stale'),
      'src/kept.js': valued('wait'),
      'test/kept.test.js': waits(kept, 'kept'),
    });
    const watching = await Watching.open(sample.commit());
    const [first, second] = await Promise.all([stale.next(), kept.next()]);
    sample.write({ 'src/stale.js': valued('good') });
    await first.gone;
    kept.close();
    second.release();
    await watching.expect('PASS');
    const outcomes = watching.progress.flatMap(({ type, name, outcome }) =>
      type === 'finished' ? `${name} ${outcome}` : [],
    );
    assert.equal(outcomes.toSorted(), [
      'test/kept.test.js passed',
      'test/stale.test.js cancelled',
      'test/stale.test.js passed',
    ]);
    await watching.staysQuiet();
  }),
);

fullOnly(test)(
  'a program that cannot be observed is cancelled when the file that set it off is saved again',
  withSample(async (sample) => {
    const rendezvous = new Rendezvous(sample);
    sample.write({ 'check.sh': 'node src/step.js', 'src/step.js': '' }).scripts({ test: 'sh check.sh' });
    const watching = await Watching.open(sample.commit());
    await watching.expect('PASS');
    await watching.staysQuiet();
    sample.write({ 'src/step.js': `await ${rendezvous.wait};` });
    const running = await rendezvous.next();
    sample.write({ 'src/step.js': '// mended' });
    await running.gone;
    await watching.expect('PASS');
  }),
);

fullOnly(test)(
  'a failure that is mended while other tests still run is never the verdict',
  withSample(async (sample) => {
    const rendezvous = new Rendezvous(sample);
    sample.write({
      'src/a.js': valued('bad'),
      'test/a.test.js': waits(rendezvous, 'a'),
      'src/b.js': valued('wait'),
      'test/b.test.js': waits(rendezvous, 'b'),
    });
    const watching = await Watching.open(sample.commit());
    const running = await rendezvous.next();
    await watching.until(() => watching.progress.some(({ type }) => type === 'failure'));
    sample.write({ 'src/a.js': valued('good') });
    rendezvous.close();
    running.release();
    await watching.expect('PASS');
  }),
);

fullOnly(test)(
  "after any storm the last verdict equals a fresh run's",
  withSample(async (sample) => {
    const NAMES = ['a', 'b', 'c'];
    const check = (name) => spec(`import { value } from '../src/${name}/index.js';`, 'assert.match(value, /^good/);');
    const ACTIONS = {
      mend: (name, n) => sample.write({ [`src/${name}/index.js`]: valued(`good ${n}`) }),
      mendAll: (_, n) => NAMES.forEach((name) => ACTIONS.mend(name, n)),
      break: (name, n) => saveAtomically(sample, `src/${name}/index.js`, valued(`bad ${n}`)),
      dropFolder: (name) => fs.rmSync(sample.path(`src/${name}`), { recursive: true, force: true }),
      addTest: (name) => sample.write({ [`test/${name}/it.test.js`]: check(name) }),
      dropTest: (name) => fs.rmSync(sample.path(`test/${name}`), { recursive: true, force: true }),
      commit: () => sample.commit(),
      reset: () => sample.git('reset', '--hard'),
    };
    for (const name of NAMES) for (const action of ['mend', 'addTest']) ACTIONS[action](name, 0);
    const watching = await Watching.open(sample.commit());
    const step = fc.tuple(fc.constantFrom(...Object.keys(ACTIONS)), fc.constantFrom(...NAMES), fc.nat(3), fc.nat(150));
    const summary = (result) => [result.verdict, codesOf(result), failingFiles(result)];
    const storms = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 10 }), async (steps) => {
      for (const [action, name, n, pauseMs] of steps) {
        ACTIONS[action](name, n);
        // The pauses only spread the steps over the watch's states.
        await new Promise((resolve) => setTimeout(resolve, pauseMs));
      }
      const last = await watching.rest();
      const root = path.join(sample.home, 'fresh');
      fs.cpSync(sample.root, root, { recursive: true, filter: (file) => file !== sample.path('.git/ues') });
      const fresh = await createSupervisor({ root });
      const result = await fresh.verify({ env: sample.env }).finally(() => fresh.close());
      fs.rmSync(root, { recursive: true });
      assert.equal(summary(last), summary(result));
    });
    await fc.assert(storms, { seed: 7, numRuns: rounds(2, 6), endOnFailure: true });
  }),
);

fullOnly(test)(
  'a watch checks its options, is one at a time, and ends with its signal or its supervisor',
  withSample(async (sample) => {
    const supervisor = await sample.write(MATH).commit().supervisor();
    const refusal = (options) => supervisor.watch(options).then(assert.unreachable, ({ message }) => message);
    assert.match(await refusal({ release: true }), 'there is no option "release"');
    const controller = new AbortController();
    const first = await Watching.open(sample, { signal: controller.signal });
    assert.match(await refusal({}), 'already watching');
    await first.expect('PASS');
    controller.abort(new Error('enough'));
    assert.is(await first.done.catch(({ message }) => message), 'enough');

    const second = await Watching.open(sample);
    await second.expect('PASS');
    sample.replace('src/math.js', 'n / 2', 'n / 3');
    await second.expect('FAIL');
    await supervisor.close();
    await second.done;
  }),
);

fullOnly(test)(
  'it goes on after each of its threads has died',
  withSample(async (sample) => {
    const workers = [];
    const onWorker = (worker) => workers.push(worker);
    process.on('worker', onWorker);
    const watching = await Watching.open(sample.write(MATH).commit());
    await watching.rest();
    process.off('worker', onWorker);
    await Promise.all(workers.map((worker) => worker.terminate()));
    sample.replace('src/math.js', 'n / 2', 'n / 3');
    await watching.expect('FAIL');
    await watching.rest();
    sample.replace('src/math.js', 'n / 3', 'n / 2');
    await watching.expect('PASS');
  }),
);

fullOnly(test)(
  'a file that depends on the whole workspace starts first',
  withSample(async (sample) => {
    const widened = 'test/widened.test.js';
    const others = Object.fromEntries([1, 2, 3].map((n) => [`test/${n}.test.js`, MATH[HALF]]));
    sample.write({
      ...MATH,
      ...others,
      [widened]: spec("import { execFileSync } from 'node:child_process';", "execFileSync('true');"),
    });
    const watching = await Watching.open(sample.commit());
    await watching.expect('PASS');
    watching.progress.length = 0;
    sample.replace('src/math.js', 'n / 2', 'n * 0.5');
    assert.is((await watching.expect('PASS')).ran.length, 5);
    assert.is(watching.progress.find(({ type }) => type === 'started').name, widened);
  }),
);

test.run();
