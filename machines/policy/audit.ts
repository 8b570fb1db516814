import type { Gate } from '../contracts/gate.ts';
import type { TestTally } from '../contracts/receipt.ts';
import type { Reason } from '../contracts/verdict.ts';

export function sumTallies(tallies: TestTally[]): TestTally {
  const counts = tallies.map(({ passed }) => passed);
  return {
    passed: counts.includes(null) ? null : counts.reduce<number>((sum, passed) => sum + (passed ?? 0), 0),
    skipped: tallies.flatMap(({ skipped }) => skipped),
  };
}

/** Green checks that ran no test prove nothing. */
export function withoutTests(proven: { gate: Gate; tests: TestTally }[], isDeclared: boolean): Reason[] {
  const testing = proven.filter(({ gate }) => gate.role === 'test');
  if (testing.length === 0 && proven.length > 0 && !isDeclared && proven.every(({ gate }) => gate.role !== 'other')) {
    const message =
      'The checks passed, but none of them runs tests. Add a "test" script, or declare the checks in ues.config.json.';
    return [{ code: 'NO_TESTS', message }];
  }
  const empty = testing.filter(({ tests }) => tests.passed === 0);
  // A workspace member may say that it has none, while its siblings have some.
  const isExcused = (gate: Gate): boolean =>
    gate.command.includes('--passWithNoTests') && empty.length < testing.length;
  return empty
    .filter(({ gate }) => !isExcused(gate))
    .map(({ gate, tests }) => ({
      code: 'NO_TESTS',
      message: `The gate "${gate.name}" (${gate.command}) ran no tests${tests.skipped.length > 0 ? ': all were skipped' : ''}. Add a test, or correct the script's patterns and filters.`,
    }));
}
