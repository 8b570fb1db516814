import { LRUCache } from 'lru-cache';
import { advisorService, type Advice, type ConsultRequest } from '../../machines/contracts/advisor.ts';
import { contextService } from '../../machines/contracts/context.ts';
import { governorService } from '../../machines/contracts/governor.ts';
import { observerService } from '../../machines/contracts/observer.ts';
import { POOL } from '../../machines/policy/advisor/bounds.ts';
import { turnAdjustmentOf } from '../../machines/policy/advisor/learner.ts';
import type { StartActor } from '../shared/actor.ts';
import { connect, serve } from '../shared/messaging.ts';
import { Consult } from './consultation.ts';
import { Lane } from './lane.ts';
import { Learner } from './learner.ts';
import { Pool } from './pool.ts';
import { openProvider } from './providers/open-provider.ts';
import { readSamples } from './samples.ts';
import { redactorSource } from './secrets.ts';

export const start: StartActor = (settings, send) => {
  const provider = openProvider(settings, send);
  const lane = new Lane(provider, settings);
  const pool = new Pool(provider, settings.trace);
  const learner = new Learner(settings);
  const cache = new LRUCache<string, Advice>({ max: POOL.cachedAdvice, ttl: POOL.cacheMs });
  const [governor, context] = [connect(governorService, send), connect(contextService, send)];
  const redactorFor = redactorSource(settings);

  async function consultationOf(request: ConsultRequest, signal: AbortSignal): Promise<Consult> {
    const redactor = await redactorFor(request.brief, signal);
    return new Consult({ settings, redactor, lane, pool, learner, cache, governor, context }, request);
  }

  const receive = serve(advisorService, {
    consult: async (request, { signal }) => await (await consultationOf(request, signal)).run(signal),
    rehearse: async (request, { signal }) => await (await consultationOf(request, signal)).rehearse(signal),
    learn: ({ session, changed, ...result }) => learner.resolve(session, result, changed),
    async leave({ session }) {
      learner.forget(session);
      await pool.leave(session);
    },
    async status(_, { signal }) {
      const { advisorMode: mode } = settings.user;
      // A browser starts only for a question.
      if (mode !== 'off' && provider.name !== 'browser') await lane.look(signal);
      const samples = readSamples(settings);
      return {
        mode,
        provider: provider.name,
        model: provider.model,
        address: provider.address,
        ...lane.latest,
        contextTokens: lane.window,
        pool: pool.usage,
        learner: { samples: samples.length, pending: learner.pending, turnAdjustment: turnAdjustmentOf(samples) },
        notes: settings.notes,
      };
    },
    async login({ id }, { signal }) {
      using _writer = await pool.claim(id, signal);
      const notices: Promise<unknown>[] = [];
      const observation = await provider.login(signal, (text) => {
        notices.push(
          connect(observerService, send)
            .report({ progress: { verification: id, type: 'note', text } })
            .catch(() => undefined),
        );
      });
      lane.observe(observation);
      await Promise.all([...notices, pool.leave(id)]);
      return observation;
    },
    close: () => lane.close(),
  });
  return { receive, stop: () => lane.close() };
};
