// Explores every model, or those that are named. Exits 1 on a violation, a chart without a model, or a property without a fault.
import { allModels } from './all.js';
import { explore } from './explore.js';
import { suggestFaults } from './mutants.js';

const wanted = process.argv.slice(2);
const entries = await allModels();

function fail(...lines) {
  console.log(lines.join('\n'));
  process.exitCode = 1;
}

function askForFaults(name, model) {
  const bare = Object.keys(model.properties).filter((property) => !model.faults?.[property]);
  if (bare.length === 0) return;
  if (!model.chart || !wanted.includes(name)) {
    const help = model.chart ? ` \`npm run check:models -- ${name}\` suggests some.` : '';
    return fail(
      `  These have no entry in the model's \`faults\`.${help}`,
      ...bare.map((property) => `    ${property}`),
    );
  }
  const found = suggestFaults(model, bare);
  const lineFor = (property) =>
    found.has(property)
      ? `    ${JSON.stringify(property)}: ${found.get(property)},`
      : `    // No small change violates ${JSON.stringify(property)}. Write a fault by hand.`;
  fail("  Add these to the model's `faults`:", ...bare.map(lineFor));
}

for (const name of wanted.filter((one) => !entries.some((entry) => entry.name === one))) {
  fail(`✗ There is no chart or composition named ${name}.`);
}
for (const { name, model } of entries.filter((entry) => wanted.length === 0 || wanted.includes(entry.name))) {
  if (!model) {
    fail(`✗ A chart in machines/${name}.ts has no model. Write test/models/${name}.model.js.`);
    continue;
  }
  const { states, transitions, violations } = explore(model);
  const figures = `${String(states).padStart(6)} states ${String(transitions).padStart(7)} transitions`;
  const parts = model.charts ? `  ${Object.keys(model.charts).join(' + ')}` : '';
  console.log(`${violations.length > 0 ? '✗' : '✓'} ${name.padEnd(17)}${figures}${parts}`);
  for (const { property, trace } of violations) fail(`  Violated: ${property}`, ...trace.map((line) => `    ${line}`));
  if (violations.length === 0) askForFaults(name, model);
}
