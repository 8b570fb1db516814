import path from 'node:path';
import type { ClaimRead } from '../../../../machines/contracts/recording.ts';
import type { Project } from './api.ts';
import { containersOf, fileOf } from './declared-inputs.ts';

/**
 * Vitest's own Vite reads a file once for each module that it loads. The result claims that read, and no other:
 * any further one is by another Vite in this process, and counts for every test.
 */
export function awaitReads(projects: Project[]): ClaimRead {
  const awaited = new Map<string, number>();
  const claim = (file: string): boolean => {
    const count = awaited.get(file) ?? 0;
    if (count > 0) awaited.set(file, count - 1);
    return count > 0;
  };
  for (const container of new Set(projects.flatMap(containersOf))) {
    const load = container.load.bind(container);
    container.load = async (id, ...more) => {
      const file = path.normalize(fileOf(id));
      awaited.set(file, (awaited.get(file) ?? 0) + 1);
      const loaded = await load(id, ...more);
      // A plugin has answered, so no read is to come.
      if (loaded !== null && loaded !== undefined) claim(file);
      return loaded;
    };
  }
  // A function with no name reads a loaded module again, for its source map.
  return (file, reader) => (reader ? claim(file) : awaited.has(file));
}
