import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import type { RecordedEvent, RecorderHandle } from '../../../../machines/contracts/recording.ts';
import { around } from '../../recorder/patch.ts';
import { during } from '../jest/during.ts';
import { ancestorsOf, candidates, packageLookup } from '../resolution-inputs.ts';
import { TsconfigInputs } from '../tsconfig-inputs.ts';

interface Options {
  extensions?: string[];
  extensionAlias?: Record<string, string[]>;
  tsconfig?: { configFile?: string; references?: unknown } | string;
}

const RESOLVER_ADDON = /[\\/]node_modules[\\/]@(?:unrs|oxc-resolver)[\\/]/;
/** Any other option, such as an alias, may send a specifier anywhere. */
const FOLLOWED = /^(?:extensions|extensionAlias|conditionNames|mainFields|builtinModules|symlinks|tsconfig)$/;
const UNFOLLOWED: RecordedEvent = ['opaque', 'its native resolver is set up in a way that cannot be followed', null];

/** The package whose manifest says where a bare specifier leads. */
function packageOf(folder: string, specifier: string): string | undefined {
  const [name = ''] = /^(?:@[^/]+\/)?[^/]+/.exec(specifier) ?? [];
  const own = ancestorsOf(folder).find((one) => existsSync(path.join(one, 'package.json')));
  const isOwn =
    own && (name.startsWith('#') || readFileSync(path.join(own, 'package.json'), 'utf8').includes(`"${name}",`));
  const installed = ancestorsOf(folder).map((one) => path.join(one, 'node_modules', name));
  return installed.find((one) => existsSync(one)) ?? (isOwn ? own : undefined);
}

function eventsFor(
  tsconfigs: TsconfigInputs,
  options: Options,
  [folder, specifier]: [string, string],
  found: string | undefined,
): RecordedEvent[] {
  const { extensions = [], extensionAlias = {}, tsconfig } = options;
  const isFollowed = ([name, value]: [string, unknown]): boolean => value === undefined || FOLLOWED.test(name);
  if (!Object.entries(options).every(isFollowed) || typeof tsconfig === 'string' || Array.isArray(tsconfig?.references))
    return [UNFOLLOWED];
  const isBare = !specifier.startsWith('.') && !path.isAbsolute(specifier);
  const project = tsconfig?.configFile === undefined ? undefined : tsconfigs.of(path.resolve(tsconfig.configFile));
  const targets = isBare ? (project?.pathsFor(specifier) ?? []) : [path.resolve(folder, specifier)];
  const holder = isBare && !isBuiltin(specifier) ? packageOf(folder, specifier) : undefined;
  // A stem does not stand for extensions of two parts, such as `.d.ts`.
  const compound = [...extensions, ...Object.values(extensionAlias).flat()].filter((one) => one.lastIndexOf('.') > 0);
  const variants = [...targets, ...(found ? [found] : [])]
    .flatMap((target) => [target, target.replace(/\.[^./\\]+$/, ''), path.join(target, 'index')])
    .flatMap((stem) => compound.map((extension): RecordedEvent => ['probe', stem + extension, null]));
  // Its manifest may name any of its files, and one that is missing leads on to the next.
  const isOpen = holder && (!found || !realpathSync(holder).includes('node_modules'));
  const everyName = { cwd: holder ?? '', include: ['**'], exclude: ['**/node_modules/**'], dot: false };
  return [
    ...(project?.events ?? []),
    ...[...targets, ...(found ? [found] : [])].flatMap(candidates),
    ...variants,
    ...(isBare ? packageLookup(folder, specifier) : []),
    ...(isOpen ? [['glob', everyName] satisfies RecordedEvent] : []),
  ];
}

/** eslint-plugin-import-x and the TypeScript resolver look for files natively, so each question's inputs are named from its shape. */
export function declareNativeResolutions(handle: RecorderHandle): void {
  handle.leaveAddonToDriver(RESOLVER_ADDON);
  const recorder = handle.segments();
  const tsconfigs = new TsconfigInputs();
  const optionsOf = new WeakMap<object, Options>();
  const remember = (proceed: (args: unknown[]) => unknown, args: unknown[]): object => {
    const resolver = proceed(args) as object;
    optionsOf.set(resolver, args[0] ?? {});
    return resolver;
  };
  const unfollowed = (proceed: (args: unknown[]) => unknown, args: unknown[]): unknown => {
    recorder.declare([UNFOLLOWED]);
    return proceed(args);
  };

  function resolve(proceed: (args: unknown[]) => unknown, args: unknown[], resolver: unknown): unknown {
    const answer = proceed(args) as { path?: string };
    const options = optionsOf.get(resolver as object) ?? {};
    const question = args as [string, string];
    recorder.declare(during(recorder.mute(), () => eventsFor(tsconfigs, options, question, answer.path)));
    return answer;
  }

  around(process, 'dlopen', (proceed, args) => {
    const result = proceed(args);
    const [{ exports }, addon] = args as [{ exports: { ResolverFactory: { prototype: object } } }, string];
    if (!RESOLVER_ADDON.test(addon)) return result;
    const { prototype } = exports.ResolverFactory;
    around(exports, 'ResolverFactory', remember);
    around(exports, 'sync', unfollowed);
    for (const name of Object.getOwnPropertyNames(prototype)) {
      if (name === 'constructor' || name === 'clearCache') continue;
      around(prototype, name, name === 'sync' ? resolve : name === 'cloneWithOptions' ? remember : unfollowed);
    }
    return result;
  });
}
