import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { RunnerSpec } from '../../../machines/contracts/gate.ts';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import { fromRoot, toPosix } from '../../shared/paths.ts';
import type { Launch } from '../launcher.ts';
import { foldEventLog, newFootprint, unobserved } from './event-log.ts';
import { findTestFiles, takesGlobs } from './node-test-files.ts';
import { followReport, readNodeTestRun } from './node-test-report.ts';
import { runEach } from './one-by-one.ts';
import { commandLine } from './outcomes.ts';
import type { Runner, RunnerContext, RunOptions, UnitResult } from './runner.ts';

type Spec = Extract<RunnerSpec, { kind: 'node-test' }>;

/** From this version on, `--test-timeout` bounds each test, and no longer each file. */
const FIRST_WITH_TIMEOUT_PER_TEST = 24;

function numberFlag(args: string[], flag: string): number | undefined {
  return Number(args.findLast((arg) => arg.startsWith(`${flag}=`))?.slice(flag.length + 1)) || undefined;
}

/** node:test, one process for each file, as `node --test` itself would start it. */
export function nodeTestRunner(context: RunnerContext, spec: Spec): Runner {
  const { root, cwd, env, node, launcher } = context;
  const args = spec.nodeArgs.filter((arg) => !arg.startsWith('--test-concurrency'));
  const fileTimeoutMs = node.major < FIRST_WITH_TIMEOUT_PER_TEST ? numberFlag(args, '--test-timeout') : undefined;

  /** A Node that takes globs would read the brackets in a file's name as one. */
  function wordFor(file: string): string {
    return takesGlobs(node) ? fromRoot(cwd, file).replaceAll(/[[*?{(]/g, '[$&]') : fromRoot(cwd, file);
  }

  /** Recorded, the file runs with no parent process: that saves a start-up, and lets us order and lease each file. */
  function launchOf(file: string, report: string, events: string | undefined): Pick<Launch, 'argv' | 'env'> {
    if (events) {
      const recorder = { role: 'test', log: events, testReport: report } as const;
      return {
        argv: [node.file, ...args, file],
        env: launcher.recording({ ...env, NODE_TEST_CONTEXT: 'child-v8' }, recorder),
      };
    }
    const reporter = pathToFileURL(launcher.asset('node-reporter.js')).href;
    const reporting = [`--test-reporter=${reporter}`, `--test-reporter-destination=${report}`];
    return { argv: [node.file, ...args, '--test', ...reporting, wordFor(file)], env };
  }

  async function runFile(unit: Unit, options: RunOptions): Promise<UnitResult> {
    const { record } = options;
    const file = path.resolve(root, unit.id);
    const log = launcher.newLog(unit.id);
    const report = launcher.newScratchFile('report');
    const events = record ? launcher.newScratchFile('events') : undefined;
    const startedAtMs = launcher.nowMs();
    const clockStart = performance.now();
    const child = await launcher.start({ ...launchOf(file, report, events), cwd, log });
    let timedOutAfterMs: number | undefined;
    const expire = (): void => {
      timedOutAfterMs = fileTimeoutMs;
      void child.kill();
    };
    const timer = fileTimeoutMs && record ? setTimeout(expire, fileTimeoutMs) : undefined;
    using staleness = context.edits?.cancelIfStale(
      context,
      { startedAtMs, footprint: newFootprint(root), events },
      child,
    );
    using _following = followReport(context, { file, report }, (finding) => options.onFailing?.(unit, finding, log));
    const exit = await child.exited().finally(() => clearTimeout(timer));
    const durationMs = performance.now() - clockStart;

    const footprint = events ? newFootprint(root) : unobserved(root, 'it ran unrecorded');
    if (events) foldEventLog(footprint, events);
    footprint.add(['read', toPosix(file), true]);
    const run = { file, args, exit, report, log, timedOutAfterMs, exitCaller: footprint.exitCaller };
    return {
      ...readNodeTestRun(context, run),
      unit,
      log,
      footprint,
      startedAtMs,
      durationMs,
      cancelledFor: staleness?.cancelledFor,
    };
  }

  return {
    async list() {
      const footprint = newFootprint(root);
      const { files, missing } = await findTestFiles(context, spec, footprint);
      const units = files.map((file) => ({
        id: fromRoot(root, file),
        files: [fromRoot(root, file)],
        command: commandLine(['node', ...args, '--test', wordFor(file)]),
      }));
      const message = `The gate "${context.gate.name}" names ${missing.join(', ')}, where there are no tests. Correct the script, or add the tests.`;
      const doubt = missing.length > 0 ? ({ code: 'NO_TESTS', message } as const) : undefined;
      return { units, findings: [], doubt, log: '', footprint, startedAtMs: Infinity };
    },
    run(units, options) {
      const atOnce = numberFlag(spec.nodeArgs, '--test-concurrency');
      return runEach(launcher, units, { ...options, atOnce }, (unit) => runFile(unit, options));
    },
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}
