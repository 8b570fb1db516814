import { stripVTControlCharacters } from 'node:util';
import type { DriverMessage } from '../../../../machines/contracts/driver.ts';
import { locationIn } from '../../runners/outcomes.ts';
import type { TestCase, TestError, TestModule } from './api.ts';

type Finished = Extract<DriverMessage, { type: 'finished' }>;
export type ModuleResult = Omit<Finished, 'type' | 'unit' | 'eventLogs'>;

const OBSOLETE_SNAPSHOTS = /^Obsolete snapshots found/;

export function findingOf(test: string, error: TestError, file: string | undefined): Finished['findings'][number] {
  const frame = error.stacks?.find((one) => !one.file.includes('node_modules'));
  const name = error.name && !['Error', 'AssertionError'].includes(error.name) ? `${error.name}: ` : '';
  const parts = [`${name}${error.message ?? JSON.stringify(error)}`, error.diff, error.cause?.message];
  const parsed = frame && { file: frame.file, line: frame.line, column: frame.column };
  const location = parsed ?? locationIn(error.stack ?? '', process.cwd()) ?? (file ? { file } : undefined);
  return { test, file, message: stripVTControlCharacters(parts.filter(Boolean).join('\n')), location };
}

function isUnwrittenSnapshot({ message = '', expected }: TestError): boolean {
  return (
    /^Snapshot .* mismatched/.test(message) && (expected === undefined || expected === 'undefined' || expected === '')
  );
}

/** Undefined unless the test has failed for good. */
export function failureOf(test: TestCase): Finished['findings'][number] | undefined {
  const { state, errors: [error] = [] } = test.result();
  if (state !== 'failed' || !error || isUnwrittenSnapshot(error)) return undefined;
  return findingOf(test.fullName, error, test.module.moduleId);
}

/** `wouldWriteSnapshots`: left to itself Vitest would have written a missing snapshot, and ignored an obsolete one. */
export function resultOf(module: TestModule, name: string, wouldWriteSnapshots: boolean): ModuleResult {
  const file = module.moduleId;
  const errors = module.errors().map((error) => ({ test: name, error }));
  const { duration, collectDuration } = module.diagnostic();
  const result: ModuleResult = { findings: [], passed: 0, skipped: [], durationMs: duration + collectDuration };
  for (const suite of module.children.allSuites()) {
    errors.push(...suite.errors().map((error) => ({ test: suite.fullName, error })));
  }
  for (const test of module.children.allTests()) {
    const outcome = test.result();
    if (outcome.state === 'passed') result.passed++;
    else if (outcome.state === 'skipped') result.skipped.push({ file, test: test.fullName });
    else if (outcome.state !== 'failed') result.doubt = `did not finish "${test.fullName}"`;
    else
      errors.push(...(outcome.errors ?? [{ message: 'It failed.' }]).map((error) => ({ test: test.fullName, error })));
  }
  if (module.state() === 'failed' && errors.length === 0) errors.push({ test: name, error: { message: 'It failed.' } });

  for (const { test, error } of errors) {
    if (wouldWriteSnapshots && isUnwrittenSnapshot(error)) {
      result.doubt = `has no snapshot for "${test}" (run the test yourself to write one, and review it)`;
    } else if (!(wouldWriteSnapshots && OBSOLETE_SNAPSHOTS.test(error.message ?? ''))) {
      result.findings.push(findingOf(test, error, file));
    }
  }
  return result;
}
