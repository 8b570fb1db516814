const NativeError = Error;
const FRAMES = 16;

function packages(...names: string[]): RegExp {
  return new RegExp(`[\\\\/]node_modules[\\\\/](?:${names.join('|').replaceAll('/', '[\\\\/]')})[\\\\/]`);
}

const RUNNERS = ['vitest', '@vitest', 'vite', 'vite-node', 'tinypool', 'jest(?:-[a-z-]+)?', '@jest', 'tsx'];
/** Runners and transformers, with the libraries that they choose colours and reporters by. */
export const TOOLCHAIN = packages(
  ...RUNNERS,
  'rolldown',
  'rollup',
  'std-env',
  'tinyrainbow',
  'picocolors',
  'ci-info',
  'supports-color',
  'yargs',
);
export const RUNNER = packages(...RUNNERS);
/** Jest's workers resolve and transform for themselves, where Vitest's ask its main process. */
export const JEST_POOL = packages('jest-worker');
export const WORKER_POOL = packages('vitest', 'tinypool', 'jest-worker');
/** They open a module only to run it, or to describe a place in it. */
export const JEST_LOADER = packages(
  'jest-(?:runtime|runner|util|message-util)',
  '@jest/(?:transform|source-map)',
  'source-map-support',
);
export const JEST_RUNNER = packages('jest-runner');
/** They call `stat` only to find their settings, or a module. */
export const SEEKS_SETTINGS = packages('@babel/core', 'browserslist', 'enhanced-resolve');
export const ESBUILD = packages('esbuild', '@esbuild');
/** It asks a shell how many cores there are. */
export const COUNTS_CORES = packages('tinypool');
/** It asks for the home folder only to look for packages there, as Node does. */
export const RESOLVER = packages('resolve');
export const FINDS_TESTS = packages('vitest', 'tinyglobby', 'fdir');
export const VITE = packages('vite');
export const TSX = packages('tsx');
/** They copy the environment only to hand it on, or to look for their own settings. */
export const PASSES_ENVIRONMENT_ON = packages('debug', 'obug', 'execa', 'cross-spawn', 'tinyexec', 'npm-run-path');
/** They work on the text that they are given, and open no file. */
export const PURE_ADDON = packages('@rollup', '@oxc-(?:parser|transform|minify)', 'fsevents');
/** Native transformers and resolvers. The drivers declare what these read for a runner. */
export const TOOLCHAIN_ADDON = packages('@rolldown', '@swc', '@unrs', '@oxc-[a-z]+', 'lightningcss.*');

const PRINTED_FRAME = /^ +at (?:.*? \()?(.+):\d+:\d+\)?$/gm;
const FILE_SYSTEM = /^node:(?:fs|internal\/(?:fs\/|errors|util$))|[\\/](?:graceful-fs[\\/]|eslint-preload\.cjs$)/;

export interface Frame {
  file: string;
  functionName: string | null;
}

/** While another stack is being formatted, as when a source map is read for it, V8 gives only text. */
function framesOf(stack: NodeJS.CallSite[] | string): Frame[] {
  return typeof stack === 'string'
    ? Array.from(stack.matchAll(PRINTED_FRAME), ([, file = '']) => ({ file, functionName: null }))
    : stack.map((site) => ({ file: site.getFileName() ?? '', functionName: site.getFunctionName() }));
}

/** The call stack, nearest first, without the recorder and the engine's built-ins. */
export function callers(): Frame[] {
  // oxlint-disable-next-line typescript/unbound-method -- put back as it was, never called
  const { prepareStackTrace, stackTraceLimit } = NativeError;
  const holder: { stack?: NodeJS.CallSite[] | string } = {};
  try {
    NativeError.stackTraceLimit = FRAMES;
    NativeError.prepareStackTrace = (_error, sites) => sites;
    NativeError.captureStackTrace(holder);
    return framesOf(holder.stack ?? []).filter(({ file }) => file !== '' && file !== __filename);
  } finally {
    NativeError.prepareStackTrace = prepareStackTrace;
    NativeError.stackTraceLimit = stackTraceLimit;
  }
}

/** The code that asked `node:fs` for something. */
export function fileSystemCaller(): Frame {
  return callers().find(({ file }) => !FILE_SYSTEM.test(file)) ?? { file: '', functionName: null };
}

/** Who called Vite's `loadEnv`, if that is what is running. */
export function loadEnvCaller(): 'toolchain' | 'project' | undefined {
  const frames = callers();
  const at = frames.findIndex(({ file, functionName }) => functionName === 'loadEnv' && TOOLCHAIN.test(file));
  return at < 0 ? undefined : TOOLCHAIN.test(frames[at + 1]?.file ?? '') ? 'toolchain' : 'project';
}

/** The nearest file outside Node itself and outside `skipped`; empty where Node acts alone. */
export function userCaller(skipped?: RegExp): string {
  return callers().find(({ file }) => !file.startsWith('node:') && !skipped?.test(file))?.file ?? '';
}
