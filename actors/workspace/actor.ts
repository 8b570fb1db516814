import path from 'node:path';
import { fromCallback, fromPromise, waitFor } from 'xstate';
import { governorService } from '../../machines/contracts/governor.ts';
import { inputKey, splitKey, TreeQuery } from '../../machines/contracts/inputs.ts';
import { workspaceService } from '../../machines/contracts/workspace.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { isScriptFile } from '../../machines/policy/paths.ts';
import { workspaceMachine } from '../../machines/workspace.ts';
import type { StartActor } from '../shared/actor.ts';
import { createChart } from '../shared/chart.ts';
import { digest } from '../shared/digest.ts';
import { git, splitNul } from '../shared/git.ts';
import { treeOfHead } from '../shared/head-tree.ts';
import { lazy } from '../shared/memoize.ts';
import { connect, serve } from '../shared/messaging.ts';
import { statOf } from '../shared/paths.ts';
import type { Content } from './code-index.ts';
import { FileHashes } from './file-hashes.ts';
import { openPool } from './pool.ts';
import type { Reading } from './readings.ts';
import { narrow, Snapshot } from './snapshot.ts';
import { Summaries } from './summaries.ts';
import { touchesSince } from './touches.ts';
import { readTree, type Tree } from './tree.ts';
import type { Watcher } from './watcher.ts';

const KEPT_TREES = 4;

function inColumns(readings: Reading[]): { digests: string[]; changedAtMs: number[] } {
  return { digests: readings.map((one) => one.digest), changedAtMs: readings.map((one) => one.changedAtMs) };
}

export const start: StartActor = (settings, send) => {
  const { root, stateFolder, gitTop } = settings;
  const governor = connect(governorService, send);
  const pool = openPool(settings, governor);
  const hashStore = path.join(stateFolder, 'hashes', digest(root));
  const hashes = new FileHashes(hashStore, pool);
  const sources = { root, hashes, summaries: new Summaries(root, hashStore) };
  let snapshot: Snapshot | undefined;
  let watcher: Watcher | undefined;
  /** Newest first, to tell what a run changed. */
  let earlierTrees: { readAtMs: number; tree: Tree }[] = [];

  async function ignored(paths: string[]): Promise<string[]> {
    if (!gitTop || paths.length === 0) return [];
    const check = git(root, ['check-ignore', '-z', '--stdin'], { input: paths.join('\0'), alsoAccept: 1 });
    // Where git cannot say, nothing is ignored, which only runs more.
    return check.then(splitNul, () => []);
  }

  async function topOfTree(): Promise<string> {
    return gitTop === root || (await ignored(['.'])).length > 0 ? root : (gitTop ?? root);
  }

  async function readWholeTree(): Promise<Tree> {
    const top = await topOfTree();
    const readAtMs = Date.now();
    const tree = await readTree(root, top, hashes);
    earlierTrees = [{ readAtMs, tree }, ...earlierTrees].slice(0, KEPT_TREES);
    return tree;
  }

  const machine = workspaceMachine.provide({
    actors: {
      openSnapshot: fromPromise(async ({ input }) => {
        snapshot = new Snapshot(input.generation, { ...sources, readTree: readWholeTree });
      }),
      watchInputs: fromCallback(({ sendBack }) => watcher?.watchInputs(() => sendBack({ type: 'BLIND' }))),
      watchTree: fromCallback(({ sendBack }) => watcher?.watchTree(() => sendBack({ type: 'BLIND' }))),
    },
    actions: {
      poll: () => watcher?.poll(),
      closeSnapshot() {
        snapshot = undefined;
        earlierTrees = [];
        hashes.save();
      },
    },
  });
  const chart = createChart(settings.trace, machine).start();

  async function current(type: 'CAPTURE' | 'READ' = 'READ'): Promise<Snapshot> {
    chart.send({ type });
    await waitFor(chart, (state) => state.matches({ snapshot: 'current' }));
    return snapshot ?? current();
  }

  async function watching(): Promise<Watcher> {
    const module = await import('./watcher.ts');
    watcher ??= new module.Watcher(settings, topOfTree);
    chart.send({ type: 'WATCH' });
    return watcher;
  }

  /** Each module with the content to parse, unless it can only count by its bytes. */
  async function withSources<T extends { path: string }>(
    modules: T[],
  ): Promise<(T & { source: Content | undefined })[]> {
    const seen = await (await current()).observe(modules.map((module) => inputKey('file', module.path)));
    return modules.map((module, index) => {
      const file = path.resolve(root, module.path);
      const stats = isScriptFile(file) ? statOf(file) : undefined;
      const isParsable = stats?.isFile() && stats.size <= LIMITS.parsedFileBytes;
      return {
        ...module,
        source: isParsable ? { file, form: 'source', digest: seen[index]?.digest ?? '' } : undefined,
      };
    });
  }

  const outlineStore = path.join(stateFolder, 'outlines');
  const index = lazy(async () => new (await import('./code-index.ts')).CodeIndex(outlineStore, pool));
  const baselines = lazy(async () => new (await import('./baseline.ts')).Baselines(settings, pool));
  const pins = lazy(async () => new (await import('./pins.ts')).Pins(settings));

  const receive = serve(workspaceService, {
    capture: async () => ({ generation: (await current('CAPTURE')).generation }),
    release: () => chart.send({ type: 'RELEASE' }),
    async observe({ keys }) {
      const view = await current();
      return { generation: view.generation, ...inColumns(await view.observe(keys)) };
    },
    summarize: async ({ title, keys, digests }) => sources.summaries.keep(title, keys, digests, await current()),
    isWhole: async () => (await current()).isWhole(),
    async list() {
      await (await current()).tree();
    },
    async look({ keys }) {
      const view = new Snapshot(0, { ...sources, readTree: async () => readTree(root, await topOfTree(), hashes) });
      return inColumns(await view.observe(keys));
    },
    hint: async (_, { signal }) => (await watching()).hints.next(signal),
    follow: async ({ keys }) => await watcher?.follow(keys),
    async unwatch() {
      // A call that is still loading the watcher must not start it afterwards.
      await import('./watcher.ts');
      chart.send({ type: 'UNWATCH' });
      watcher = undefined;
    },
    glob: async (query) => (await current()).glob(query),
    compareCode: async (modules) => (await index()).compareAll(await withSources(modules)),
    checkProvisos: async (claims) =>
      (await index()).checkAll(claims, {
        observe: async (keys) => (await current()).observe(keys),
        sourcesOf: async (paths) =>
          (await withSources(paths.map((file) => ({ path: file })))).map(({ source }) => source),
      }),
    traceCode: async (modules) => (await index()).traceAll(await withSources(modules)),
    async touched({ key, sinceMs }) {
      const query = TreeQuery.parse(JSON.parse(splitKey(key)[1]));
      const before = earlierTrees.find(({ readAtMs }) => readAtMs < sinceMs)?.tree;
      const now = await narrow(await (await current()).tree(), query);
      const touches = touchesSince(sinceMs, now, before && (await narrow(before, query)));
      const isIgnored = new Set(await ignored(touches.map((touch) => touch.path)));
      return touches.map((touch) => ({ ...touch, isIgnored: isIgnored.has(touch.path) }));
    },
    ignored,
    headTree: () => treeOfHead(root),
    pin: async (request, { signal }) => (await pins()).take(request, signal),
    pinnedTree: async (pin) => (await pins()).tree(pin),
    freeze: async (_, { signal }) => (await pins()).freeze(signal),
    changesSince: async (pin, { signal }) => (await pins()).changes(pin, signal),
    unpin: async (pin) => (await pins()).release(pin),
    baselineChanges: async ({ tree }) => (await baselines()).changes(tree, await current()),
    baselineVersions: async ({ tree, paths }) => (await baselines()).versions(tree, paths, await current()),
    baselineDigests: async ({ tree, paths }) => (await baselines()).digests(tree, paths),
    async copyBaseline({ tree, folder, timeoutMs }) {
      const signal = AbortSignal.timeout(timeoutMs);
      const top = gitTop ?? root;
      const copy = await (await import('./baseline-copy.ts')).copyBaseline(top, tree, folder, signal);
      return { root: path.join(copy, path.relative(top, root)) };
    },
  });

  return {
    receive,
    async stop() {
      chart.stop();
      await pool.close();
    },
  };
};
