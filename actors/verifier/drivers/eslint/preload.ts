// Preloaded into the project's own `eslint` command, after the recorder. ESLint still finds the files, loads the
// configuration and decides its exit status; only the linting of a file that has passed before is left out.
import { readFileSync, writeFileSync } from 'node:fs';
import Module from 'node:module';
import path from 'node:path';
import { LINT_JOB_VARIABLE, type LintJob, type PartsReport } from '../../../../machines/contracts/parts.ts';
import type { RecorderHandle } from '../../../../machines/contracts/recording.ts';
import { lintsAlone, mayBeLeftOut } from '../../../../machines/policy/lint-reuse.ts';
import { digest } from '../../../shared/digest.ts';
import { around } from '../../recorder/patch.ts';
import { findRecorder } from '../channel.ts';
import { reuseCompiledTypeScript } from '../compiled-typescript.ts';
import { declareNativeResolutions } from './native-resolver.ts';
import { markOwnLooks, type Linting } from './own-looks.ts';
import { setupOf, type Config } from './setup.ts';

const LOADS_LINTER = /[\\/]eslint[\\/]lib[\\/]linter[\\/]index\.js$/;

function takeJob(): LintJob | undefined {
  const { env } = process;
  const file = env[LINT_JOB_VARIABLE];
  if (file === undefined) return undefined;
  const job = JSON.parse(readFileSync(file, 'utf8')) as LintJob;
  delete env[LINT_JOB_VARIABLE];
  if (job.nodeOptions === undefined) delete env.NODE_OPTIONS;
  else env.NODE_OPTIONS = job.nodeOptions;
  return job;
}

function skipPassedFiles(job: LintJob, recorder: RecorderHandle): void {
  const known = new Set(job.passed);
  const report: Omit<PartsReport, 'log'> = { passed: [], checked: [], skipped: 0 };
  const [cwd, args] = [process.cwd(), process.argv.slice(2)];
  let linting: Linting = 'nobody';
  markOwnLooks(recorder.segments(), () => linting);

  function lint(proceed: (args: unknown[]) => unknown, given: unknown[]): unknown {
    // A rule may have a linter of its own.
    if (linting !== 'nobody') return proceed(given);
    const [text, config, { filename }] = given as [string, Config, { filename: string }];
    const part = digest(`${path.relative(cwd, filename)}\0${text}`);
    if (known.has(part)) {
      report.passed.push(part);
      report.skipped++;
      return { fixed: false, messages: [], output: text };
    }
    report.checked.push(filename);
    const setup = setupOf(config, filename);
    const isAlone = setup !== undefined && lintsAlone(setup, text);
    linting = isAlone ? 'known plugins' : 'others';
    try {
      const result = proceed(given) as { fixed: boolean; messages: { severity: number }[] };
      if (isAlone && !result.fixed && mayBeLeftOut(result.messages, args)) report.passed.push(part);
      return result;
    } finally {
      linting = 'nobody';
    }
  }

  let isPatched = false;
  around(Module, '_load', (proceed, given) => {
    const loaded = proceed(given);
    const [request, parent] = given as [string, { filename?: string } | undefined];
    // The first is that of the command. A plugin may bring another ESLint.
    if (!isPatched && request === './linter' && LOADS_LINTER.test(parent?.filename ?? '')) {
      isPatched = true;
      around((loaded as { Linter: { prototype: object } }).Linter.prototype, 'verifyAndFix', lint);
    }
    return loaded;
  });
  process.on('exit', () => writeFileSync(job.report, JSON.stringify({ ...report, log: recorder.flush().log })));
}

const [job, recorder] = [takeJob(), findRecorder()];
if (recorder) declareNativeResolutions(recorder);
if (recorder && job) {
  skipPassedFiles(job, recorder);
  process.on('exit', reuseCompiledTypeScript(job.transformFolder, 'lint'));
}
