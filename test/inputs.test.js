// Every kind of input, under every runner: its edit must invalidate the one test that depends on it, and no other.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { kindsUnder } from './support/kinds.js';
import { runnersForRepeats, testUnless } from './support/runners.js';
import { Sample, spec } from './support/sample.js';

const fileOf = (name) => `test/${name}.test.js`;
const inOrder = (files) => [...new Set(files)].sort((a, b) => (a < b ? -1 : 1));

/** For each test file, why it would run now. */
async function standingOf(sample) {
  const { tests } = await (await sample.supervisor()).why({ env: sample.env });
  return new Map(tests.map(({ name, wouldRunBecause }) => [name, wouldRunBecause.join()]));
}

for (const [runnerName, runner] of runnersForRepeats()) {
  const test = suite(`inputs, under ${runnerName}`);
  const reachesOthers = (kind) => kind.isVariable || (kind.readByRunner && runner.family !== 'node');
  // Edits pile up, so those that may invalidate other tests too come last.
  const kinds = kindsUnder(runner).sort(
    ([, a], [, b]) => Number(Boolean(reachesOthers(a))) - Number(Boolean(reachesOthers(b))),
  );
  const all = inOrder(kinds.map(([name]) => fileOf(name)));
  let sample;

  test.after(() => sample?.dispose());

  testUnless(runner.needs, test, 'a first proof runs every file, and a second runs none', async () => {
    sample = new Sample(runner);
    for (const [name, { files, imports, body, setup }] of kinds) {
      sample.write({
        ...files(name),
        [fileOf(name)]: spec(imports(name), typeof body === 'function' ? body(name) : body),
      });
      setup?.(sample, name);
    }
    assert.equal((await sample.expect('PASS')).executed, all);
    const again = await sample.expect('PASS');
    assert.equal([again.executed, again.reused], [[], all]);
  });

  for (const [name, kind] of kinds) {
    testUnless(runner.needs, test, name, async () => {
      const before = await standingOf(sample);
      kind.edit(sample, name);
      const invalidated = [...(await standingOf(sample))]
        .filter(([file, why]) => why !== before.get(file))
        .map(([file]) => file);
      if (reachesOthers(kind)) assert.ok(invalidated.includes(fileOf(name)));
      else assert.equal(invalidated, [fileOf(name)]);
    });
  }

  testUnless(runner.needs, test, 'each edit really broke its test', async () => {
    assert.equal(inOrder((await sample.expect('FAIL')).failures.map(({ file }) => file)), all);
  });

  test.run();
}
