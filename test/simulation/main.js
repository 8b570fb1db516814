// npm run simulate -- [--seed FIRST] [--seeds COUNT] [--trace]. Exits 1 if any seed breaks a rule.
import { parseArgs } from 'node:util';
import { bundleProgram } from './bundle.js';
import { simulate } from './simulate.js';

const OPTIONS = { seed: { type: 'string' }, seeds: { type: 'string' }, trace: { type: 'boolean' } };
const DEFAULT_SEEDS = 50;

function readOptions() {
  const { seed, seeds = seed === undefined ? DEFAULT_SEEDS : 1, trace } = parseArgs({ options: OPTIONS }).values;
  for (const [name, value] of Object.entries({ seed: seed ?? 1, seeds })) {
    if (!/^[1-9]\d{0,14}$/.test(value))
      throw new Error(`--${name} must be a whole number from 1 up, not ${JSON.stringify(value)}.`);
  }
  return { first: Number(seed ?? 1), count: Number(seeds), showsTrace: trace };
}

let options;
try {
  options = readOptions();
} catch (error) {
  console.error(error.message);
  process.exit(3);
}

const { first, count, showsTrace } = options;
const program = await bundleProgram();
const totals = { verdicts: {}, injected: {} };
let [events, failed] = [0, 0];
for (let seed = first; seed < first + count; seed++) {
  const result = await simulate(program, seed);
  const { violations, trace, digest } = result;
  events += trace.length;
  for (const [table, sums] of Object.entries(totals)) {
    for (const [name, times] of Object.entries(result[table])) sums[name] = (sums[name] ?? 0) + times;
  }
  if (showsTrace) console.log(trace.join('\n'));
  if (violations.length === 0 && count === 1) console.log(`✓ seed ${seed}, trace ${digest}`);
  if (violations.length === 0) continue;
  failed++;
  console.log(`✗ seed ${seed}, trace ${digest}. Replay it: npm run simulate -- --seed ${seed} --trace`);
  for (const { property, detail } of violations) console.log(`  Violated: ${property}\n    ${detail}`);
}

const listed = (sums) =>
  Object.entries(sums)
    .map(([name, times]) => `${times} ${name}`)
    .join(', ') || 'none';
console.log(`${count - failed} of ${count} seeds held, over ${events} events`);
console.log(`Verdicts: ${listed(totals.verdicts)}\nFaults: ${listed(totals.injected)}`);
process.exitCode = failed > 0 ? 1 : 0;
