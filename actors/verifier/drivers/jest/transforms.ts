import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { threadId } from 'node:worker_threads';
import type { SegmentedRecorder } from '../../../../machines/contracts/recording.ts';
import { around } from '../../recorder/patch.ts';
import type { ScriptTransformer } from './api.ts';
import { during } from './during.ts';
import { treatmentOf, type Treatment } from './transformers.ts';

const IS_WATCHED = Symbol.for('ues.jest.transforms');

/**
 * A transformer works once for all the files of a thread, so what it reads is shared between them.
 * How far it can be trusted decides how each module counts, and whether Jest's cache on disk may answer for it.
 */
export function declareTransforms(recorder: SegmentedRecorder, sample: ScriptTransformer): void {
  const prototype = Object.getPrototypeOf(sample) as object;
  if (IS_WATCHED in prototype) return;
  Object.defineProperty(prototype, IS_WATCHED, { value: true });
  const treatments = new Map<string, Treatment>();
  const emptyCache = `${recorder.scratch}.cache-${process.pid}-${threadId}`;
  mkdirSync(emptyCache, { recursive: true });

  function treat(transformer: unknown, file: string, options: unknown): Treatment {
    const { supportsStaticESM } = options as { supportsStaticESM?: boolean };
    const key = `${(transformer as ScriptTransformer)._config.id} ${supportsStaticESM} ${file}`;
    const treatment =
      treatments.get(key) ??
      during(recorder.share(), () => treatmentOf(recorder, transformer as ScriptTransformer, file, options as object));
    treatments.set(key, treatment);
    return treatment;
  }

  for (const ending of ['', 'Async']) {
    // Every use of a module in a sandbox comes this way, even one that is answered from memory.
    around(prototype, `transform${ending}`, (proceed, args, transformer) => {
      const file = String(args[0]);
      if (treat(transformer, file, args[1]).countsBytes) recorder.declare([['read', file, true]]);
      return proceed(args);
    });
    around(prototype, `transformSource${ending}`, (proceed, args, transformer) => {
      const { isCacheSound } = treat(transformer, String(args[0]), args[2]);
      // Others run while a promise waits, and their modules would count by bytes if they were shared with it.
      const unshare = recorder.share();
      if (ending === '' || !isCacheSound) return during(unshare, () => proceed(args));
      const pending = proceed(args);
      unshare();
      return pending;
    });
    around(prototype, `_getFileCachePath${ending}`, (proceed, args, transformer) => {
      const entry = proceed(args) as string | Promise<string>;
      if (treat(transformer, String(args[0]), args[2]).isCacheSound) return entry;
      const moved = (file: string): string => path.join(emptyCache, path.basename(file));
      return typeof entry === 'string' ? moved(entry) : entry.then(moved);
    });
  }
}
