// Work that is done early to save time: showing a failure, loading the runner, and transforming.
import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { RUNNERS, runnersForRepeats, testUnless } from './support/runners.js';
import { ADD, MATH, spec, withSample } from './support/sample.js';

const A = 'test/a.test.js';
const failuresIn = (events) => events.flatMap(({ failure }) => (failure ? [[failure.file, failure.test]] : []));

for (const [name] of runnersForRepeats()) {
  const body = async (sample) => {
    const rendezvous = new Rendezvous(sample);
    const wait = `await new Promise((resolve) => net.connect('${rendezvous.address}').on('close', resolve).resume());`;
    sample.write({ [A]: spec("import net from 'node:net';", 'assert.equal(1, 2);', wait) });
    const events = [];
    const onProgress = (progress) => {
      events.push(progress);
      // Its file cannot end before this.
      if (progress.type === 'failure') void rendezvous.next().then(({ release }) => release());
    };
    const { failures } = await sample.expect('FAIL', { onProgress });
    rendezvous.close();
    assert.equal(failuresIn(events), [[A, 'check 1']]);
    assert.is(failures.length, 1);
    const types = events.map(({ type }) => type);
    assert.ok(types.indexOf('failure') < types.indexOf('finished'));
  };
  const title = `${name}: a failed test is shown once, while its file still runs`;
  testUnless(RUNNERS[name].needs, test, title, withSample(body, RUNNERS[name]));
}

fullOnly(test)(
  'a failure that Jest retries away is taken back, and decides nothing',
  withSample(async (sample) => {
    sample.write({ [A]: spec('jest.retryTimes(1); let tries = 0;', 'assert.equal(++tries, 2);') });
    const events = [];
    await sample.expect('PASS', { onProgress: (progress) => events.push(progress) });
    assert.ok(events.some(({ text }) => text === `${A} passed when its runner tried again`));

    sample.write({ [A]: spec('jest.retryTimes(1); let tries = 0;', 'assert.equal(++tries, 2);', 'assert.fail();') });
    const { failures } = await sample.expect('FAIL', { onProgress: (progress) => events.push(progress) });
    assert.equal(
      failures.map(({ test: name }) => name),
      ['check 2'],
    );
    assert.ok(events.some(({ text }) => text?.startsWith('the failure of "check 1" does not count')));
  }, RUNNERS.jest30),
);

test(
  'a failure that was shown and discarded is shown again when it counts',
  withSample(async (sample) => {
    const rendezvous = new Rendezvous(sample);
    const fails = "assert.fail('broken');";
    sample.write({ [A]: spec('', fails, `await ${rendezvous.wait};`) });
    const events = [];
    const onProgress = (progress) => {
      events.push(progress);
      if (progress.type !== 'failure' || failuresIn(events).length > 1) return;
      // Its last test fails, and the process ends, with next to no time to show that early.
      sample.write({ [A]: spec('', fails) });
      void rendezvous.next().then(({ release }) => release());
    };
    await sample.expect('FAIL', { onProgress });
    rendezvous.close();
    const told = events.filter(({ type, text }) => type === 'failure' || text?.endsWith('is discarded'));
    assert.equal(
      told.map(({ type }) => type),
      ['failure', 'note', 'failure'],
    );
  }),
);

fullOnly(test)(
  'a runner that was loaded in vain has run nothing of the project, and leaves nothing',
  withSample(async (sample) => {
    const noteLoad = `fs.appendFileSync(${JSON.stringify(sample.runLog)}, 'configuration\\n');`;
    sample.write({ ...MATH, 'vitest.config.js': `import fs from 'node:fs'; ${noteLoad} export default {};` });
    await sample.expect('PASS');
    sample.replace('src/math.js', 'n * 7', 'n * 8');
    assert.equal((await sample.expect('PASS')).executed, []);
    assert.equal(fs.readdirSync(sample.path('.git/ues/v1/scratch')), []);
    sample.replace('src/math.js', 'a + b', 'a - b');
    assert.equal((await sample.expect('FAIL')).executed, ['configuration', ADD]);
  }, RUNNERS.vitest4),
);

fullOnly(test)(
  'an edit after the runner was loaded is not missed',
  withSample(async (sample) => {
    await sample.write(MATH).expect('PASS');
    sample.replace('src/math.js', 'a + b', 'b + a');
    const onProgress = ({ type }) => type === 'planned' && sample.replace('src/math.js', 'n / 2', 'n / 4');
    const { failures } = await sample.expect('FAIL', { onProgress });
    assert.equal(
      failures.map(({ file }) => file),
      ['test/half.test.js'],
    );
  }, RUNNERS.vitest4),
);

for (const name of inFull(['vitest3', 'vitest4', 'vitest5'])) {
  const body = async (sample) => {
    const folder = sample.path('.git/ues/v1/transforms');
    const entries = () => fs.readdirSync(folder).map((entry) => `${folder}/${entry}`);
    const stamps = () => entries().map((entry) => `${entry} ${fs.statSync(entry).mtimeMs}`);
    sample.write({
      'src/one.ts': 'export const one = 1;',
      'src/use.js':
        "import { one } from './one';\nexport function check(n) {\n  if (n !== one) throw new Error('not one');\n}",
      [A]: spec("import { check } from '../src/use.js';", "check(Number(fs.readFileSync('n', 'utf8')));"),
      n: '1',
    });
    await sample.expect('PASS');
    const stored = stamps();
    assert.ok(stored.length >= 3);
    assert.not.ok(entries().some((entry) => fs.readFileSync(entry).includes('not one')));

    const { failures } = await sample.write({ n: '2' }).expect('FAIL');
    assert.equal([failures[0].location.file, failures[0].location.line], ['src/use.js', 3]);
    assert.equal(stamps(), stored);
    // No importer has changed, but its import now finds another file.
    await sample.write({ 'src/one.js': 'export const one = 2;' }).expect('PASS');
    if (name !== 'vitest4') return;
    for (const entry of entries()) fs.truncateSync(entry, 40);
    await sample.write({ n: '2.0' }).expect('PASS');
  };
  const title = `${name}: a stored transform is used again, with its source map, and hides no change`;
  testUnless(RUNNERS[name].needs, test, title, withSample(body, RUNNERS[name]));
}

fullOnly(test)(
  'a text that cannot be parsed is never given the stored transform of another',
  withSample(
    async (sample) => {
      const whole = "import { one } from './one.js';\nexport const use = () => one;\n";
      const broken = { 'src/use.js': `${whole}const = 1;` };
      const oneAs = (value) => ({ 'src/one.js': `export const one = ${value};` });
      sample.write({ [A]: spec("import { use } from '../src/use.js';", 'assert.ok(use());') });
      await sample.write({ 'src/use.js': whole, ...oneAs(1) }).expect('PASS');
      await sample.write(broken).expect('FAIL');
      await sample.write({ 'src/use.js': whole, ...oneAs(2) }).expect('PASS');
      // A warm Vite now hands on the importer's last result, with no transform.
      await sample.write(oneAs(3)).expect('PASS');
      await sample.write(broken).expect('FAIL');
    },
    RUNNERS.vitest4,
    { isResident: true },
  ),
);

test.run();
