// npm test -- [NAME...]. Runs the model check and each uvu file in a process of its own, several at once.
import { execFile } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { describe, it } from 'node:test';
import { globSync } from 'tinyglobby';
import { suiteEnvironment } from './support/environment.js';
import { IS_FULL } from './support/matrix.js';
import { faultIn, skipsIn, summaryOf } from './support/uvu-output.js';

const PROJECT = path.resolve(import.meta.dirname, '..');
const MODEL_CHECK = 'test/models/check.js';
const COVERAGE = process.env.NODE_V8_COVERAGE;
/** Only a hang takes this long. */
const FILE_TIMEOUT_MS = 20 * 60_000;
/** The longest of either suite start first, so that none is left to run alone at the end. The others go by their size. */
const LONGEST =
  'install reuse check inputs advisor-browser advisor-run pi vitest jest shell-edits simulation watch-warm eval'.split(
    ' ',
  );
/** These run only in the full matrix, or when they are named. */
const ONLY_IN_FULL = ['eval', 'models', 'properties', 'workers'];

const nameOf = (file) => path.basename(file).replace(/(?:\.test)?\.js$/, '');
const rankOf = (file) => [...LONGEST, nameOf(file)].indexOf(nameOf(file));
const sizeOf = (file) => statSync(path.join(PROJECT, file)).size;

function chooseFiles(wanted) {
  const all = [MODEL_CHECK, ...globSync('test/*.test.js', { cwd: PROJECT })];
  const unknown = wanted.filter((name) => !all.some((file) => nameOf(file) === name));
  if (unknown.length > 0) {
    console.error(`There is no test file named ${unknown.join(' or ')}.`);
    process.exit(3);
  }
  const isWanted = (name) => (wanted.length > 0 ? wanted.includes(name) : IS_FULL || !ONLY_IN_FULL.includes(name));
  return all.filter((file) => isWanted(nameOf(file))).sort((a, b) => rankOf(a) - rankOf(b) || sizeOf(b) - sizeOf(a));
}

/** Whether a file imports TypeScript, itself or through the suite's other files. Loading tsx costs as much as a small test. */
function needsTsx(file) {
  const text = readFileSync(file, 'utf8');
  const imported = Array.from(text.matchAll(/^(?:import .*|\}) from '(\..*)';$/gm), ([, name]) =>
    path.resolve(file, '..', name),
  );
  return (
    /import\(.*\.ts`/.test(text) ||
    imported.some((one) => one.endsWith('.ts') || (one.startsWith(import.meta.dirname) && needsTsx(one)))
  );
}

function execute(file, env = {}, besideTsx = []) {
  const loaders = needsTsx(path.join(PROJECT, file)) ? ['tsx', ...besideTsx] : [];
  const args = [...loaders.flatMap((loader) => ['--import', loader]), file];
  const limits = { timeout: FILE_TIMEOUT_MS, killSignal: 'SIGKILL', maxBuffer: Infinity };
  const options = { cwd: PROJECT, env: { ...suiteEnvironment(), ...env }, ...limits };
  return new Promise((resolve) => {
    const child = execFile(process.execPath, args, options, (error, stdout, stderr) => {
      const ending = error?.killed ? 'It ran out of time.' : `It ended with ${error?.signal ?? `code ${error?.code}`}.`;
      resolve({ stdout, stderr, fault: error ? ending : undefined });
    });
    child.stdin.end();
  });
}

async function executeCovered(file) {
  const { mergeCoverage } = await import('./support/merge-coverage.js');
  const folder = path.join(COVERAGE, nameOf(file));
  const besideTsx = ['./test/support/bundle-as-built.js'];
  return execute(file, { NODE_V8_COVERAGE: folder }, besideTsx).finally(() => mergeCoverage(folder));
}

async function runFile(file, context) {
  const isUvu = file !== MODEL_CHECK;
  const {
    stdout,
    stderr,
    fault = isUvu ? faultIn(stdout) : undefined,
  } = await (COVERAGE ? executeCovered : execute)(file);
  // A stack would only point here.
  if (fault) throw Object.assign(new Error(), { stack: `${fault}\n${stdout}${stderr}` });
  for (const { name, missing } of skipsIn(stdout)) await context.test(name, { skip: `for want of ${missing}` });
  context.diagnostic(isUvu ? `${summaryOf(stdout).passed} passed` : `${stdout.match(/^✓/gm).length} models hold`);
}

const files = chooseFiles(process.argv.slice(2).map(nameOf));
if (!IS_FULL) process.on('exit', () => console.log('The full matrix holds more tests: TEST_MATRIX=full npm test'));
// One more than the cores, since each file also waits.
void describe('ues', { concurrency: availableParallelism() + 1 }, () => {
  for (const file of files) void it(file, (context) => runFile(file, context));
});
