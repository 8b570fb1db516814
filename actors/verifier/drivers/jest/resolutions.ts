import path from 'node:path';
import type { RecordedEvent, SegmentedRecorder } from '../../../../machines/contracts/recording.ts';
import { around, before } from '../../recorder/patch.ts';
import { ancestorsOf, candidates, packageLookup } from '../resolution-inputs.ts';
import { requireThrough, type ResolveOptions } from './api.ts';
import { during } from './during.ts';

const IS_WATCHED = Symbol.for('ues.jest.resolutions');

/** Where a specifier may lead, other than into `node_modules`. */
function targetsOf(specifier: string, { basedir, moduleDirectory = [], paths = [] }: ResolveOptions): string[] {
  if (/^\.\.?(?:[\\/]|$)/.test(specifier) || path.isAbsolute(specifier)) return [path.resolve(basedir, specifier)];
  const named = moduleDirectory
    .filter((name) => name !== 'node_modules')
    .flatMap((name) => ancestorsOf(basedir).map((ancestor) => path.resolve(ancestor, name)));
  const fromEnvironment = (process.env.NODE_PATH ?? '').split(path.delimiter).filter(Boolean);
  return [...named, ...paths, ...fromEnvironment].map((folder) => path.resolve(folder, specifier));
}

function eventsFor(specifier: string, options: ResolveOptions, found: unknown): RecordedEvent[] {
  const file = typeof found === 'string' && path.isAbsolute(found) ? found : undefined;
  // A manifest may name an entry point without its extension, or by its folder.
  const entries = file ? [file, ...(path.parse(file).name === 'index' ? [path.dirname(file)] : [])] : [];
  const targets = targetsOf(specifier, options);
  // A stem does not stand for extensions of two parts, such as `.ios.js`.
  const compound = (options.extensions ?? []).filter((extension) => extension.lastIndexOf('.') > 0);
  const variants = targets.flatMap((target) =>
    compound.flatMap((extension) => [target + extension, path.join(target, `index${extension}`)]),
  );
  const isBare = !specifier.startsWith('.') && !path.isAbsolute(specifier);
  const events = [...targets, ...entries].flatMap(candidates);
  events.push(...variants.map((variant): RecordedEvent => ['probe', variant, null]));
  if (isBare) events.push(...packageLookup(options.basedir, specifier));
  // Node loads an addon once, for all the files of a thread.
  if (file?.endsWith('.node')) events.push(['opaque', `it loaded the addon ${path.basename(file)}`, file]);
  // Jest's own resolver uses only the fields of a package.json that Node does.
  return options.resolver ? events : events.map((event) => (event[0] === 'read' ? ['manifest', event[1]] : event));
}

/**
 * Jest 29 resolves through caches and Jest 30 natively, so each question's inputs are named from its shape.
 * `from` is a file of a package that depends on the resolver.
 */
export function declareResolutions(recorder: SegmentedRecorder, from: string): void {
  const { default: Resolver } = requireThrough(from, 'jest-resolve') as { default: object };
  if (IS_WATCHED in Resolver) return;
  Object.defineProperty(Resolver, IS_WATCHED, { value: true });
  const known = new Map<string, RecordedEvent[]>();
  /** The question that a project's own resolver is answering. */
  let delegated: ResolveOptions | undefined;

  function declare(specifier: string, options: ResolveOptions, found: unknown): void {
    const { basedir, extensions, moduleDirectory, paths } = options;
    const key = [specifier, basedir, found, extensions, moduleDirectory, paths].join('\0');
    const events = known.get(key) ?? during(recorder.mute(), () => eventsFor(specifier, options, found));
    known.set(key, events);
    recorder.declare(events);
  }

  around(Resolver, 'findNodeModule', (proceed, args) => {
    const [specifier, options] = args as [string, ResolveOptions];
    let found: unknown;
    delegated = options.resolver ? options : undefined;
    try {
      return (found = during(options.resolver ? recorder.share() : recorder.mute(), () => proceed(args)));
    } finally {
      declare(specifier, options, found);
    }
  });
  around(Resolver, 'findNodeModuleAsync', async (proceed, args) => {
    const [specifier, options] = args as [string, ResolveOptions];
    let found: unknown;
    delegated = options.resolver ? options : undefined;
    try {
      // A test may read files while this waits, so only its first step is muted.
      const unmute = options.resolver ? undefined : recorder.mute();
      const answer = unmute ? proceed(args) : during(recorder.share(), () => proceed(args));
      unmute?.();
      return (found = await answer);
    } finally {
      declare(specifier, options, found);
    }
  });

  // Such a resolver may put other questions to the native one than it was asked itself.
  for (const method of ['sync', 'async']) {
    before(nativeResolverOf(from), method, ([basedir, specifier]) => {
      if (delegated) declare(String(specifier), { ...delegated, basedir: String(basedir) }, undefined);
    });
  }
}

function nativeResolverOf(from: string): object {
  const { dependencies } = requireThrough(from, 'jest-resolve/package.json') as { dependencies: object };
  if (!('unrs-resolver' in dependencies)) return {};
  const native = requireThrough(from, 'jest-resolve', 'unrs-resolver');
  return (native as { ResolverFactory: { prototype: object } }).ResolverFactory.prototype;
}
