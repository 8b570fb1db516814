import { appendFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { DriverMessage } from '../../../../machines/contracts/driver.ts';
import type { RecordedEvent } from '../../../../machines/contracts/recording.ts';
import { toPosix } from '../../../shared/paths.ts';
import { findRecorder, type Channel } from '../channel.ts';
import type { Project, Specification, TestCase, TestError, TestModule, Vitest } from './api.ts';
import { DeclaredInputs, oneForEachServer, unseenModulesOf } from './declared-inputs.ts';
import { dotenvInputs } from './dotenv-inputs.ts';
import { watchForeignRequests } from './foreign-requests.ts';
import { loadOrderOf } from './load-order.ts';
import { failureOf, findingOf, resultOf, type ModuleResult } from './results.ts';
import { unitIdOf } from './units.ts';

type Late = Extract<DriverMessage, { type: 'ended' }>['findings'];

interface WorkerRecording {
  coverage: { log?: string; modules?: string[] };
  testFiles: string[];
  projectName?: string;
}

interface Progress {
  specifications: Specification[];
  results: ModuleResult[];
  /** For each file, its worker's log; null where the worker had no recorder. */
  eventLogs: (string | null)[];
  isFailing?: boolean;
}

/** The runner losing a worker says nothing about the tests. */
const WORKER_LOST = /Worker exited unexpectedly|Worker \w+ emitted error|Channel closed|Terminating worker thread/;

/** Joins each file's result with its worker's recording, and reports a unit once it has both for all its files. */
export class Collector {
  readonly #vitest: Vitest;
  readonly #channel: Channel;
  readonly #wouldWriteSnapshots: boolean;
  readonly #declared: Map<Project, DeclaredInputs>;
  readonly #requested: Map<Project, Set<string>>;
  readonly #unfinished = new Map<string, Progress>();
  #ended = new WeakSet<TestModule>();
  readonly #started = new Set<string>();
  /** All that has been declared, in any run. */
  readonly #lines = new Set<string>();
  #isAllDeclared = true;
  #specifications: Specification[] = [];
  #runnerFilesDeclared = -1;
  /** Whether Vitest has a reason of its own to exit with 1. */
  hasSeenFailure = false;

  constructor(vitest: Vitest, channel: Channel) {
    this.#vitest = vitest;
    this.#channel = channel;
    this.#wouldWriteSnapshots = vitest.config.snapshotOptions.updateSnapshot !== 'none';
    const projects = findRecorder() ? new Set([vitest.getRootProject(), ...vitest.projects]) : [];
    this.#declared = new Map([...projects].map((project) => [project, new DeclaredInputs(project)]));
    const byServer = new Map(oneForEachServer(projects).map((one) => [one.vite, watchForeignRequests(one)]));
    this.#requested = new Map([...projects].map((project) => [project, byServer.get(project.vite) ?? new Set()]));
  }

  expect(specifications: Specification[]): void {
    this.#specifications = specifications;
    this.#ended = new WeakSet();
    this.#started.clear();
    this.hasSeenFailure = false;
    for (const declared of this.#declared.values()) declared.forgetFiles();
    for (const specification of specifications) {
      const id = unitIdOf(specification);
      const progress = this.#unfinished.get(id) ?? { specifications: [], results: [], eventLogs: [] };
      progress.specifications.push(specification);
      this.#unfinished.set(id, progress);
    }
  }

  onTestModuleQueued(module: TestModule): void {
    const unit = unitIdOf(module);
    if (!this.#started.has(unit)) void this.#channel.send({ type: 'started', unit });
    this.#started.add(unit);
  }

  onTestCaseResult(test: TestCase): void {
    const finding = failureOf(test);
    if (!finding) return;
    const unit = unitIdOf(test.module);
    const progress = this.#unfinished.get(unit);
    if (!progress || progress.isFailing) return;
    progress.isFailing = true;
    void this.#channel.send({ type: 'failing', unit, finding });
  }

  /** Vitest 3 reports no end for a file that fails to load. */
  onTestModuleCollected(module: TestModule): void {
    if (module.errors().length > 0) this.onTestModuleEnd(module);
  }

  onTestModuleEnd(module: TestModule): void {
    if (this.#ended.has(module)) return;
    this.#ended.add(module);
    this.hasSeenFailure ||= module.state() === 'failed';
    const name = path.relative(process.cwd(), module.moduleId);
    this.#unfinished.get(unitIdOf(module))?.results.push(resultOf(module, name, this.#wouldWriteSnapshots));
    this.#reportIfWhole(unitIdOf(module));
  }

  onWorkerRecording({ coverage, testFiles, projectName }: WorkerRecording): void {
    const project = this.#vitest.projects.find(({ name }) => name === (projectName ?? ''));
    if (!project) return;
    const { log, modules = [] } = coverage;
    if (log) {
      const unseen = unseenModulesOf(project);
      const reads = unseen.map((file): RecordedEvent => ['read', file, null]);
      const order = loadOrderOf(this.#vitest, project, testFiles, modules);
      this.#declare(project, log, [...modules, ...unseen], [...reads, ...order]);
    }
    for (const file of testFiles) {
      const unit = unitIdOf({ project, moduleId: path.resolve(project.config.root, file) });
      this.#unfinished.get(unit)?.eventLogs.push(coverage.log ?? null);
      this.#reportIfWhole(unit);
    }
  }

  /** The configuration's own imports, what global setup has loaded into this process, and what others have asked of Vite. */
  declareRunnerInputs(): void {
    const own = findRecorder()?.flush();
    if (!own) return;
    const count = [...this.#requested.values()].reduce((sum, { size }) => sum + size, own.modules.length);
    if (count === this.#runnerFilesDeclared) return;
    this.#runnerFilesDeclared = count;
    for (const [project, requested] of this.#requested) {
      const configFiles = project.vite.config.configFileDependencies.map((file) => path.resolve(file));
      const unmute = findRecorder()?.mute();
      const configFolder = project.vite.config.configFile
        ? path.dirname(project.vite.config.configFile)
        : project.config.root;
      const events = [
        ...configFiles.map((file) => ['read', file, true]),
        ...[...requested].map((file) => ['read', file, null]),
        ...['vitest.workspace', 'vitest.projects'].map((name) => ['stem', path.join(configFolder, name)]),
        ...dotenvInputs(project),
      ];
      appendFileSync(own.log, events.map((event) => `${JSON.stringify(event)}\n`).join(''));
      unmute?.();
      this.#declare(project, own.log, [...configFiles, ...own.modules, ...requested]);
    }
  }

  /** Reports the units that have results but no recording, and returns the errors that no test owns. */
  finish(thrown: TestError[]): Late {
    for (const [unit, { results, specifications }] of this.#unfinished) {
      if (results.length === specifications.length || results.some(({ findings }) => findings.length > 0))
        this.#report(unit);
    }
    // A global teardown may have loaded more.
    this.declareRunnerInputs();
    this.hasSeenFailure ||= this.#vitest.state.getUnhandledErrors().length > 0;
    return this.#errorsOutsideTests(thrown);
  }

  get globbingModules(): Set<string> {
    return new Set([...this.#declared.values()].flatMap(({ globbing }) => [...globbing]));
  }

  /** Writes a log of what Vite has resolved and transformed by. Undefined if that is not all known, or if this process holds a module of the project's. */
  saveCacheInputs(): string | undefined {
    const own = findRecorder()?.flush();
    const hasRunProjectCode = own?.modules.some((id) => !id.includes(toPosix(import.meta.dirname)));
    if (!own || hasRunProjectCode || !this.#isAllDeclared || this.#unfinished.size > 0) return undefined;
    const found = [...this.#declared.values()].flatMap((declared) => [...declared.found]);
    // A file that has gone leaves no time behind, so the log says that it was there.
    const events = [['start', 'transforms', 'runner'], ...found.map((file) => ['probe', file, true])];
    writeFileSync(
      `${own.log}.transforms`,
      [...events.map((event) => JSON.stringify(event)), ...this.#lines, ''].join('\n'),
    );
    return `${own.log}.transforms`;
  }

  #errorsOutsideTests(thrown: TestError[]): Late {
    const unhandled = this.#vitest.config.dangerouslyIgnoreUnhandledErrors
      ? []
      : this.#vitest.state.getUnhandledErrors();
    return [...unhandled, ...thrown]
      .filter(({ message, cause }) => !WORKER_LOST.test(`${message} ${cause?.message}`))
      .flatMap((error) => {
        const owners = this.#specifications.filter(({ moduleId }) => moduleId === error.VITEST_TEST_PATH);
        const finding = findingOf('an error outside any test', error, owners[0]?.moduleId);
        return owners.length > 0 ? owners.map((owner) => ({ ...finding, unit: unitIdOf(owner) })) : [finding];
      });
  }

  #declare(project: Project, log: string, modules: string[], more: RecordedEvent[] = []): void {
    const unmute = findRecorder()?.mute();
    const lines = this.#declared.get(project)?.linesFor(modules) ?? '';
    appendFileSync(log, lines + more.map((event) => `${JSON.stringify(event)}\n`).join(''));
    if (this.#channel.options.mayStay) for (const line of lines.split('\n')) if (line !== '') this.#lines.add(line);
    unmute?.();
  }

  #reportIfWhole(unit: string): void {
    const progress = this.#unfinished.get(unit);
    if (!progress || progress.results.length < progress.specifications.length) return;
    if (!findRecorder() || progress.eventLogs.length >= progress.specifications.length) this.#report(unit);
  }

  #report(unit: string): void {
    const { results = [], eventLogs = [], specifications = [] } = this.#unfinished.get(unit) ?? {};
    this.#unfinished.delete(unit);
    this.declareRunnerInputs();
    const isRecorded = eventLogs.length >= specifications.length && !eventLogs.includes(null);
    this.#isAllDeclared &&= isRecorded;
    const failures = results.flatMap(({ findings }) => findings);
    // Told now, because a run that is cancelled has no end at which to tell them.
    const errors = this.#errorsOutsideTests([]).filter((finding) => (finding.unit ?? unit) === unit);
    void this.#channel.send({
      type: 'finished',
      unit,
      findings: failures.length > 0 ? failures : errors,
      doubt: results.find(({ doubt }) => doubt)?.doubt,
      passed: results.reduce((sum, { passed }) => sum + passed, 0),
      skipped: results.flatMap(({ skipped }) => skipped),
      durationMs: results.reduce((sum, { durationMs }) => sum + durationMs, 0),
      eventLogs: isRecorded ? [...new Set(eventLogs.filter((log) => log !== null))] : [],
    });
  }
}
