import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Place } from '../shared/run-command.ts';
import { cached, commitAll, forgetState, restore } from '../subjects/prepare.ts';

/** Each test file loads this many modules of its own, so every file of the project is some test's input. */
const MODULES_PER_TEST = 14;
export const FILES_PER_TEST = MODULES_PER_TEST + 1;

/** A function that one test runs. */
export const EDITED = { path: 'src/area0/part0/step0.js', symbol: 'part0Step0' };

export function stepSource(part: number, step: number, expression = 'value + 1'): string {
  const name = `part${part}Step${step}`;
  const isLast = step === MODULES_PER_TEST - 1;
  const next = isLast ? '(value) => value' : `require('./step${step + 1}.js').part${part}Step${step + 1}`;
  return `const next = ${next};\n\nexports.${name} = function ${name}(value) {\n  return next(${expression});\n};\n`;
}

function filesOf(part: number): [path: string, text: string][] {
  const place = `area${Math.floor(part / 50)}/part${part}`;
  const test = [
    "const assert = require('node:assert');",
    "const { test } = require('node:test');",
    `const { part${part}Step0 } = require('../../src/${place}/step0.js');`,
    `test('part ${part} counts its steps', () => assert.equal(part${part}Step0(0), ${MODULES_PER_TEST}));\n`,
  ];
  const steps = Array.from({ length: MODULES_PER_TEST }, (_, step): [string, string] => [
    `src/${place}/step${step}.js`,
    stepSource(part, step),
  ]);
  return [...steps, [`test/${place}.test.js`, test.join('\n')]];
}

/** A node:test project with this many trivial test files, unedited and with no ues state. */
export async function generate(tests: number): Promise<Place & { scratch: string }> {
  const place = await cached(`overhead-${tests}`, filesOf(0), async (empty) => {
    const files = Array.from({ length: tests }, (_, part) => filesOf(part)).flat();
    for (const [path, text] of [...files, ['package.json', '{ "scripts": { "test": "node --test" } }\n'] as const]) {
      mkdirSync(dirname(join(empty.cwd, path)), { recursive: true });
      writeFileSync(join(empty.cwd, path), text);
    }
    await commitAll(empty, 'Generate');
  });
  await restore(place);
  forgetState(place);
  return place;
}
