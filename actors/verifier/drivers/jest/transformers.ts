import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { RecordedEvent, SegmentedRecorder } from '../../../../machines/contracts/recording.ts';
import { toPosix } from '../../../shared/paths.ts';
import { around } from '../../recorder/patch.ts';
import { ancestorsOf } from '../resolution-inputs.ts';
import { requireThrough, type ScriptTransformer } from './api.ts';
import { during } from './during.ts';
import { swcAliasInputs } from './swc-aliases.ts';

export interface Treatment {
  /** The transformer may turn a comment, a type or an uncalled function into behaviour. */
  countsBytes: boolean;
  /** Its cache key holds all that its output depends on. */
  isCacheSound: boolean;
}

interface Use {
  recorder: SegmentedRecorder;
  scripts: ScriptTransformer;
  /** The transformer's module. */
  entry: string;
  transformer: object;
  settings: object;
  file: string;
  /** What the sandbox supports, which a Babel configuration may ask. */
  options: object;
}

interface BabelItem {
  file?: { resolved: string };
  options?: { useBuiltIns?: unknown };
}

interface BabelCore {
  loadPartialConfig(options: object): { options: { plugins: BabelItem[]; presets: BabelItem[] } } | null;
}

interface TsJestSettings {
  isolatedModules?: boolean;
  babelJestTransformer?: unknown;
  resolvedTransformers: Record<string, { name?: string }[]>;
  parsedTsConfig: { options: { importHelpers?: boolean }; wildcardDirectories?: Record<string, unknown> };
}

const PLAIN: Treatment = { countsBytes: false, isCacheSound: true };
const UNKNOWN: Treatment = { countsBytes: true, isCacheSound: false };

const PLAIN_BABEL =
  /\/node_modules\/(?:babel-preset-jest|@babel\/(?:preset-(?:env|typescript|react|flow)|plugin-(?:syntax|transform|proposal)-[^/]+))\//;
/** They lift code out of functions, or add imports for what a function uses. */
const REARRANGING_BABEL = /\/plugin-transform-(?:runtime|react-constant-elements|react-inline-elements)\//;
const REARRANGING_SWC =
  /"(?:plugins|optimizer|externalHelpers|styledComponents|emotion|refresh)"\s*:\s*(?!\s|false|null|\[\s*\])|"minify"\s*:\s*(?:true|\{)|"mode"\s*:\s*"usage"/;

function babel({ scripts, entry, settings, file, options }: Use): Treatment {
  const { cwd, rootDir } = scripts._config;
  const { excludeJestPreset: _, ...given } = settings as { excludeJestPreset?: boolean; caller?: object };
  const supported = Object.entries(options).filter(([name]) => name.startsWith('supports'));
  const caller = { name: 'babel-jest', ...given.caller, ...Object.fromEntries(supported) };
  const core = requireThrough(entry, '@babel/core') as BabelCore;
  const loaded = core.loadPartialConfig({ cwd, root: rootDir, ...given, caller, filename: file })?.options;
  const isPlain = (item: BabelItem): boolean => {
    const source = toPosix(item.file?.resolved ?? '');
    return PLAIN_BABEL.test(source) && !REARRANGING_BABEL.test(source) && item.options?.useBuiltIns !== 'usage';
  };
  return loaded && [...loaded.plugins, ...loaded.presets].every(isPlain) ? PLAIN : UNKNOWN;
}

/** swc reads its settings natively, and leaves those beside the module out of its cache key. */
function swc({ recorder, scripts, settings, file }: Use): Treatment {
  const { configFile } = settings as { configFile?: unknown };
  const nearby = [scripts._config.cwd, ...ancestorsOf(path.dirname(file))].map((folder) => path.join(folder, '.swcrc'));
  const places = typeof configFile === 'string' ? [path.resolve(configFile), ...nearby] : nearby;
  const found = places
    .filter((place) => existsSync(place))
    .map((place) => ({ folder: path.dirname(place), text: readFileSync(place, 'utf8') }));
  const sources = [{ folder: scripts._config.cwd, text: JSON.stringify(settings) }, ...found];
  const all = sources.map(({ text }) => text).join('\n');
  recorder.declare(during(recorder.mute(), () => swcAliasInputs(file, sources)));
  if (/"plugins"\s*:\s*\[\s*\[/.test(all)) recorder.declare([['opaque', 'it used a plugin of swc', null]]);
  if (all.includes('"envs"')) recorder.declare([['env', '*']]);
  // Its own browserslist finds the targets, by files, variables and packages.
  if (sources.some(({ text }) => /"env"\s*:\s*\{/.test(text) && !text.includes('"targets"'))) {
    recorder.declare([['opaque', 'swc took its targets from browserslist', null]]);
    return UNKNOWN;
  }
  // With `baseUrl` it also resolves imports as it transforms.
  const isCacheSound = found.length === 0 && !all.includes('"baseUrl"');
  return REARRANGING_SWC.test(all) ? UNKNOWN : { countsBytes: false, isCacheSound };
}

const quietCompilers = new WeakSet<object>();

function tsJest({ recorder, scripts, entry, transformer, file }: Use): Treatment {
  // TypeScript lists every folder to expand `include`. That matters only to a type check, and then only for some names.
  const { sys } = requireThrough(entry, 'typescript') as { sys: object };
  if (!quietCompilers.has(sys)) around(sys, 'readDirectory', (go, args) => during(recorder.mute(), () => go(args)));
  quietCompilers.add(sys);

  const internals = transformer as { _configsFor(options: object): TsJestSettings };
  const settings = internals._configsFor({ config: scripts._config, cacheFS: scripts._cacheFS });
  if (!settings.isolatedModules) {
    const included = Object.keys(settings.parsedTsConfig.wildcardDirectories ?? {}).map((cwd): RecordedEvent => {
      return ['glob', { cwd, include: ['**/*.{ts,tsx,mts,cts}'], exclude: ['**/node_modules/**'], dot: true }];
    });
    // The program is handed this module's text, and keeps it for the files that follow.
    recorder.declare([['read', file, true], ...included]);
    return UNKNOWN;
  }
  const steps = Object.values(settings.resolvedTransformers).flat();
  const isPlain = steps.every(({ name }) => name === 'hoist-jest') && !settings.babelJestTransformer;
  // The module then imports tslib for what a function uses, even one that never runs.
  const { importHelpers } = settings.parsedTsConfig.options;
  return isPlain && !importHelpers && !process.env.TS_JEST_HOOKS ? PLAIN : UNKNOWN;
}

const KNOWN = { 'babel-jest': babel, '@swc/jest': swc, 'ts-jest': tsJest };

/** Reads what the transformer would read to configure itself for `file`. */
export function treatmentOf(
  recorder: SegmentedRecorder,
  scripts: ScriptTransformer,
  file: string,
  options: object,
): Treatment {
  try {
    const entry = scripts.shouldTransform(file) ? scripts._getTransformPath(file) : undefined;
    if (entry === undefined) return PLAIN;
    const { transformer = {}, transformerConfig: settings = {} } = scripts._getTransformer(file) ?? {};
    const [, judge] = Object.entries(KNOWN).find(([name]) => toPosix(entry).includes(`/node_modules/${name}/`)) ?? [];
    return judge?.({ recorder, scripts, entry, transformer, settings, file, options }) ?? UNKNOWN;
  } catch {
    // A broken configuration is for Jest to report. If it finds none, we have failed to follow it.
    recorder.declare([['opaque', 'its transformer could not be followed', null]]);
    return UNKNOWN;
  }
}
