import path from 'node:path';
import { LRUCache } from 'lru-cache';
import * as z from 'zod/mini';
import type { FoundTools, SurfaceRequest, ToolInfo, ToolSurface } from '../../../machines/contracts/tools.ts';
import { DESCRIPTION_LEARNER, TOOL_BOUNDS } from '../../../machines/policy/tools/bounds.ts';
import { isAlwaysShown, searchTools } from '../../../machines/policy/tools/capabilities.ts';
import { describeTool } from '../../../machines/policy/tools/descriptions.ts';
import { DescriptionSample, learnedProfile, learnerKey } from '../../../machines/policy/tools/learner.ts';
import { guardPrefix, prefixKey, prefixOf, type Prefix } from '../../../machines/policy/tools/prefix.ts';
import { hydrate, routeTools, type Usage } from '../../../machines/policy/tools/routing.ts';
import type { Settings } from '../../shared/actor.ts';
import { readRecord, writeRecord } from '../../shared/records.ts';

interface Session extends Usage {
  /** A sample that waits for the verifier. */
  pending?: Pick<DescriptionSample, 'key' | 'profile'>;
}

/** What each run has been shown, what each model was last sent, and what has been learned of descriptions. */
export class Surfaces {
  readonly #settings: Settings;
  readonly #samplesFile: string;
  readonly #sessions = new LRUCache<string, Session>({
    max: TOOL_BOUNDS.sessions,
    memoMethod: () => ({ hydrated: [], hasEvidence: false }),
  });
  readonly #prefixes = new LRUCache<string, Prefix>({ max: TOOL_BOUNDS.sessions });

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#samplesFile = path.join(settings.stateFolder, 'tools', 'samples');
  }

  surface(request: SurfaceRequest): ToolSurface {
    const { tools, standing, provider, model, systemPrompt } = request;
    const { root, user, trace } = this.#settings;
    const routed = standing ? routeTools(tools, standing, this.#sessions.memo(standing.run)) : tools;
    const names = routed.map(({ name }) => name);
    const profile = user.toolDescriptions === 'auto' ? this.#learnedProfile(request, names) : user.toolDescriptions;
    const shown = routed.map((tool) => ({ name: tool.name, ...describeTool(tool, profile) }));
    const deferred = tools.map(({ name }) => name).filter((name) => !names.includes(name));

    const [key, now] = [prefixKey(root, provider, model), prefixOf(shown, systemPrompt)];
    const executionProfile = standing?.budget.executionProfile ?? 'BALANCED';
    const drift = guardPrefix(this.#prefixes.get(key), now, executionProfile, user.prefixDriftBudget);
    this.#prefixes.set(key, now);
    trace.record({ type: 'surface', run: standing?.run, shown: names, deferred: deferred.length, profile, ...drift });
    return { shown, deferred, cap: standing?.budget.maxAdvertisedTools ?? null, profile, prefix: { ...drift, key } };
  }

  find(run: string | undefined, query: string, tools: ToolInfo[]): FoundTools {
    const found = searchTools(query, tools);
    if (run !== undefined) {
      const session = this.#sessions.memo(run);
      const names = found.filter((tool) => !isAlwaysShown(tool)).map(({ name }) => name);
      session.hydrated = hydrate(session.hydrated, names);
    }
    return { found };
  }

  noteEvidence(run: string): void {
    this.#sessions.memo(run).hasEvidence = true;
  }

  learn(run: string, outcome: Omit<DescriptionSample, 'key' | 'profile'>): void {
    const session = this.#sessions.get(run);
    if (!session?.pending) return;
    const samples = [...this.#samples, { ...session.pending, ...outcome }];
    writeRecord(this.#samplesFile, samples.slice(-DESCRIPTION_LEARNER.keptSamples));
    session.pending = undefined;
  }

  get #samples(): DescriptionSample[] {
    return readRecord(this.#samplesFile, z.array(DescriptionSample)) ?? [];
  }

  #learnedProfile({ standing, model }: SurfaceRequest, shown: string[]): ToolSurface['profile'] {
    if (!standing) return 'full';
    const key = learnerKey(model, standing, shown);
    const profile = learnedProfile(standing, key, this.#samples);
    this.#sessions.memo(standing.run).pending = { key, profile };
    return profile;
  }
}
