import { verifierService } from '../../machines/contracts/verifier.ts';
import type { StartActor } from '../shared/actor.ts';
import { serve } from '../shared/messaging.ts';
import { connectPeers } from './peers.ts';
import { Services } from './services/services.ts';
import { Verification } from './verification.ts';

export const start: StartActor = (settings, send) => {
  const peers = connectPeers(send);
  const services = new Services(settings, peers);
  let turn: Promise<unknown> = Promise.resolve();

  /** One request at a time: the second of two for the same files then only reuses the first. */
  function inTurn<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const result = turn.then(() => {
      signal.throwIfAborted();
      return work();
    });
    turn = result.catch(() => undefined);
    return result;
  }

  const receive = serve(verifierService, {
    verify(request, { signal }) {
      const arrivedAtMs = performance.now();
      return inTurn(signal, () =>
        new Verification(settings, peers, services, request, performance.now() - arrivedAtMs).run(signal),
      );
    },
    settle: () => turn.then(() => undefined),
    why: (request, { signal }) =>
      inTurn(signal, async () => (await import('./explain.ts')).explain(settings, peers.workspace, request)),
  });
  return { receive, stop: () => services.close() };
};
