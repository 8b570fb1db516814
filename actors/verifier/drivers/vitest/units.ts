import path from 'node:path';
import type { DriverMessage } from '../../../../machines/contracts/driver.ts';
import { fromRoot } from '../../../shared/paths.ts';
import { tempFolder } from '../channel.ts';
import type { Config, Specification, Vitest } from './api.ts';

type Listed = Extract<DriverMessage, { type: 'listed' }>;

/** Files that meet in one isolate can feel each other, and V8 reports a function there only once. */
export function sharesState({ isolate, pool, poolOptions }: Config): boolean {
  const options = poolOptions?.[pool];
  const isBuiltIn = pool === 'forks' || pool === 'threads';
  return !isBuiltIn || (options?.isolate ?? isolate) === false || Boolean(options?.singleFork ?? options?.singleThread);
}

export function unitIdOf({ project, moduleId }: Pick<Specification, 'project' | 'moduleId'>): string {
  const files = sharesState(project.config) ? 'all files' : fromRoot(process.cwd(), moduleId);
  return project.name ? `${files} [${project.name}]` : files;
}

/** Vitest 5 fills in its default, one less than the cores, which is no limit of the project's. */
export function limitsWorkers({ maxWorkers, providedOptions, fileParallelism }: Config): boolean {
  return maxWorkers !== undefined && (providedOptions?.maxWorkers !== false || fileParallelism === false);
}

function hasThresholds({ coverage }: Config): boolean {
  const names = Object.keys(coverage.thresholds ?? {});
  return coverage.enabled === true && names.some((name) => name !== 'autoUpdate' && name !== 'perFile');
}

/** Only those that Vitest has made under a random name of their own. */
function tempFoldersOf({ projects }: Vitest): string[] {
  return projects.flatMap(({ tmpDir }) =>
    tmpDir && path.resolve(tmpDir, '..') === path.resolve(tempFolder()) ? tmpDir : [],
  );
}

/** `flags` are the script's own options, which a command that reruns one file must keep. */
export function listingOf(vitest: Vitest, specifications: Specification[], flags: string[]): Listed {
  const configs = vitest.projects.map(({ config }) => config);
  const units = new Map<string, Listed['units'][number]>();
  for (const specification of specifications) {
    const id = unitIdOf(specification);
    const { name } = specification.project;
    const unit = units.get(id) ?? { id, files: [], args: [...flags, ...(name ? [`--project=${name}`] : [])] };
    unit.files.push(specification.moduleId);
    if (!sharesState(specification.project.config)) unit.args.push(fromRoot(process.cwd(), specification.moduleId));
    units.set(id, unit);
  }

  const followUps: Listed['followUps'] = [];
  if (configs.some(({ typecheck }) => typecheck?.enabled)) {
    followUps.push({ kind: 'typecheck', args: ['--typecheck.only', '--passWithNoTests', '--coverage.enabled=false'] });
  }
  if (hasThresholds(vitest.config))
    followUps.push({ kind: 'coverage', args: ['--coverage.thresholds.autoUpdate=false'] });

  const all = [vitest.config, ...configs];
  const limits = all.some(limitsWorkers) ? all.flatMap(({ maxWorkers }) => maxWorkers ?? []) : [];
  return {
    type: 'listed',
    units: [...units.values()],
    globs: configs.flatMap(({ dir, root, include, exclude, includeSource }) => {
      const query = { cwd: path.resolve(root, dir ?? '.'), exclude, dot: true };
      const inSource = includeSource?.length
        ? [{ ...query, include: includeSource, containing: 'import.meta.vitest' }]
        : [];
      return [{ ...query, include }, ...inSource];
    }),
    followUps,
    tempFolders: tempFoldersOf(vitest),
    maxWorkers: limits.length > 0 ? Math.max(...limits) : null,
    hasTeardown: all.some(({ globalSetup }) => (globalSetup?.length ?? 0) > 0),
  };
}

/** Tests in a browser cannot be recorded, nor can imports that are answered from a cache. */
export function isBeyondUs({ browser, fsModuleCache, experimental }: Config): boolean {
  return Boolean(browser?.enabled || (fsModuleCache ?? experimental?.fsModuleCache));
}
