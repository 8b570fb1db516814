// What a uvu file printed. Its exit code alone is 0 after a `before` hook has thrown, and under a forgotten `only`.

export function summaryOf(output) {
  const [, total, passed, skipped] = /Total: +(\d+)\n +Passed: +(\d+)\n +Skipped: +(\d+)/.exec(output) ?? [];
  return total && { total: Number(total), passed: Number(passed), skipped: Number(skipped) };
}

/** The tests that `testUnless` has skipped. */
export const skipsIn = (output) =>
  [...output.matchAll(/^skipped, for want of (.+?): (.+)$/gm)].map(([, missing, name]) => ({ missing, name }));

/** Why a file that exited with 0 has not passed. */
export function faultIn(output) {
  const summary = summaryOf(output);
  if (!summary || summary.total + summary.skipped === 0) return 'It ran no test. Does it call test.run()?';
  const { total, passed, skipped } = summary;
  if (passed < total) return `Only ${passed} of ${total} tests ran. A "before" hook has thrown, and uvu hides why.`;
  if (skipped > skipsIn(output).length)
    return 'It has a test.only or a test.skip. Skip with testUnless, which says why.';
}
