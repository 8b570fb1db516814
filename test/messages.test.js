// What a newcomer reads: each message must be true, and easy to take in.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { ADD, HALF, MATH, withSample } from './support/sample.js';

const test = suite('messages');

test(
  'doctor shows the form in which each gate runs',
  withSample(async (sample) => {
    sample.write(MATH).scripts({ test: 'node --test', lint: 'prettier . --write' });
    assert.match((await sample.cli(['doctor'])).stdout, /\n +test runs node --test\n +lint runs prettier \. --check\n/);
  }),
);

test(
  'why tells apart the gates that share a file, and status says when no receipt applies',
  withSample(async (sample) => {
    const twice = { test: 'npm run one && npm run two', one: `node --test ${ADD}`, two: `TWO=1 node --test ${ADD}` };
    await sample.write(MATH).scripts(twice).expect('PASS');
    assert.equal((await sample.cli(['why', ADD])).stdout.match(/^\S.*/gm), [`${ADD} (one)`, `${ADD} (two)`]);
    assert.equal((await sample.cli(['why', 'two'], { cwd: 'src' })).stdout.match(/^\S.*/gm), [ADD]);
    assert.is((await sample.cli(['why', 'src/math.js'])).stdout.split(ADD).length, 2);

    sample.scripts({ test: 'node --test' });
    assert.match((await sample.cli(['status'])).stdout, 'receipts none that apply');
  }),
);

test(
  'a gate that is reused is not said to be held up, and weakened tests get a line each',
  withSample(async (sample) => {
    sample.write({ ...MATH, 'first.js': '' }).scripts({ test: 'node first.js && node --test' });
    await sample.commit().expect('PASS');
    const { reused, notes } = await sample.write({ 'first.js': 'process.exit(1);' }).expect('FAIL');
    assert.equal([reused, notes], [[ADD, HALF], []]);

    sample.write({ 'first.js': '', [ADD]: '', [HALF]: '' });
    const { stdout } = await sample.cli(['verify']);
    assert.match(stdout, /baseline:\n(?: {2}- .* is gone\n){3} {2}Restore them/, stdout);
  }),
);

test.run();
