import type { Send } from '../../../machines/contracts/service.ts';
import { codeService, toolService } from '../../../machines/contracts/tools.ts';
import { definitionsOf } from '../../../machines/policy/search/definitions.ts';
import type { Settings } from '../../shared/actor.ts';
import { connect, serve } from '../../shared/messaging.ts';
import { readSource } from '../read-source.ts';
import type { View } from '../view.ts';
import { Navigation } from './navigation.ts';
import { compact, readEvidence } from './outputs.ts';
import { Surfaces } from './surfaces.ts';

/** The context engine's part in the agent's tools. */
export function serveTools(settings: Settings, send: Send, indexed: (signal: AbortSignal) => Promise<View>): Send {
  const verifier = connect(codeService, send);
  const navigation = new Navigation(settings.root, verifier, indexed);
  const surfaces = new Surfaces(settings);
  return serve(toolService, {
    surface: (request) => surfaces.surface(request),
    findTools: ({ run, query, tools }) => surfaces.find(run, query, tools),
    learn: ({ run, ...outcome }) => surfaces.learn(run, outcome),
    async compact({ run, env, ...output }) {
      const compaction = await compact(settings, output, env);
      const { isCompacted, savedChars, savedTokens } = compaction;
      if (isCompacted && run !== undefined) surfaces.noteEvidence(run);
      if (isCompacted)
        settings.trace.record({ type: 'compaction', run, chars: output.text.length, savedChars, savedTokens });
      return compaction;
    },
    evidence: (request) => readEvidence(settings, request),
    symbols(request) {
      const { path, text } = readSource(settings.root, request.path);
      return { path, symbols: definitionsOf(path, text) };
    },
    places: ({ relation, ...request }, { signal }) => navigation.places(relation, request, signal),
    diagnostics: ({ path }, { signal }) => verifier.diagnose(readSource(settings.root, path), signal),
  });
}
