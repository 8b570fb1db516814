import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { IS_FULL } from './matrix.js';

const PROJECT = path.resolve(import.meta.dirname, '../..');

/** The folder of a package, as one of test/runners has it installed. */
export function installed(name, runner = '.') {
  const folders = [path.join(PROJECT, 'test/runners', runner), PROJECT].map((from) =>
    path.join(from, 'node_modules', name),
  );
  return fs.realpathSync(folders.find((folder) => fs.existsSync(folder)));
}

/** The first Node 24 or later on the PATH, if there is one. */
const NEW_NODE = process.env.PATH.split(path.delimiter)
  .map((folder) => path.join(folder, 'node'))
  .find((file) => fs.existsSync(file) && Number.parseInt(execFileSync(file, ['-v']).subarray(1).toString(), 10) >= 24);

const nodeTest = { family: 'node', script: 'node --test', header: "import { test } from 'node:test';", packages: {} };
const vitest = (major) => ({
  family: 'vitest',
  script: 'vitest run',
  header: "import { test, expect, vi } from 'vitest';",
  packages: { vitest: installed('vitest', `vitest${major}`) },
});

const babelConfig = {
  presets: [installed('@babel/preset-typescript', 'jest30')],
  plugins: [installed('@babel/plugin-transform-modules-commonjs', 'jest30')],
};
const jest = (major) => ({
  family: 'jest',
  script: 'jest',
  header: '',
  packages: { jest: installed('jest', `jest${major}`) },
  files: { 'babel.config.json': JSON.stringify(babelConfig) },
});

/** `needs` names an outside program that is missing. */
const onNewNode = { node: NEW_NODE ?? process.execPath, needs: NEW_NODE ? undefined : 'Node 24' };
const onThisNode = { node: process.execPath };

export const RUNNERS = {
  node: { ...nodeTest, ...onThisNode },
  node24: { ...nodeTest, ...onNewNode },
  vitest3: { ...vitest(3), ...onThisNode },
  vitest4: { ...vitest(4), ...onThisNode },
  vitest5: { ...vitest(5), ...onNewNode },
  jest29: { ...jest(29), ...onThisNode },
  jest30: { ...jest(30), ...onThisNode },
};

/** One of each family. They all run on the oldest Node that is supported. */
const USUAL = ['node', 'vitest4', 'jest30'];

/** Those of the named runners that this run of the suite repeats a case under, with their names. */
export const runnersInMatrix = (names = Object.keys(RUNNERS)) =>
  names.filter((name) => IS_FULL || USUAL.includes(name)).map((name) => [name, RUNNERS[name]]);

/** For a case that takes one path under all runners: node:test, which is the cheapest, and the others in the full matrix. */
export const runnersForRepeats = () => runnersInMatrix(IS_FULL ? undefined : ['node']);

/** Adds a test that needs an outside program. Without it the test is skipped by name; in CI it fails. */
export function testUnless(missing, test, name, body) {
  if (!missing) return test(name, body);
  if (process.env.CI) return test(name, () => Promise.reject(new Error(`${missing} is needed in CI`)));
  console.log(`skipped, for want of ${missing}: ${name}`);
  return test.skip(name, body);
}

export function missingProgram(program) {
  return process.env.PATH.split(path.delimiter).some((folder) => fs.existsSync(path.join(folder, program)))
    ? undefined
    : program;
}
