import { existsSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import type { RecordedEvent } from '../../../../machines/contracts/recording.ts';
import { installedPackageOf, isScriptFile } from '../../../../machines/policy/paths.ts';
import { toPosix } from '../../../shared/paths.ts';
import { findRecorder } from '../channel.ts';
import { candidates, packageLookup } from '../resolution-inputs.ts';
import { TsconfigInputs } from '../tsconfig-inputs.ts';
import type { Pipeline, PluginContainer, Project } from './api.ts';

/** Plugins of Vite and Vitest themselves. `vite:react-babel` runs the project's Babel plugins, so it is not one. */
const BUILT_IN_PLUGIN = /^(?:vite:(?!react-babel|react-swc)|vitest(?::|$)|builtin:|native:|alias$|commonjs)/;
/** For any other target, esbuild may refuse syntax that it cannot lower. */
const MODERN_TARGET = /^(?:esnext|es20[2-9]\d|node(?:1[4-9]|[2-9]\d)[\d.]*)$/i;

export function hasForeignPlugin({ vite }: Project, hooks: readonly string[]): boolean {
  return vite.config.plugins.some((plugin) => !BUILT_IN_PLUGIN.test(plugin.name) && hooks.some((hook) => plugin[hook]));
}

/** Under these options a file is not parsed as its extension says, so a text that we accept may be rejected. */
function overridesSyntax({ vite: { config } }: Project): boolean {
  return [config.esbuild, config.oxc].some((options) => {
    if (!options) return false;
    const { loader, lang, supported = {}, target = [] } = options;
    const isModern = [target].flat().every((one) => typeof one === 'string' && MODERN_TARGET.test(one));
    return Boolean(loader ?? lang) || !isModern || Object.values(supported as object).includes(false);
  });
}

/** Evaluated where the recorder cannot see: a custom environment from Vitest 4 on, and what a plugin gives to `ssrLoadModule`. */
export function unseenModulesOf({ vite }: Project): string[] {
  const ofEnvironments = vite.environments?.['__vitest__']?.moduleGraph.fileToModulesMap.keys() ?? [];
  const ofPlugins = [...(vite.environments?.ssr ?? vite).moduleGraph.fileToModulesMap]
    .filter(([, modules]) => [...modules].some(({ ssrModule }) => ssrModule))
    .map(([file]) => file);
  return [...ofEnvironments, ...ofPlugins].filter(isProjectsFile);
}

function isOurs(file: string): boolean {
  return toPosix(file).startsWith(toPosix(import.meta.dirname));
}

export function isProjectsFile(file: string): boolean {
  return path.isAbsolute(file) && !isOurs(file);
}

/** One project for each Vite server. From Vitest 5 on several may share one, which must not be wrapped twice. */
export function oneForEachServer(projects: Iterable<Project>): Project[] {
  return [...new Map(Array.from(projects, (project) => [project.vite, project])).values()];
}

/** Before Vite 6, the server is its only environment. */
export function environmentsOf({ vite }: Project): Pipeline[] {
  return vite.environments ? Object.values(vite.environments) : [vite];
}

export function containersOf(project: Project): PluginContainer[] {
  return environmentsOf(project).map((one) => one.pluginContainer);
}

export function fileOf(id: string): string {
  const bare = id.replace(/[?#][^/]*$/, '');
  return bare.startsWith('file://') ? fileURLToPath(bare) : bare.replace(/^\/@fs(?=\/)/, '');
}

/**
 * Vite resolves and transforms natively, once for all tests, out of the recorder's sight.
 * This names what it must have looked at for each module, so that each test gets only its own share.
 */
export class DeclaredInputs {
  /** Modules whose transform has listed folders, how deep we cannot tell. */
  readonly globbing = new Set<string>();
  /** The files that imports have led to. */
  readonly found = new Set<string>();
  readonly #project: Project;
  /** Stands for an importer that is not known. */
  readonly #anyone: string;
  /** Specifiers by importer. */
  readonly #imports = new Map<string, Set<string>>();
  /** Importers that are no module. */
  readonly #strangers = new Set<string>();
  readonly #byImport = new Map<string, string[]>();
  readonly #tsconfigs = new TsconfigInputs();
  /** A plugin that we do not know may turn any byte of a module into behaviour. */
  readonly #countsBytes: boolean;

  constructor(project: Project) {
    this.#project = project;
    this.#anyone = path.join(project.config.root, 'index.html');
    this.#countsBytes = hasForeignPlugin(project, ['transform', 'load']) || overridesSyntax(project);
    for (const container of containersOf(project)) {
      const resolve = container.resolveId.bind(container);
      container.resolveId = async (id, importer, ...more) => {
        const isImported = importer !== undefined && path.isAbsolute(importer) && !importer.endsWith('index.html');
        if (isImported) this.#noteImport(fileOf(importer), id);
        const resolved = await resolve(id, importer, ...more);
        if (resolved) this.#noteFound(fileOf(resolved.id));
        if (resolved?.id.includes('?')) this.#noteImport(isImported ? fileOf(importer) : this.#anyone, resolved.id);
        // A computed import comes with no importer. Unless it names its module outright, any test may have made it.
        const isOutright = resolved !== null && fileOf(resolved.id).endsWith(fileOf(id));
        if (!isImported && !isOutright) this.#noteImport(this.#anyone, id);
        return resolved;
      };
    }
  }

  /** Lines for the recorder's log, for modules that the runner evaluated and files that configure it. */
  linesFor(ids: string[]): string {
    const lines = new Set<string>();
    const files = ids.map(fileOf).filter(isProjectsFile);
    for (const [index, file] of [...files, ...this.#strangers].entries()) {
      for (const specifier of [...(index < files.length ? [''] : []), ...(this.#imports.get(file) ?? [])]) {
        const key = `${specifier === '' ? file : path.dirname(file)}\0${specifier}`;
        const known = this.#byImport.get(key) ?? this.#eventsFor(file, specifier).map((event) => JSON.stringify(event));
        this.#byImport.set(key, known);
        for (const line of known) lines.add(`${line}\n`);
      }
    }
    return [...lines].join('');
  }

  /** What was worked out from the modules' texts, and from the files that there were. */
  forgetFiles(): void {
    this.#byImport.clear();
  }

  #noteFound(file: string): void {
    const unmute = findRecorder()?.mute();
    if (!this.found.has(file) && path.isAbsolute(file) && existsSync(file)) this.found.add(file);
    unmute?.();
  }

  #noteImport(importer: string, specifier: string): void {
    const isModule = environmentsOf(this.#project).some(({ moduleGraph }) =>
      moduleGraph.fileToModulesMap.has(importer),
    );
    // A plugin may resolve from any path, and tell any test of the result.
    if (!isModule || importer === this.#anyone) this.#strangers.add(importer);
    this.#imports.set(importer, (this.#imports.get(importer) ?? new Set<string>()).add(specifier));
  }

  #eventsFor(importer: string, specifier: string): RecordedEvent[] {
    const folder = path.dirname(importer);
    if (specifier === '') {
      if (installedPackageOf(toPosix(importer))) return [];
      const bytes: RecordedEvent[] = this.#countsBytes ? [['read', importer, null]] : [];
      const globbed = globbedBy(importer);
      if (globbed.length > 0) this.globbing.add(importer);
      return [...bytes, ...candidates(importer), ...this.#tsconfigs.eventsFor(folder), ...globbed];
    }
    const target = fileOf(specifier);
    if (isBuiltin(target) || target.includes('\0') || target === '' || isOurs(target)) return [];
    // With a query, such as `?raw`, a module is whatever a plugin makes of the file's bytes.
    if (specifier.includes('?') && path.isAbsolute(target) && existsSync(target)) return [['read', target, null]];
    if (target.startsWith('.')) return candidates(path.resolve(folder, target));
    const { root } = this.#project.config;
    if (path.isAbsolute(target))
      return candidates(target.startsWith(root) || existsSync(target) ? target : path.join(root, target));

    const aliased = this.#project.vite.config.resolve.tsconfigPaths ? this.#tsconfigs.pathsFor(folder, target) : [];
    return [...aliased.flatMap(candidates), ...packageLookup(folder, target)];
  }
}

/** Vite expands a glob or a computed import when it transforms, perhaps natively, perhaps from a cache. */
function globbedBy(importer: string): RecordedEvent[] {
  if (!isScriptFile(importer) || !existsSync(importer)) return [];
  const text = readFileSync(importer, 'utf8');
  const patterns = [
    ...text.matchAll(/(?:import\.meta\.glob\b[^(]*\(\s*\[?|\bimport\s*\((?=\s*`))\s*['"`](\.[^'"`]*?)(?:\*|\{|\$\{)/g),
  ];
  return patterns.map(([, prefix = '']) => [
    'list',
    path.resolve(path.dirname(importer), prefix.replace(/[^/]*$/, '')),
    null,
  ]);
}
