import { fromPromise } from 'xstate';
import { contextEngineMachine } from '../../machines/context-engine.ts';
import { contextService } from '../../machines/contracts/context.ts';
import { governorService } from '../../machines/contracts/governor.ts';
import { verifierService } from '../../machines/contracts/verifier.ts';
import type { Layout } from '../../machines/policy/layout.ts';
import { unlessAborted } from '../shared/abort.ts';
import type { StartActor } from '../shared/actor.ts';
import { createChart } from '../shared/chart.ts';
import { lazy } from '../shared/memoize.ts';
import { connect, serve } from '../shared/messaging.ts';
import { sharedLook } from '../shared/shared-work.ts';
import { ground } from './grounding.ts';
import { locate } from './locate.ts';
import { Memory } from './memory.ts';
import { Packer } from './packer.ts';
import { openFinder } from './search/open-finder.ts';
import { Sensitivity } from './sensitivity.ts';
import { View } from './view.ts';

interface Indexed {
  view: View;
  /** The files that this update had to read. */
  indexed: number;
}

export const start: StartActor = (settings, send) => {
  const finder = openFinder(settings, connect(governorService, send));
  const sensitivity = new Sensitivity(settings);
  const memory = new Memory(settings);
  const packer = new Packer(settings, connect(verifierService, send), memory);
  let layout: Layout | undefined;
  let waiting: ((update: Promise<Indexed>) => void)[] = [];

  const look = sharedLook(async (signal): Promise<View> => {
    const view = new View(settings.root, await finder.survey(signal), layout);
    layout = view.layout;
    return view;
  });

  // An update serves all who wait, so it follows the chart's signal and not any one caller's.
  const updateIndex = fromPromise<void, unknown>(async ({ signal }) => {
    const served = waiting;
    waiting = [];
    const startMs = performance.now();
    const update = look(signal).then(async (view) => {
      const { files, indexed } = await view.survey.updateIndex(signal);
      settings.trace.record({ type: 'index', files, indexed, durationMs: Math.round(performance.now() - startMs) });
      return { view, indexed };
    });
    for (const answer of served) answer(update);
    await update;
  });
  const chart = createChart(settings.trace, contextEngineMachine.provide({ actors: { updateIndex } })).start();

  function light(signal: AbortSignal): Promise<View> {
    chart.send({ type: 'LIGHT' });
    return look(signal);
  }

  function full(signal: AbortSignal): Promise<Indexed> {
    const update = new Promise<Indexed>((resolve) => waiting.push(resolve));
    chart.send({ type: 'FULL' });
    return unlessAborted(update, signal);
  }

  const lookups = lazy(async () => new (await import('./lookups.ts')).Lookups(settings));

  const receive = serve(contextService, {
    ground: async (request, { signal }) => ground(await light(signal), sensitivity, request, signal),
    async pack(request, { signal }) {
      if (request.stage === 'FULL') {
        const { view } = await full(signal);
        return packer.pack(view, request, await view.survey.searchFull(request.task, signal), signal);
      }
      const view = await light(signal);
      const { candidates, shortfall } = await view.survey.searchLight(request.task, signal);
      return shortfall !== undefined && request.mayMoveUp
        ? { shortfall }
        : packer.pack(view, request, candidates, signal);
    },
    async search({ query }, { signal }) {
      const { view, indexed } = await full(signal);
      return { files: await view.survey.searchFull(query, signal), indexed };
    },
    locate: async (names, { signal }) => locate((await full(signal)).view, names),
    read: async (request) => (await lookups()).read(request),
    grep: async (request, { signal }) => (await lookups()).grep(request, (await light(signal)).layout.paths),
    remember: ({ task, files, env }) => memory.remember(task, files, env),
  });

  const tools = lazy(async () => {
    const { serveTools } = await import('./tools/serve-tools.ts');
    return serveTools(settings, send, async (signal) => (await full(signal)).view);
  });

  return {
    receive: async (message, signal) =>
      (message.method in contextService.methods ? receive : await tools())(message, signal),
    async stop() {
      chart.stop();
      await finder.close();
    },
  };
};
