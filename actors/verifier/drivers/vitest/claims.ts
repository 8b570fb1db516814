import path from 'node:path';
import type { DriverClaims } from '../../../../machines/contracts/recording.ts';
import type { Project } from './api.ts';
import { containersOf, fileOf } from './declared-inputs.ts';

/**
 * Vitest's own Vite reads a file once for each module that it loads. The result claims that read, and no other:
 * any further one is by another Vite in this process, and counts for every test.
 */
function awaitReads(projects: Project[]): DriverClaims['read'] {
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
      // Once a plugin has answered, no read is to come. Vite 8 says that none has by an object with no code.
      if (typeof loaded === 'string' || typeof loaded?.code === 'string') claim(file);
      return loaded;
    };
  }
  // A function with no name reads a loaded module again, for its source map.
  return (file, reader) => (reader ? claim(file) : awaited.has(file));
}

function stemOf(file: string): string {
  return file.slice(0, file.length - path.extname(file).length);
}

/** The stems that `DeclaredInputs` gives to the importer of a path, and their folder, which Vite looks for first. */
function stemsOf(id: string, importer: string | undefined, root: string): string[] {
  const target = fileOf(id);
  const from = importer !== undefined && path.isAbsolute(importer) ? path.dirname(fileOf(importer)) : root;
  const paths = path.isAbsolute(target) ? [target, path.join(root, target)] : target.startsWith('.') ? [target] : [];
  return paths
    .map((one) => path.resolve(from, one))
    .flatMap((one) => [one, stemOf(one), path.join(one, 'index'), stemOf(path.dirname(one))]);
}

/**
 * The result claims a miss only beside a path that Vitest's own Vite is resolving at that moment. Any other counts for
 * every test: behind a package's entry, with an extension of two parts, for a stylesheet, or by another Vite.
 */
function awaitMisses(projects: Project[]): DriverClaims['miss'] {
  const underWay = new Set<string[]>();
  for (const project of new Set(projects)) {
    for (const container of containersOf(project)) {
      const resolve = container.resolveId.bind(container);
      container.resolveId = (id, importer, ...more) => {
        const stems = stemsOf(id, importer, project.config.root);
        underWay.add(stems);
        return resolve(id, importer, ...more).finally(() => underWay.delete(stems));
      };
    }
  }
  return (file) => [...underWay].some((stems) => stems.includes(stemOf(file)));
}

export function claimsOf(projects: Project[]): DriverClaims {
  return { read: awaitReads(projects), miss: awaitMisses(projects) };
}
