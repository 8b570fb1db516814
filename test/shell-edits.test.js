// An edit to a module's shell must rerun each test that it breaks, and no test that cannot reach it.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { RUNNERS, testUnless } from './support/runners.js';
import { spec, withSample } from './support/sample.js';
import { BREAKING, SPARED } from './support/shell-edits.js';

const fileOf = (name) => `cases/${name}/case.test.js`;

for (const runnerName of ['node', ...inFull(['node24', 'jest30', 'vitest3', 'vitest4', 'vitest5'])]) {
  const runner = RUNNERS[runnerName];
  const [breaking, spared] = [BREAKING, SPARED].map((table) =>
    Object.entries(table).filter(([, { on }]) => on.includes(runnerName)),
  );
  const cases = [...breaking, ...spared].map(([name, one], index) => ({
    ...one,
    name,
    breaks: index < breaking.length,
  }));

  testUnless(
    runner.needs,
    test,
    `edits to a shell, under ${runnerName}`,
    withSample(async (sample) => {
      if (runner.family === 'vitest') sample.scripts({ test: 'vitest run --pool=threads' });
      for (const { name, files, imports, body } of cases) {
        for (const [file, text] of Object.entries(files)) sample.write({ [`cases/${name}/${file}`]: text });
        sample.write({ [fileOf(name)]: spec(imports, body) });
      }
      await sample.expect('PASS');
      for (const { name, file, change, adds } of cases) {
        for (const [added, text] of Object.entries(adds)) sample.write({ [`cases/${name}/${added}`]: text });
        const path = `cases/${name}/${file}`;
        if (Array.isArray(change)) sample.replace(path, ...change);
        else sample.write({ [path]: `${sample.read(path)}\n${change}\n` });
      }
      const { reused, failures } = await sample.expect('FAIL');
      const fateOf = (file) =>
        reused.includes(file) ? 'reused' : failures.some((one) => one.file === file) ? 'failed' : 'passed again';
      assert.equal(
        cases.map(({ name }) => `${name} ${fateOf(fileOf(name))}`),
        cases.map(({ name, breaks }) => `${name} ${breaks ? 'failed' : 'reused'}`),
      );
    }, runner),
  );
}

fullOnly(test)(
  'a new export is seen across the edge of the project',
  withSample(async (sample) => {
    const listing = (from) => `import * as m from '${from}';\nexport const keys = Object.keys(m);`;
    const listed = (from) => spec(`import { keys } from '${from}';`, "assert.deepEqual(keys, ['one']);");
    const modules = ['../sibling/m.js', 'm.js'];
    sample.scripts({ test: 'vitest run --pool=threads' }).write({
      ...Object.fromEntries(modules.map((file) => [file, 'export const one = 1;'])),
      'list.js': listing('../sibling/m.js'),
      '../sibling/list.js': listing('../repo/m.js'),
      'inward.test.js': listed('../sibling/list.js'),
      'outward.test.js': listed('./list.js'),
    });
    await sample.expect('PASS');
    for (const file of modules) sample.replace(file, ';', ';\nexport const two = 2;');
    const { failures } = await sample.expect('FAIL');
    assert.equal(failures.map(({ file }) => file).sort(), ['inward.test.js', 'outward.test.js']);
  }, RUNNERS.vitest4),
);

test.run();
