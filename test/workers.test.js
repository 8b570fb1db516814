// A runner's default is one worker less than the cores. Only a limit that the project sets itself holds ues back.
import { availableParallelism } from 'node:os';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runnersInMatrix, testUnless } from './support/runners.js';
import { spec, withSample } from './support/sample.js';

const FILES = Math.max(2, availableParallelism());
const SEAT = '(process.env.VITEST_POOL_ID ?? process.env.JEST_WORKER_ID)';

/** How many of the runner's workers took one of as many files as there are cores. */
async function workersUsed(sample, flags) {
  const note = `fs.appendFileSync(${JSON.stringify(sample.runLog)}, 'worker ' + ${SEAT} + '\\n');`;
  const files = Array.from({ length: FILES }, (_, index) => [`test/${index}.test.js`, spec('', `${note} // ${flags}`)]);
  sample.scripts({ test: `${sample.runner.script} ${flags}` }).write(Object.fromEntries(files));
  return (await sample.expect('PASS')).executed.filter((line) => line.startsWith('worker')).length;
}

const ONE_AT_A_TIME = { vitest: ['--maxWorkers=1', '--no-file-parallelism'], jest: ['--maxWorkers=1', '--runInBand'] };

for (const [name, runner] of runnersInMatrix().filter(([, { family }]) => family in ONE_AT_A_TIME)) {
  const body = async (sample) => {
    assert.is(await workersUsed(sample, ''), availableParallelism());
    for (const flag of ONE_AT_A_TIME[runner.family]) assert.is(await workersUsed(sample, flag), 1, flag);
    const config = runner.family === 'jest' ? '{ maxWorkers: 1 }' : '{ test: { maxWorkers: 1 } }';
    sample.write({ [`${runner.family}.config.js`]: `export default ${config};` });
    assert.is(await workersUsed(sample, ''), 1);
  };
  testUnless(
    runner.needs,
    test,
    `${name}: every core is used, unless the project sets a limit`,
    withSample(body, runner),
  );
}

test.run();
