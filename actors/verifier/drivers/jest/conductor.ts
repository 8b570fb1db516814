import { createRequire } from 'node:module';
import path from 'node:path';
import type { RecordedEvent } from '../../../../machines/contracts/recording.ts';
import { findRecorder, type Channel } from '../channel.ts';
import type { Argv, CaseResult, Configs, FileResult, Sequencer, Test } from './api.ts';
import { logsLeftFor } from './handover.ts';
import { orphanedSnapshots } from './orphans.ts';
import { failureOf, findingOf, outcomeOf, type Outcome } from './results.ts';
import { outlivesItsRun } from './settings.ts';
import { crawledInputs, listingOf, unitIdOf } from './units.ts';

const DEFAULT_SEQUENCER = /[\\/]@jest[\\/]test-sequencer[\\/]/;

export interface Run {
  channel: Channel;
  argv: Argv;
  /** As the project wrote them. */
  given: Configs;
  /** As Jest now uses them. */
  used: Configs;
  /** The project's own. */
  sequencer: Sequencer;
}

/** Jest's sequencer, which lists the files and keeps the ordered ones; and its reporter, which tells how each ended. */
export class Conductor {
  /** Whether Jest has a reason of its own to fail. */
  hasSeenFailure = false;
  hasListed = false;
  /** Whether a timer or a promise that outlasts the run has a say in it. */
  awaitsLeftovers = false;
  readonly #run: Run;
  readonly #recorder = findRecorder()?.segments();
  /** The crawl reads the whole tree, and is over when Jest asks for an order. */
  readonly #endCrawl = this.#recorder?.mute();
  readonly #running = new Map<string, { test: Test; startedAtMs: number; isFailing?: boolean }>();

  constructor(run: Run) {
    this.#run = run;
  }

  async sort(found: Test[]): Promise<Test[]> {
    const { channel, argv, given, used, sequencer } = this.#run;
    this.#endCrawl?.();
    const contexts = [...new Set(found.map(({ context }) => context))];
    const manifest = path.join(channel.options.runnerFolder, 'package.json');
    const orphans = (await Promise.all(contexts.map((context) => orphanedSnapshots(manifest, context)))).flat();
    if (orphans.length > 0)
      throw new Error(`These snapshot files have no test file. Remove them:\n${orphans.join('\n')}`);
    const loaded = Object.keys(createRequire(import.meta.url).cache).filter((file) => file.includes('node_modules'));
    this.#recorder?.declare([
      ...loaded
        .filter((file) => !file.startsWith(import.meta.dirname))
        .map((file): RecordedEvent => ['read', file, null]),
      ...contexts.flatMap(crawledInputs),
    ]);
    const isOrderOurs = DEFAULT_SEQUENCER.test(given.globalConfig.testSequencer);
    const tests = isOrderOurs ? found : await sequencer.sort(found);
    await channel.send(listingOf(given, tests, argv, channel.options.args));
    this.hasListed = true;
    this.awaitsLeftovers = outlivesItsRun(given, tests.length);

    const { units, workers } = await channel.order();
    used.globalConfig.maxWorkers = workers;
    const byId = new Map(tests.map((test) => [this.#idOf(test), test]));
    const wanted = new Set(units);
    return (isOrderOurs ? units : [...byId.keys()].filter((id) => wanted.has(id))).flatMap((id) => byId.get(id) ?? []);
  }

  /** Our timings are of a partial, recorded run, and no use to the project's next one. */
  cacheResults(): void {}

  onTestFileStart(test: Test): Promise<void> {
    const unit = this.#idOf(test);
    this.#running.set(unit, { test, startedAtMs: performance.now() });
    return this.#run.channel.send({ type: 'started', unit });
  }

  onTestCaseResult(test: Test, result: CaseResult): void {
    const finding = failureOf(test.path, result);
    if (!finding) return;
    const unit = this.#idOf(test);
    const running = this.#running.get(unit);
    if (!running || running.isFailing) return;
    running.isFailing = true;
    void this.#run.channel.send({ type: 'failing', unit, finding });
  }

  onTestFileResult(test: Test, result: FileResult): Promise<void> {
    const outcome = outcomeOf(test.path, result, this.#run.given.globalConfig.updateSnapshot !== 'none');
    this.hasSeenFailure ||= outcome.findings.length > 0 || outcome.doubt !== undefined;
    return this.#report(test, outcome);
  }

  /** A test in the main process has ended it. That is held against this file, and not against the others. */
  onEarlyExit(code: number): void {
    const [only, ...others] = this.#running.values();
    if (!only || others.length > 0) return;
    const what = `ended the process with code ${code} before its tests had finished`;
    const { path: file } = only.test;
    const verdict =
      code === 0 ? { doubt: what } : { findings: [findingOf(this.#idOf(only.test), `It ${what}.`, file)] };
    void this.#report(only.test, { findings: [], passed: 0, skipped: [], ...verdict });
    process.exitCode = 0;
  }

  #idOf(test: Test): string {
    return unitIdOf(test, this.#run.given.configs);
  }

  #report(test: Test, outcome: Outcome): Promise<void> {
    const unit = this.#idOf(test);
    const durationMs = performance.now() - (this.#running.get(unit)?.startedAtMs ?? performance.now());
    this.#running.delete(unit);
    const eventLogs = this.#recorder ? logsLeftFor(this.#recorder, test.context.config, test.path) : [];
    return this.#run.channel.send({ type: 'finished', unit, ...outcome, durationMs, eventLogs });
  }
}
