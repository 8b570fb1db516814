import { mayHaveBeenSwapped } from '../../../shared/folder-moves.ts';
import { statOf } from '../../../shared/paths.ts';
import { signatureOf } from '../../../shared/signature.ts';
import type { Project, Specification, Vitest } from './api.ts';
import { hasForeignPlugin } from './declared-inputs.ts';

const HOOKS = ['transform', 'load', 'resolveId', 'configureVitest', 'buildEnd', 'closeBundle'] as const;
const BUILT_IN_REPORTER = /^[a-z-]+$/;

/** Code of the project's in this process may keep what it saw of a module, or have its say only as the process ends. */
export function canRunAgain(vitest: Vitest): boolean {
  return (
    vitest.config.reporters.every(
      (reporter) => Array.isArray(reporter) && BUILT_IN_REPORTER.test(String(reporter[0])),
    ) &&
    [vitest.getRootProject(), ...vitest.projects].every(
      (project) => !project.config.globalSetup?.length && !hasForeignPlugin(project, HOOKS),
    )
  );
}

function filesOf({ vite, vitenode }: Project): string[] {
  const graphs = vite.environments ? Object.values(vite.environments) : [vite];
  return [
    ...graphs.flatMap(({ moduleGraph }) => [...moduleGraph.fileToModulesMap.keys()]),
    ...Object.values(vitenode?.fetchCaches ?? {}).flatMap((cache) => [...cache.keys()]),
  ];
}

/**
 * Keeps Vite's transform of a file from one run to the next, while the file is the very same.
 * What its imports resolve to is the verifier's concern: if that may differ, this process is replaced.
 */
export class TransformCache {
  readonly #vitest: Vitest;
  readonly #tests: string[];
  /** Undefined for a file that changed while it may have been read. */
  #signatures = new Map<string, string | undefined>();

  constructor(vitest: Vitest, specifications: Specification[]) {
    this.#vitest = vitest;
    this.#tests = specifications.map(({ moduleId }) => moduleId);
  }

  /** After a run that began at this time, by the file system's clock. */
  remember(startedAtMs: number): void {
    const files = new Set([...this.#tests, ...this.#vitest.projects.flatMap(filesOf)]);
    const isSuspect = mayHaveBeenSwapped(startedAtMs);
    this.#signatures = new Map(
      [...files].map((file) => {
        const stats = statOf(file);
        return [file, stats && stats.ctimeMs < startedAtMs && !isSuspect(file) ? signatureOf(stats) : undefined];
      }),
    );
  }

  /** Before the next. `volatile` files go too. */
  dropChanged(volatile: Set<string>): void {
    for (const [file, signature] of this.#signatures) {
      const stats = statOf(file);
      if (stats && signatureOf(stats) === signature && !volatile.has(file)) continue;
      this.#vitest.invalidateFile(file);
      // Vitest 3 has a second cache, which goes by the clock.
      for (const { vitenode } of this.#vitest.projects)
        for (const cache of Object.values(vitenode?.fetchCaches ?? {})) cache.delete(file);
    }
  }
}
