import { verifierService } from '../../machines/contracts/verifier.ts';
import { neverBegun } from '../../machines/policy/reasons.ts';
import type { StartActor } from '../shared/actor.ts';
import { lastRunVersion } from '../shared/last-run.ts';
import { lazy } from '../shared/memoize.ts';
import { serve } from '../shared/messaging.ts';
import { takingTurns } from '../shared/turns.ts';
import { connectPeers, withinWriter } from './peers.ts';
import type { ReachMap } from './reach.ts';
import { Services } from './services/services.ts';
import { Verification } from './verification.ts';
import type { Vigil } from './watching/vigil.ts';

const archive = (): Promise<typeof import('./team/archive.ts')> => import('./team/archive.ts');

export const start: StartActor = (settings, send) => {
  const peers = connectPeers(send);
  const services = new Services(settings, peers, send);
  let reach: { version: string | undefined; map: ReachMap } | undefined;
  let vigil: Vigil | undefined;
  const takeTurn = takingTurns();

  /** One request at a time: the second of two for the same files then only reuses the first. */
  function inTurn<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    return takeTurn(() => {
      signal.throwIfAborted();
      return work();
    });
  }

  const receive = serve(verifierService, {
    verify(request, { signal }) {
      const arrivedAtMs = performance.now();
      return new Promise((resolve, reject) => {
        // The time limit holds for a request that is still waiting for its turn.
        const expired = new AbortController();
        const limit = setTimeout(() => {
          expired.abort();
          resolve(neverBegun(request, settings.notes));
        }, request.timeoutMs);
        inTurn(signal, async () => {
          clearTimeout(limit);
          expired.signal.throwIfAborted();
          if (request.watched) vigil ??= new (await import('./watching/vigil.ts')).Vigil(settings, peers.workspace);
          const waitedMs = performance.now() - arrivedAtMs;
          const own = withinWriter(peers, request.writer);
          return new Verification(settings, own, services, request, waitedMs, vigil).run(signal);
        })
          .then(resolve, reject)
          .finally(() => clearTimeout(limit));
      });
    },
    currency: () => vigil?.basis?.currency ?? 'settled',
    follow: () => peers.workspace.follow({ keys: vigil?.basis?.keys ?? [] }),
    // A verifier that has restarted knows of no inputs.
    rescan: async ({ hinted }) => (await vigil?.rescan(hinted)) ?? ['.'],
    cancelStaleWork: () => vigil?.edits.announce(),
    unwatch: (_, { signal }) =>
      inTurn(signal, () => {
        vigil = undefined;
        return services.endDrivers();
      }),
    async reach({ paths, tests }) {
      const { ReachMap } = await import('./reach.ts');
      const version = lastRunVersion(settings);
      if (!reach || reach.version !== version) reach = { version, map: new ReachMap(settings) };
      return reach.map.answer(paths, tests);
    },
    settle: () => takeTurn(() => services.endDrivers()),
    exportReceipts: (request, { signal }) =>
      inTurn(signal, async () => (await archive()).exportReceipts(settings, peers.workspace, request)),
    importReceipts: (request, { signal }) =>
      inTurn(signal, async () => (await archive()).importReceipts(settings, request)),
    answerJob: (request, { signal }) =>
      inTurn(signal, async () => (await archive()).answerJob(settings, peers.workspace, request)),
    why: (request, { signal }) =>
      inTurn(signal, async () => (await import('./explain.ts')).explain(settings, peers.workspace, request)),
  });
  const code = lazy(async () =>
    (await import('./serve-code.ts')).serveCode(settings, peers.workspace, services, inTurn),
  );
  return {
    receive: async (message, signal) =>
      (message.method in verifierService.methods ? receive : await code())(message, signal),
    stop: () => services.close(),
  };
};
