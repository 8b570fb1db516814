import path from 'node:path';
import type { Configs, GlobalConfig } from './api.ts';

/** With any of these, the files that run are not decided by their names. */
const SELECTS_OTHERWISE = [
  'shard',
  'filter',
  'findRelatedTests',
  'onlyChanged',
  'onlyFailures',
  'changedSince',
  'lastCommit',
];
const RUNS_NO_TESTS = ['listTests', 'collectTests'];
const BUILT_IN_REPORTER = /^(?:default|summary|github-actions|agent)$/;
/** They would replace the user's reports with ones of a partial run. */
const WRITES_A_REPORT =
  /[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]*(?:junit|html|sonar|allure|ctrf|stare|trx|nunit)/;

/** A haste implementation or an extractor may read anything, and throw on any file, in a crawl that is not recorded. */
export function mustRunWhole({ globalConfig, configs }: Configs): boolean {
  return (
    [...SELECTS_OTHERWISE, ...RUNS_NO_TESTS].some((option) => globalConfig[option]) ||
    configs.some(
      ({ runtime, dependencyExtractor, haste }) =>
        runtime ?? dependencyExtractor ?? haste.hasteImplModulePath ?? haste.hasteMapModulePath,
    )
  );
}

/** Whether code of the project's may still fail the run after its last test. */
export function mayFailLate({ globalConfig, configs }: Configs): boolean {
  const { reporters = [], testResultsProcessor } = globalConfig;
  const judges = [...reporters.map(([name]) => name), ...(testResultsProcessor ? [testResultsProcessor] : [])];
  return (
    [globalConfig, ...configs].some(({ globalTeardown }) => globalTeardown) ||
    judges.some((name) => !BUILT_IN_REPORTER.test(name) && !WRITES_A_REPORT.test(name))
  );
}

/** Whether the project's own command is sure to run its code in the main process, and to let that finish. A worker is just ended. */
export function outlivesItsRun(given: Configs, testCount: number): boolean {
  const { globalConfig, configs } = given;
  const isInBand = testCount === 1 || globalConfig.maxWorkers === 1 || Boolean(globalConfig.detectOpenHandles);
  const hasSetup = [globalConfig, ...configs].some(({ globalSetup }) => globalSetup);
  return !globalConfig.forceExit && (isInBand || hasSetup || mayFailLate(given));
}

/** Nothing of the user's is written, no other program starts, and our recording takes the place of coverage. */
export function checkingForm(given: Configs, isRecorded: boolean): Configs {
  const bridge = path.join(import.meta.dirname, 'jest-bridge.cjs');
  const { reporters = [['default', {}]], testResultsProcessor } = given.globalConfig;
  const globalConfig: GlobalConfig = {
    ...given.globalConfig,
    // Bailing ends the process, and with it the results of the files that are still running.
    bail: 0,
    collectCoverage: false,
    json: false,
    notify: false,
    outputFile: undefined,
    reporters: [...reporters.filter(([name]) => !WRITES_A_REPORT.test(name)), [bridge, {}]],
    testResultsProcessor: WRITES_A_REPORT.test(testResultsProcessor ?? '') ? undefined : testResultsProcessor,
    testSequencer: bridge,
    updateSnapshot: 'none',
    watch: false,
    watchAll: false,
    watchman: false,
  };
  const configs = given.configs.map((config) => ({
    ...config,
    collectCoverage: false,
    haste: { ...config.haste, forceNodeFilesystemAPI: true },
    // Unrecorded, nothing tells which transformer's cache can be trusted.
    ...(isRecorded ? { runtime: path.join(import.meta.dirname, 'jest-sandbox.cjs') } : { cache: false }),
  }));
  return { ...given, globalConfig, configs };
}
