import { appendFileSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Exit } from '../../../machines/contracts/processes.ts';
import { installedPackageOf } from '../../../machines/policy/paths.ts';
import { fromRoot, statOf, toPosix } from '../../shared/paths.ts';
import { readFrom } from '../../shared/read-from.ts';
import { readLines } from '../../shared/records.ts';
import type { ReportedTest } from '../recorder/test-events.ts';
import { doubtAbout, incomplete, locationIn, missingTool, readLog, tailOf } from './outcomes.ts';
import type { FileFinding, RunnerContext, UnitResult } from './runner.ts';

/** One finished process of node:test. Paths are absolute. */
export interface NodeTestRun {
  file: string;
  args: string[];
  exit: Exit;
  report: string;
  log: string;
  timedOutAfterMs: number | undefined;
  /** The file that called `process.exit`, where that was recorded. */
  exitCaller: string | undefined;
}

type Entries = { [Type in ReportedTest['type']]: Extract<ReportedTest, { type: Type }>[] };
type Outcome = Pick<UnitResult, 'findings' | 'doubt'>;

/** These only repeat that something else failed. */
const ECHOES = new Set(['subtestsFailed', 'cancelledByParent']);
const POLL_MS = 40;

function entriesOf(lines: string[]): Entries {
  const entries: Entries = { queued: [], test: [], failure: [], output: [], summary: [] };
  // The last line may have been cut short by an exit.
  for (const line of lines.filter((one) => one.endsWith('}'))) {
    const entry = JSON.parse(line) as ReportedTest;
    (entries[entry.type] as ReportedTest[]).push(entry);
  }
  return entries;
}

function findingOf(
  root: string,
  file: string,
  { name, message, stack, place }: Entries['failure'][number],
): FileFinding {
  const location = locationIn(stack, root) ?? locationIn(place, root);
  return { file: fromRoot(root, file), test: name, message, location };
}

/** Reads the report of a process that is still running, up to its first failed test. */
export function followReport(
  { root, cwd }: RunnerContext,
  { file, report }: Pick<NodeTestRun, 'file' | 'report'>,
  onFailure: (finding: FileFinding) => void,
): Disposable {
  let offset = 0;
  const timer = setInterval(() => {
    try {
      const bytes = readFrom(report, offset);
      const end = bytes.lastIndexOf('\n') + 1;
      offset += end;
      const lines = bytes.toString('utf8', 0, end).split('\n');
      const { failure: failures } = entriesOf(lines.filter((line) => line.startsWith('{"type":"failure"')));
      const first = failures.find(({ name, cause }) => !ECHOES.has(cause) && path.resolve(cwd, name) !== file);
      if (!first) return;
      onFailure(findingOf(root, file, first));
    } catch {
      // A report that cannot be read is met again when the process has ended.
    }
    clearInterval(timer);
  }, POLL_MS);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

/** `node --test` counts a file that exits with 0 as a pass, however many of its tests never ran. */
function endedEarly(
  { file, args, exitCaller }: NodeTestRun,
  entries: Entries,
  finished: number,
  declaresTests: boolean,
): boolean {
  // node:test itself exits this way, and only once all tests have finished.
  if (exitCaller === '' && args.includes('--test-force-exit')) return false;
  if (entries.queued.length > entries.test.length + 1) return true;
  if (exitCaller === undefined) {
    const isStandInOnly = finished < entries.test.length;
    return declaresTests && isStandInOnly && !args.some((arg) => /^--test-(?:only|\w+-pattern)/.test(arg));
  }
  // A plain script may end itself, and so may another test library.
  const isEndedByItsSubject =
    ![toPosix(file), pathToFileURL(file).href].includes(exitCaller) && !installedPackageOf(exitCaller);
  return entries.summary.length === 0 && (declaresTests || entries.queued.length > 0 || isEndedByItsSubject);
}

/** For a process that reported no failed test. */
function outcomeOfExit({ root, gate }: RunnerContext, run: NodeTestRun): Outcome {
  const { exit, log, args, timedOutAfterMs } = run;
  const file = fromRoot(root, run.file);
  if (timedOutAfterMs)
    return { findings: [{ file, test: file, message: `It timed out after ${timedOutAfterMs} ms.` }] };
  const doubt = doubtAbout(exit, file, log);
  if (doubt || exit.code === 0) return { findings: [], doubt };
  const output = readLog(log);
  const absent = /Cannot find (?:package|module) '([^'./][^']*)'/.exec(output)?.[1];
  if (absent && args.some((arg) => arg.includes(`=${absent}`)))
    return { findings: [], doubt: missingTool(absent, gate.name) };
  const message = tailOf(output) || `It exited with code ${exit.code}.`;
  return { findings: [{ file, test: file, message, location: locationIn(output, root) ?? { file } }] };
}

/** Reads the report and the exit, which must both say pass. It also completes the log. */
export function readNodeTestRun(context: RunnerContext, run: NodeTestRun): Outcome & Pick<UnitResult, 'tests'> {
  const { root, cwd } = context;
  const file = fromRoot(root, run.file);
  const entries = entriesOf(readLines(run.report));
  // Under a parent process, a file that reported no tests stands in for them, by its path.
  const isTest = ({ name }: { name: string }): boolean => path.resolve(cwd, name) !== run.file;
  const finished = entries.test.filter(isTest);
  const failures = entries.failure.filter(isTest);
  const stacks = failures.map(({ name, stack, message }) => `\n✗ ${name}\n${stack || message}\n`);
  appendFileSync(run.log, [...entries.output.map(({ text }) => text), ...stacks].join(''));

  const text = statOf(run.file)?.isFile() ? readFileSync(run.file, 'utf8') : '';
  const declaresTests = text.includes('node:test') && /\b(?:test|it|describe|suite)\s*\(/.test(text);
  const isPlainScript = finished.length === 0 && !declaresTests && /\bassert\b|\bthrow\b/.test(text);
  const tests = {
    passed: finished.filter(({ outcome }) => outcome === 'passed').length + Number(isPlainScript),
    skipped: finished.filter(({ outcome }) => outcome === 'skipped').map(({ name }) => ({ file, test: name })),
  };

  const causes = failures.filter(({ cause }) => !ECHOES.has(cause));
  const findings = (causes.length > 0 ? causes : failures).map((failure) => findingOf(root, run.file, failure));
  if (findings.length > 0) return { findings, tests };
  const outcome = outcomeOfExit(context, run);
  if (outcome.doubt || outcome.findings.length > 0 || !endedEarly(run, entries, finished.length, declaresTests)) {
    return { ...outcome, tests };
  }
  const what = 'exited before its tests had finished (remove the process.exit; --test-force-exit ends a run safely)';
  return { findings: [], tests, doubt: incomplete(file, what, run.log) };
}
