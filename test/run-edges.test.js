// Where a run meets the rest: the governor's leases and the user's settings.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hangTests } from './support/sessions.js';
import { createSupervisor } from '../dist/index.js';
import { MATH, withSample } from './support/sample.js';

const prints = (word) => [process.execPath, '-p', `'${word}'`];

test(
  "a build step does not wait for the writer's lease of the run that asked for it",
  withSample(async (sample) => {
    sample.write({ ...MATH, 'build.js': '' }).scripts({ build: 'node build.js', test: 'npm run build && node --test' });
    const run = await (await sample.commit().supervisor()).startRun({ task: 'Change add()', env: sample.env });
    const edit = await run.holdWriter();
    assert.is((await run.verify({ timeoutMs: 60_000 })).verdict, 'PASS');
    await edit[Symbol.asyncDispose]();
    assert.is((await (await sample.supervisor()).leases()).WRITER.held, 0);
  }),
);

test(
  'childReader, outputEconomy and stopWaitMs have their effect',
  withSample(async (sample) => {
    const settings = {
      childAgent: prints('writes'),
      childReader: prints('reads'),
      outputEconomy: 'off',
      stopWaitMs: 1,
    };
    const { root, env } = sample.write(MATH).commit();
    const supervisor = await createSupervisor({ root, env, settings });
    try {
      const run = await supervisor.startRun({ task: 'Tidy the code', env });
      assert.is((await run.delegate({ task: 'Look around' })).report, 'reads');
      assert.is((await run.compact({ text: 'test cart::totals ... ok\n'.repeat(500) })).isCompacted, false);
      hangTests(sample);
      assert.is((await (await supervisor.openSession({ id: 'one', env })).onStop()).outcome, 'unfinished');
    } finally {
      await supervisor.close();
    }
  }),
);

test.run();
