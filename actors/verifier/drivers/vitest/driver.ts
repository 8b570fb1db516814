// Runs in place of `vitest run`, with the project's own Vitest, configuration and arguments.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { DriverOrder } from '../../../../machines/contracts/driver.ts';
import { toPosix } from '../../../shared/paths.ts';
import { Channel, findRecorder, muted, RUN_WHOLE } from '../channel.ts';
import type { Specification, TestError, Vitest, VitestModule } from './api.ts';
import { claimsOf } from './claims.ts';
import { Collector } from './collector.ts';
import { oneForEachServer } from './declared-inputs.ts';
import { storeTransforms } from './stored-transforms.ts';
import { canRunAgain, TransformCache } from './transform-cache.ts';
import { isBeyondUs, limitsWorkers, listingOf, unitIdOf } from './units.ts';

const OLDEST_MAJOR = 3;
const FIRST_WITHOUT_MODE = 5;
/** They would replace the user's reports with ones of a partial run. */
const WRITES_A_REPORT = /^(?:JUnit|Json|HTML|Blob|GithubActions)Reporter/;

async function start(api: VitestModule, major: number, args: string[]): Promise<{ vitest: Vitest; filters: string[] }> {
  // As the command line does.
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' });
  const { filter, options } = api.parseCLI(['vitest', 'run', ...args]);
  const { exclude, ...others } = options;
  // Vitest's cache of modules on disk is no proof: it keeps an import's old target after a new file has shadowed it.
  const noCache = { fsModuleCache: false };
  const settings = {
    ...others,
    ...(exclude ? { cliExclude: [exclude].flat() } : {}),
    ...(major < FIRST_WITHOUT_MODE ? { experimental: { ...(others.experimental as object), ...noCache } } : noCache),
    watch: false,
  };
  const vitest = await api.createVitest(...(major < FIRST_WITHOUT_MODE ? ['test', settings] : [settings]));
  return { vitest, filters: filter.map((word) => path.posix.normalize(word)) };
}

/** Nothing of the user's is written, and our recording takes the place of the project's coverage. */
function prepare(vitest: Vitest, collector: Collector): void {
  const provider = {
    name: 'ues',
    initialize: () => undefined,
    resolveOptions: () => vitest.config.coverage,
    clean: () => undefined,
    onAfterSuiteRun: collector.onWorkerRecording.bind(collector),
    generateCoverage: () => undefined,
    reportCoverage: () => undefined,
  };
  Object.defineProperty(process, Symbol.for('ues.vitest.provider'), { value: provider });
  const customProviderModule = path.join(import.meta.dirname, 'vitest-provider.js');
  for (const { config } of [vitest, ...vitest.projects]) {
    Object.assign(config.coverage, { enabled: findRecorder() !== undefined, provider: 'custom', customProviderModule });
    config.snapshotOptions.updateSnapshot = 'none';
  }
  // Under jsdom and the like, Vite serves files as to a browser: none from outside the project.
  for (const { vite } of vitest.projects) vite.config.server.fs.allow.push(toPosix(customProviderModule));
  vitest.snapshot.options.updateSnapshot = 'none';
  vitest.reporters = [...vitest.reporters.filter((one) => !WRITES_A_REPORT.test(one.constructor.name)), collector];
}

/** The result makes Vitest follow an order. */
function arranger(api: VitestModule, { config, projects }: Vitest): (order: DriverOrder) => void {
  const all = [config, ...projects.map((project) => project.config)];
  const unlimited = all.some(limitsWorkers) ? [config].filter(({ maxWorkers }) => maxWorkers === undefined) : all;
  let rank = new Map<string, number>();
  // Vitest 3 would otherwise keep more workers than it may use.
  config.minWorkers ??= 1;
  const { sort } = api.BaseSequencer.prototype as { sort: (files: Specification[]) => Promise<Specification[]> };
  class InOrder extends api.BaseSequencer {
    /** The files of one unit keep Vitest's order. */
    async sort(files: Specification[]): Promise<Specification[]> {
      return (await sort.call(this, files)).sort((a, b) => (rank.get(unitIdOf(a)) ?? 0) - (rank.get(unitIdOf(b)) ?? 0));
    }
  }
  if (config.sequence.sequencer === api.BaseSequencer) config.sequence.sequencer = InOrder;
  return ({ units, workers }) => {
    for (const one of unlimited) one.maxWorkers = workers;
    rank = new Map(units.map((unit, index) => [unit, index]));
  };
}

/** Takes one order, or for as long as it may stay, one after another. Each gets workers of its own. */
async function obey(
  api: VitestModule,
  vitest: Vitest,
  all: Specification[],
  collector: Collector,
  channel: Channel,
): Promise<void> {
  const cache = channel.options.mayStay && canRunAgain(vitest) ? new TransformCache(vitest, all) : undefined;
  let order = await channel.order();
  prepare(vitest, collector);
  const arrange = arranger(api, vitest);
  arrange(order);
  await (vitest.standalone ? vitest.standalone() : vitest.init());
  for (;;) {
    const wanted = new Set(order.units);
    const chosen = all.filter((specification) => wanted.has(unitIdOf(specification)));
    const thrown: TestError[] = [];
    collector.expect(chosen);
    await vitest.runTestSpecifications(chosen, true).catch((error: TestError) => thrown.push(error));
    await (cache ? vitest.pool?.close?.() : vitest.close())?.catch((error: TestError) => thrown.push(error));
    vitest.pool = undefined;
    const findings = collector.finish(thrown);
    // What the messages have told must not be told again by the exit code, which would be held against every file.
    if (collector.hasSeenFailure) process.exitCode = 0;
    const cacheInputs = cache && thrown.length === 0 && !process.exitCode ? collector.saveCacheInputs() : undefined;
    await channel.send({ type: 'ended', findings, cacheInputs });
    if (!cache || cacheInputs === undefined) return cache && (await vitest.close());

    const { startedAtMs } = order;
    muted(() => cache.remember(startedAtMs));
    order = await channel.order();
    muted(() => cache.dropChanged(collector.globbingModules));
    arrange(order);
  }
}

async function drive(channel: Channel): Promise<void> {
  const { runnerFolder, args } = channel.options;
  const { version } = JSON.parse(readFileSync(path.join(runnerFolder, 'package.json'), 'utf8')) as { version: string };
  const major = Number.parseInt(version, 10);
  if (major < OLDEST_MAJOR) return channel.send(RUN_WHOLE);
  process.argv.splice(1, Infinity, path.join(runnerFolder, 'vitest.mjs'), 'run', ...args);
  const api = (await import(pathToFileURL(path.join(runnerFolder, 'dist/node.js')).href)) as VitestModule;
  await channel.begin();
  const { vitest, filters } = await start(api, major, args);
  const collector = new Collector(vitest, channel);
  collector.declareRunnerInputs();
  if (vitest.projects.some(({ config }) => isBeyondUs(config)) || vitest.config.shard) return channel.send(RUN_WHOLE);

  findRecorder()?.leaveModulesToDriver(claimsOf([vitest.getRootProject(), ...vitest.projects]));
  // An unrecorded run is a release or a second opinion, and takes nothing from an earlier one.
  for (const project of findRecorder() ? oneForEachServer(vitest.projects) : [])
    storeTransforms(project, channel.options.transformFolder);
  // Vitest hands transformed modules to its workers through these.
  for (const { tmpDir } of vitest.projects) if (tmpDir) findRecorder()?.ignore(tmpDir);
  findRecorder()?.setFindingTests(true);
  const all = (await vitest.globTestSpecifications(filters)).filter(({ pool }) => pool !== 'typescript');
  findRecorder()?.setFindingTests(false);
  const flags = args.filter((word) => !filters.includes(path.posix.normalize(word)) && !word.startsWith('--coverage'));
  await channel.send(listingOf(vitest, all, flags));
  await obey(api, vitest, all, collector, channel);
}

await drive(new Channel()).catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
process.exit();
