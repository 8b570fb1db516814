// Every kind of input, under every runner: the edit must rerun the one test that depends on it, and no other.
import fs from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { KINDS } from './support/kinds.js';
import { RUNNERS, testUnless } from './support/runners.js';
import { Sample, spec } from './support/sample.js';

const fileOf = (name) => `test/${name}.test.js`;

for (const [runnerName, runner] of Object.entries(RUNNERS)) {
  const test = suite(`inputs, under ${runnerName}`);
  const kinds = Object.entries(KINDS).filter(([, { only }]) => only?.includes(runner.family) ?? true);
  const broken = [];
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
    const all = kinds.map(([name]) => fileOf(name)).sort();
    assert.equal((await sample.expect('PASS')).executed, all);
    const again = await sample.expect('PASS');
    assert.equal([again.executed, again.reused], [[], all]);
  });

  for (const [name, { edit, readByRunner }] of kinds) {
    testUnless(runner.needs, test, name, async () => {
      // The tests that earlier kinds broke are taken away, so that each verdict is about one edit.
      for (const file of broken.splice(0)) fs.rmSync(sample.path(file));
      broken.push(fileOf(name));
      const variables = JSON.stringify(sample.env);
      edit(sample, name);
      const { ran, failures } = await sample.expect('FAIL');
      const bystanders =
        JSON.stringify(sample.env) === variables ? [] : kinds.filter(([, kind]) => kind.readsAllVariables);
      const expected = [...new Set([name, ...bystanders.map(([other]) => other)])].map(fileOf).sort();
      if (!readByRunner || runner.family === 'node') assert.equal(ran, expected);
      assert.equal([...new Set(failures.map(({ file }) => file))], [fileOf(name)]);
    });
  }

  test.run();
}
