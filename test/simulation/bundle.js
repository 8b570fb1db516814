// The production code as one function, whose parameters are all that it can reach of the outside. Each call is a new thread.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { compileFunction } from 'node:vm';
import { build } from 'esbuild';

export const PROJECT = path.resolve(import.meta.dirname, '../..');

const TIMERS = ['Timeout', 'Interval', 'Immediate'].flatMap((kind) => [`set${kind}`, `clear${kind}`]);
const GLOBALS = ['Date', 'performance', 'AbortSignal', 'Math', 'process', 'fetch', 'globalThis', 'global'];
const PARAMETERS = [...TIMERS, ...GLOBALS, 'require', 'module', '__dirname', '__filename'];

const ENTRIES = `
  export const host = () => import('./runtime/index.ts');
  export const worker = () => import('./runtime/worker.ts');
  export const pools = {
    'pool-tasks.js': () => import('./actors/workspace/pool-tasks.ts'),
    'index-tasks.js': () => import('./actors/context/search/index-tasks.ts'),
  };`;

/** Only libraries that keep time or touch files need to be inside. The others are in the table of modules.js, or unreachable. */
const OUTSIDE = ['oxc-parser', '@secretlint/*', 'piscina', 'chokidar', 'playwright-core', 'bullmq', 'ioredis'];

function planting(faults) {
  const plant = (text, { file, from, to }) => {
    if (!text.includes(from)) throw new Error(`A fault cannot be planted: ${file} no longer holds "${from}".`);
    return text.replace(from, () => to);
  };
  return {
    name: 'planted faults',
    setup: (builder) =>
      builder.onLoad({ filter: /\.ts$/ }, ({ path: loaded }) => {
        const own = faults.filter(({ file }) => path.join(PROJECT, file) === loaded);
        return own.length > 0 ? { contents: own.reduce(plant, readFileSync(loaded, 'utf8')), loader: 'ts' } : undefined;
      }),
  };
}

/** @param {{ file: string, from: string, to: string }[]} faults Changes to the source, to test the checkers. */
export async function bundleProgram(faults = []) {
  const { outputFiles } = await build({
    stdin: { contents: ENTRIES, resolveDir: PROJECT },
    bundle: true,
    write: false,
    platform: 'node',
    target: 'node20.19',
    format: 'cjs',
    mainFields: ['module', 'main'],
    external: OUTSIDE,
    supported: { 'dynamic-import': false },
    define: { POLICY_VERSION: '"simulated"', 'import.meta.dirname': '__dirname', 'import.meta.url': '__filename' },
    plugins: faults.length > 0 ? [planting(faults)] : [],
    logLevel: 'silent',
  });
  const evaluate = compileFunction(outputFiles[0].text, PARAMETERS, { filename: 'simulated-ues.cjs' });
  return (outside) => {
    const __dirname = path.join(PROJECT, 'dist');
    const given = { ...outside, module: {}, __dirname, __filename: path.join(__dirname, 'index.js') };
    evaluate(...PARAMETERS.map((name) => given[name]));
    return given.module.exports;
  };
}
