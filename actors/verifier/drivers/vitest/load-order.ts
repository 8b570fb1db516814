// The order in which a test's modules began to load. It is told only where a new relative import has no surprises.
import path from 'node:path';
import type { RecordedEvent } from '../../../../machines/contracts/recording.ts';
import { EXTENSIONS } from '../../../../machines/policy/reach/plain-resolution.ts';
import { toPosix } from '../../../shared/paths.ts';
import type { Project, Resolution, Vitest } from './api.ts';
import { fileOf, hasForeignPlugin } from './declared-inputs.ts';
import { sharesState } from './units.ts';

const HOOKS = ['resolveId', 'load', 'transform', 'applyToEnvironment'];
/** What an alias finds must start as no path does, relative or absolute. Vite has two patterns of its own. */
const BARE_NAME = /^[\w@~#$](?!:)/;
const BARE_PATTERN = /^\^(?:\\\/\?@vite\\\/|(?:[\w@~#]|\\\$)(?![?*{:]))[^|]*$/;
/** They pass over some files, or add code to each. */
const TRANSFORMER_OPTIONS = ['include', 'exclude', 'banner', 'footer'];
/** As in Vite's own list: hidden files, and extensions that are no script's. */
const DENIES_NO_MODULE = /^(?:(?:\*\*\/)?\.\w[^{]*|\*\.\{(?!.*[jt]s)[\w,]+\})$/;

function resolvesPlainly({ alias = [], extensions, mainFields, preserveSymlinks, tsconfigPaths }: Resolution): boolean {
  return (
    alias.every(({ find }) => (typeof find === 'string' ? BARE_NAME.test(find) : BARE_PATTERN.test(find.source))) &&
    extensions.toSorted().join() === EXTENSIONS.toSorted().join() &&
    !mainFields.includes('browser') &&
    !preserveSymlinks &&
    !tsconfigPaths
  );
}

function transformsEveryModule({ vite, config }: Project): boolean {
  const { esbuild, oxc = esbuild, server } = vite.config;
  const external = config.server?.deps?.external ?? [];
  return (
    oxc !== false &&
    !TRANSFORMER_OPTIONS.some((option) => oxc?.[option]) &&
    server.fs.deny.every((pattern) => DENIES_NO_MODULE.test(pattern)) &&
    // A string names a package, in one of the module directories.
    external !== true &&
    external.every((pattern) => typeof pattern === 'string') &&
    (config.deps.moduleDirectories ?? []).every((folder) => folder.includes('node_modules'))
  );
}

function loadsPlainly(vitest: Vitest, project: Project): boolean {
  const { vite, config } = project;
  const resolutions = [vite, ...Object.values(vite.environments ?? {})].map((one) => one.config.resolve);
  const isParallel = [vitest.config, config].some(({ sequence }) => sequence.setupFiles === 'parallel');
  return (
    !sharesState(config) &&
    !(isParallel && config.setupFiles.length > 1) &&
    !hasForeignPlugin(project, HOOKS) &&
    resolutions.every(resolvesPlainly) &&
    transformsEveryModule(project)
  );
}

/** `ids` are all that a worker has evaluated. What came before its setup files, such as a serializer, Vitest has forgotten. */
export function loadOrderOf(vitest: Vitest, project: Project, testFiles: string[], ids: string[]): RecordedEvent[] {
  const { root, setupFiles } = project.config;
  const entries = [...setupFiles, ...testFiles].map((file) => toPosix(path.resolve(root, file)));
  const files = ids.map((id) => toPosix(fileOf(id)));
  const start = files.findIndex((file) => entries.includes(file));
  return start >= 0 && loadsPlainly(vitest, project) ? [['load-order', [...new Set(files.slice(start))]]] : [];
}
