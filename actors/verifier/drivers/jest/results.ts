import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import type { DriverMessage } from '../../../../machines/contracts/driver.ts';
import type { CaseResult, FileResult } from './api.ts';

type Finished = Extract<DriverMessage, { type: 'finished' }>;
type Finding = Finished['findings'][number];
export type Outcome = Pick<Finished, 'findings' | 'doubt' | 'passed' | 'skipped'>;

const FRAME = /^\s+at (?:.*? \()?((?:file:\/\/|\/|[A-Za-z]:\\).*):(\d+):(\d+)\)?$/gm;
const ANY_FRAME = /\n\s+at .*(?::\d+:\d+|<anonymous>|\(native|index \d+)\)?$/gm;
const UNWRITTEN_SNAPSHOT = /^New snapshot was not written\./m;
/** Jest losing a worker says nothing about the tests. */
const WORKER_LOST =
  /^(?:A jest worker process .* (?:was terminated|crashed)|Jest worker (?:encountered|ran out of memory))/;

/** `text` is a message with its stack. */
export function findingOf(test: string, text: string, file: string | undefined): Finding {
  const plain = stripVTControlCharacters(text);
  const frames = Array.from(plain.matchAll(FRAME), ([, name = '', line, column]) => ({
    file: name.startsWith('file:') ? fileURLToPath(name) : name,
    line: Number(line),
    column: Number(column),
  }));
  const own = frames.find(
    (frame) => !frame.file.includes('node_modules') && !frame.file.startsWith(import.meta.dirname),
  );
  const message = plain.replaceAll(ANY_FRAME, '').replace(/^Error: /, '');
  return { test, file, message, location: own ?? (file ? { file } : undefined) };
}

export function textOf(error: unknown): string {
  const { message, stack } = Object(error) as { message?: string; stack?: string | null };
  if (message === undefined) return stack ?? String(error);
  return stack?.includes(message) ? stack : `${message}\n${stack ?? ''}`;
}

/** Undefined unless the test has failed. Jest may still try it again. */
export function failureOf(
  file: string,
  { fullName, status, failureMessages: [text] }: CaseResult,
): Finding | undefined {
  const finding = status === 'failed' && text !== undefined ? findingOf(fullName, text, file) : undefined;
  return finding && !UNWRITTEN_SNAPSHOT.test(finding.message) ? finding : undefined;
}

/** `wouldWriteSnapshots`: left to itself Jest would have written a missing snapshot. */
export function outcomeOf(file: string, result: FileResult, wouldWriteSnapshots: boolean): Outcome {
  const name = path.relative(process.cwd(), file);
  const outcome: Outcome = { findings: [], passed: 0, skipped: [] };
  const { testExecError, testResults } = result;
  if (testExecError && WORKER_LOST.test(testExecError.message ?? '')) outcome.doubt = 'lost its worker process';
  else if (testExecError)
    outcome.findings.push(findingOf(name, textOf(testExecError).trim() || (result.failureMessage ?? ''), file));

  for (const { fullName: test, status, failureMessages } of testResults) {
    if (status === 'passed') outcome.passed++;
    else if (status !== 'failed') outcome.skipped.push({ file, test });
    if (status !== 'failed') continue;
    for (const text of failureMessages.length > 0 ? failureMessages : ['It failed.']) {
      const finding = findingOf(test, text, file);
      if (!wouldWriteSnapshots || !UNWRITTEN_SNAPSHOT.test(finding.message)) outcome.findings.push(finding);
      else outcome.doubt = `has no snapshot for "${test}" (run the test yourself to write one, and review it)`;
    }
  }
  for (const key of result.snapshot.uncheckedKeys) {
    outcome.findings.push(
      findingOf(name, `The snapshot "${key}" is obsolete, which fails Jest's run. Remove it.`, file),
    );
  }
  return outcome;
}
