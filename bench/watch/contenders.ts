import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { Place } from '../shared/run-command.ts';
import type { Checkout } from '../subjects/prepare.ts';
import { WatcherProcess } from './watcher-process.ts';

export interface Answer {
  hasPassed: boolean;
  filesRun: number;
  /** On the clock of `performance`. Undefined where the watcher took no notice of the edit. */
  atMs: number | undefined;
  /** A command that repeats the first failure. */
  rerun?: string | undefined;
}

export interface Contender extends AsyncDisposable {
  answer(): Promise<Answer>;
}

const Verdict = z.object({
  verdict: z.enum(['PASS', 'FAIL', 'UNVERIFIED']),
  reasons: z.array(z.object({ code: z.string(), message: z.string() })),
  ran: z.array(z.string()),
  failures: z.array(z.object({ rerun: z.string() })),
});

export function watchWithUes(
  cli: string,
  place: Place,
  nodeArgs: string[] = [],
): Contender & { process: WatcherProcess } {
  const watcher = new WatcherProcess(
    [...nodeArgs, resolve(cli), 'watch', '--json'],
    place,
    nodeArgs.length > 0 ? 'ipc' : 'ignore',
  );
  return {
    process: watcher,
    async answer() {
      const { verdict, reasons, ran, failures } = Verdict.parse(await watcher.next());
      // A real commit may delete a test, and its author would accept that.
      const isDoubtful = verdict === 'UNVERIFIED' && reasons.some(({ code }) => code !== 'WEAKENED_TESTS');
      if (isDoubtful) throw new Error(`ues watch said UNVERIFIED: ${reasons[0]?.message}`);
      return {
        hasPassed: verdict !== 'FAIL',
        filesRun: ran.length,
        atMs: performance.now(),
        rerun: failures[0]?.rerun,
      };
    },
    [Symbol.asyncDispose]: () => watcher[Symbol.asyncDispose](),
  };
}

const MARK = 'bench: ';
/** The only reporter, so the runner spends nothing on printing. */
const REPORTER = `export default class {
  say = (value) => process.stdout.write('\\n${MARK}' + JSON.stringify(value) + '\\n');
  onTestRunStart() { this.say('started'); }
  onTestRunEnd(modules, errors) { this.say({ hasPassed: errors.length === 0 && modules.every((one) => one.ok()), filesRun: modules.length }); }
  onRunStart() { this.say('started'); }
  onRunComplete(_, results) { this.say({ hasPassed: results.numFailedTestSuites === 0, filesRun: results.numTotalTestSuites }); }
}`;
const Ending = z.object({ hasPassed: z.boolean(), filesRun: z.number() });
/** A runner says nothing of a file that no test imports. */
const NOTICE_MS = 10_000;

export function watchWithRunner(runner: 'vitest' | 'jest', checkout: Checkout, workers: number): Contender {
  const reporter = join(checkout.scratch, 'reporter.mjs');
  writeFileSync(reporter, REPORTER);
  const flag = runner === 'jest' ? '--reporters' : '--reporter';
  const args = [`node_modules/.bin/${runner}`, '--watch', `--maxWorkers=${workers}`, `${flag}=${reporter}`];
  const watcher = new WatcherProcess(args, checkout);
  let start: Promise<unknown> | undefined;
  // Jest begins with only the files that git sees as changed.
  let isFirst = runner === 'vitest';
  return {
    async answer() {
      start ??= watcher.next(MARK);
      const hasStarted = await Promise.race([start, ...(isFirst ? [] : [sleep(NOTICE_MS, false, { ref: false })])]);
      if (!hasStarted) return { hasPassed: true, filesRun: 0, atMs: undefined };
      [start, isFirst] = [undefined, false];
      return { ...Ending.parse(await watcher.next(MARK)), atMs: performance.now() };
    },
    [Symbol.asyncDispose]: () => watcher[Symbol.asyncDispose](),
  };
}
