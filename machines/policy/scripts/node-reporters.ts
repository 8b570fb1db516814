const BUILT_IN = ['spec', 'tap', 'dot', 'junit', 'lcov'];
const PACKAGES = ['@jsumners/line-reporter', '@reporters/github', '@reporters/junit', 'node-test-github-reporter'];

/** Whether a reporter of node:test can be left out. Any other is code that may fail the run. */
export function onlyReports(reporter: string): boolean {
  return BUILT_IN.includes(reporter) || PACKAGES.includes(reporter);
}
