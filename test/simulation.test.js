// The real actors, under simulated time and faults. `npm run simulate` plays many more seeds.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { bundleProgram } from './simulation/bundle.js';
import { PLANTED } from './simulation/planted.js';
import { simulate } from './simulation/simulate.js';
import { fullOnly, inFull } from './support/matrix.js';

/** Of these, 6 is the one that gives a FAIL. */
const SEEDS = [6, 7, 8, ...inFull([1, 2, 3, 4, 5, 9, 10])];
/** A planted fault is usually caught by the first or second. */
const SEARCHED_SEEDS = 40;

const command = (...args) =>
  spawnSync(process.execPath, [path.join(import.meta.dirname, 'simulation/main.js'), ...args], { encoding: 'utf8' });

async function firstToViolate(program, property) {
  for (let seed = 1; seed <= SEARCHED_SEEDS; seed++) {
    const result = await simulate(program, seed);
    if (result.violations.some((violation) => violation.property === property)) return { seed, ...result };
  }
  throw new Error(`None of ${SEARCHED_SEEDS} seeds violated it.`);
}

test('the quick seeds hold, and another process replays the stormiest event for event', async () => {
  const program = await bundleProgram();
  const results = [];
  for (const seed of SEEDS) {
    const result = await simulate(program, seed);
    assert.equal(result.violations, [], `npm run simulate -- --seed ${seed} --trace`);
    results.push({ seed, ...result });
  }
  assert.is(new Set(results.map(({ digest }) => digest)).size, SEEDS.length);
  for (const verdict of ['PASS', 'FAIL']) assert.ok(results.some(({ verdicts }) => verdicts[verdict] > 0));

  const kindsIn = ({ injected }) => Object.keys(injected).length;
  const [stormiest] = results.toSorted((a, b) => kindsIn(b) - kindsIn(a));
  assert.ok(kindsIn(stormiest) > 1);
  const { status, stdout } = command('--seed', String(stormiest.seed), '--trace');
  assert.is(status, 0);
  assert.equal(stdout.split('\n').slice(0, stormiest.trace.length), stormiest.trace);
});

for (const [property, faults] of Object.entries(PLANTED)) {
  fullOnly(test)(`a planted fault is caught by "${property}"`, async () => {
    const program = await bundleProgram(faults);
    const { seed, trace } = await firstToViolate(program, property);
    if (property === 'no false PASS') assert.equal((await simulate(program, seed)).trace, trace);
  });
}

test('a seed that is no whole number is refused by name', () => {
  const { status, stderr } = command('--seed', '1.5');
  assert.is(status, 3);
  assert.match(stderr, '--seed must be a whole number');
});

test.run();
