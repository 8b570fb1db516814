// Explores every chart in machines/ against its model. Exits 1 on a violation, or on a chart without a model.
import fs from 'node:fs';
import { StateMachine } from 'xstate';
import { explore } from './explore.js';

const MACHINES = new URL('../../machines/', import.meta.url);

function fail(...lines) {
  console.log(lines.join('\n'));
  process.exitCode = 1;
}

for (const file of fs.readdirSync(MACHINES).filter((name) => name.endsWith('.ts'))) {
  const name = file.slice(0, -'.ts'.length);
  const exported = Object.values(await import(new URL(file, MACHINES).href));
  for (const chart of exported.filter((value) => value instanceof StateMachine)) {
    const modelFile = new URL(`${name}.model.js`, import.meta.url);
    const { model } = fs.existsSync(modelFile) ? await import(modelFile.href) : {};
    if (model?.chart !== chart) {
      fail(`✗ The chart ${chart.id} in machines/${file} has no model. Write test/models/${name}.model.js.`);
      continue;
    }
    const { states, transitions, violations } = explore(model);
    const figures = `${String(states).padStart(6)} states ${String(transitions).padStart(7)} transitions`;
    console.log(`${violations.length > 0 ? '✗' : '✓'} ${name.padEnd(13)}${figures}`);
    for (const { property, trace } of violations) {
      fail(`  Violated: ${property}`, ...trace.map((line) => `    ${line}`));
    }
  }
}
