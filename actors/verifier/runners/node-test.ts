import { appendFileSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { quote } from 'shell-quote';
import type { RunnerSpec } from '../../../machines/contracts/gate.ts';
import type { Exit } from '../../../machines/contracts/processes.ts';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import { installedPackageOf } from '../../../machines/policy/paths.ts';
import { fromRoot, statOf, toPosix } from '../../shared/paths.ts';
import { readLines } from '../../shared/records.ts';
import type { Launch } from '../launcher.ts';
import type { ReportedTest } from '../recorder/node-reporter.ts';
import { foldEventLog, newFootprint, unobserved } from './event-log.ts';
import { findTestFiles } from './node-test-files.ts';
import { runEach } from './one-by-one.ts';
import { doubtAbout, incomplete, locationIn, missingTool, readLog, tailOf } from './outcomes.ts';
import type { FileFinding, Runner, RunnerContext, UnitResult } from './runner.ts';

type Spec = Extract<RunnerSpec, { kind: 'node-test' }>;
type Reported<Type> = Extract<ReportedTest, { type: Type }>;

/** From this version on, `--test-timeout` bounds each test, and no longer each file. */
const FIRST_WITH_TIMEOUT_PER_TEST = 24;
/** These only repeat that something else failed. */
const ECHOES = new Set(['subtestsFailed', 'cancelledByParent']);

function numberFlag(args: string[], flag: string): number | undefined {
  return Number(args.findLast((arg) => arg.startsWith(`${flag}=`))?.slice(flag.length + 1)) || undefined;
}

function readEntries(report: string): ReportedTest[] {
  // The last line may have been cut short by an exit.
  return readLines(report).flatMap((line) => (line.endsWith('}') ? [JSON.parse(line) as ReportedTest] : []));
}

function judge(
  context: RunnerContext,
  spec: Spec,
  run: { unit: Unit; exit: Exit; entries: ReportedTest[]; log: string; exitCaller: string | undefined },
): Pick<UnitResult, 'findings' | 'doubt' | 'tests'> {
  const { root, gate } = context;
  const { unit, exit, entries, log, exitCaller } = run;
  const file = unit.id;
  const absolute = path.resolve(root, file);
  const only = <Type extends ReportedTest['type']>(type: Type): Reported<Type>[] =>
    entries.filter((entry): entry is Reported<Type> => entry.type === type);
  // Under a parent process, a file that reported no tests stands in for them, by its path.
  const isTest = ({ name }: { name: string }): boolean => path.resolve(context.cwd, name) !== absolute;
  const finished = only('test').filter(isTest);
  const failures = only('failure').filter(isTest);
  appendFileSync(
    log,
    only('output')
      .map(({ text }) => text)
      .join('') + failures.map(({ name, stack, message }) => `\n✗ ${name}\n${stack || message}\n`).join(''),
  );

  const text = statOf(absolute)?.isFile() ? readFileSync(absolute, 'utf8') : '';
  const declaresTests = /node:test/.test(text) && /\b(?:test|it|describe|suite)\s*\(/.test(text);
  const isPlainScript = finished.length === 0 && !declaresTests && /\bassert\b/.test(text);
  const tests = {
    passed: finished.filter(({ outcome }) => outcome === 'passed').length + Number(isPlainScript),
    skipped: finished.filter(({ outcome }) => outcome === 'skipped').map(({ name }) => ({ file, test: name })),
  };

  const causes = failures.filter(({ cause }) => !ECHOES.has(cause));
  const findings: FileFinding[] = (causes.length > 0 ? causes : failures).map(({ name, message, stack, place }) => ({
    file,
    test: name,
    message,
    location: locationIn(stack, root) ?? locationIn(place, root),
  }));
  if (findings.length > 0) return { findings, tests };
  const killed = doubtAbout(exit, file, log);
  if (killed) return { findings, tests, doubt: killed };
  if (exit.code !== 0) {
    const output = readLog(log);
    const absent = /Cannot find (?:package|module) '([^'./][^']*)'/.exec(output)?.[1];
    if (absent && spec.nodeArgs.some((arg) => arg.includes(`=${absent}`)))
      return { findings, tests, doubt: missingTool(absent, gate.name) };
    const message = tailOf(output) || `It exited with code ${exit.code}.`;
    return { findings: [{ file, test: file, message, location: locationIn(output, root) ?? { file } }], tests };
  }

  const hasSummary = only('summary').length > 0;
  const isEndedByItsSubject =
    exitCaller !== undefined &&
    !installedPackageOf(exitCaller) &&
    !exitCaller.endsWith(path.basename(file)) &&
    !exitCaller.endsWith(encodeURI(path.basename(file)));
  const endedEarly =
    exitCaller !== undefined
      ? !hasSummary && (declaresTests || entries.length > 0 || isEndedByItsSubject)
      : only('queued').length > only('test').length + 1 ||
        (declaresTests && only('test').length > finished.length && !context.gate.command.includes('-pattern'));
  return {
    findings,
    tests,
    doubt: endedEarly
      ? incomplete(file, 'exited before its tests had finished (look for a process.exit)', log)
      : undefined,
  };
}

/** node:test, one process for each file, as `node --test` itself would start it. */
export function nodeTestRunner(context: RunnerContext, spec: Spec): Runner {
  const { root, cwd, env, node, launcher } = context;
  const args = spec.nodeArgs.filter((arg) => !arg.startsWith('--test-concurrency'));
  const fileTimeoutMs = node.major < FIRST_WITH_TIMEOUT_PER_TEST ? numberFlag(args, '--test-timeout') : undefined;

  /** Recorded, the file runs with no parent process: that saves a start-up, and lets us order and lease each file. */
  function launchOf(file: string, report: string, events: string | undefined): Pick<Launch, 'argv' | 'env'> {
    const reporter = [
      `--test-reporter=${pathToFileURL(launcher.asset('node-reporter.js')).href}`,
      `--test-reporter-destination=${report}`,
    ];
    if (!events) return { argv: [node.file, ...args, '--test', ...reporter, file], env };
    const recorder = { role: 'test', log: events, standsInForTestParent: true } as const;
    return {
      argv: [node.file, ...args, file],
      env: launcher.recording({ ...env, NODE_TEST_CONTEXT: 'child-v8' }, recorder, reporter),
    };
  }

  async function runFile(unit: Unit, record: boolean): Promise<UnitResult> {
    const file = path.resolve(root, unit.id);
    const log = launcher.newLog(unit.id);
    const report = launcher.newScratchFile('report');
    const events = record ? launcher.newScratchFile('events') : undefined;
    const startedAtMs = launcher.nowMs();
    const clockStart = performance.now();
    // A Node that takes globs would read brackets in a file's name as one.
    const word = events || node.major < 21 ? file : fromRoot(cwd, file).replaceAll(/[[*?{(]/g, '[$&]');
    const child = await launcher.start({ ...launchOf(word, report, events), cwd, log });
    let hasTimedOut = false;
    const timer =
      fileTimeoutMs && events ? setTimeout(() => void ((hasTimedOut = true), child.kill()), fileTimeoutMs) : undefined;
    const exit = await child.exited().finally(() => clearTimeout(timer));

    const footprint = events ? newFootprint(root) : unobserved(root, 'it ran unrecorded');
    if (events) foldEventLog(footprint, events);
    footprint.add(['read', toPosix(file), true]);
    const judged = judge(context, spec, {
      unit,
      exit,
      entries: readEntries(report),
      log,
      exitCaller: footprint.exitCaller,
    });
    const late = {
      findings: [{ file: unit.id, test: unit.id, message: `It timed out after ${fileTimeoutMs} ms.` }],
      doubt: undefined,
    };
    return {
      ...judged,
      ...(hasTimedOut ? late : {}),
      unit,
      log,
      footprint,
      startedAtMs,
      durationMs: performance.now() - clockStart,
    };
  }

  return {
    async list() {
      const footprint = newFootprint(root);
      const { files, missing } = await findTestFiles(context, spec, footprint);
      const units = files.map((file) => ({
        id: fromRoot(root, file),
        files: [fromRoot(root, file)],
        command: quote(['node', ...args, '--test', fromRoot(cwd, file)]).replaceAll('\\=', '='),
      }));
      const message = `The gate "${context.gate.name}" names ${missing.join(', ')}, where there are no tests. Correct the script, or add the tests.`;
      const doubt = missing.length > 0 ? ({ code: 'NO_TESTS', message } as const) : undefined;
      return { units, findings: [], doubt, log: '', footprint, startedAtMs: Infinity };
    },
    run(units, options) {
      const atOnce = numberFlag(spec.nodeArgs, '--test-concurrency');
      return runEach(launcher, units, { ...options, atOnce }, (unit) => runFile(unit, options.record));
    },
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}
