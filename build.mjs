// Bundles the project into dist/. It runs on install from git, so it uses no development dependency.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { globSync } from 'tinyglobby';

process.chdir(import.meta.dirname);
// `npm pack` writes the types before it runs this.
for (const file of globSync(['dist/**', '!dist/types/**'])) rmSync(file);

// Receipts are only valid under the code that made them.
const policy = createHash('sha256');
for (const file of globSync(['{actors,machines}/**/*.ts']).sort()) policy.update(readFileSync(file));

const common = {
  absWorkingDir: import.meta.dirname,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'esm',
  mainFields: ['module', 'main'],
  external: [
    'oxc-parser',
    '@secretlint/secretlint-rule-preset-recommend',
    'piscina',
    'chokidar',
    'playwright-core',
    'bullmq',
    'ioredis',
  ],
  define: { POLICY_VERSION: JSON.stringify(policy.digest('hex')) },
  sourcemap: 'linked',
  sourcesContent: false,
  logLevel: 'warning',
};
// Some bundled libraries are CommonJS.
const withRequire = {
  js: "import { createRequire as createRequireForBundle } from 'node:module'; const require = createRequireForBundle(import.meta.url), __filename = import.meta.filename;",
};

// Every chart in machines/ is drawn, with no list to keep.
const describeAll = [
  "import { describeCharts } from './runtime/visualizer/describe-charts.ts';",
  'export const charts = [];',
  ...globSync('machines/*.ts')
    .sort()
    .flatMap((file, at) => [
      `import * as module${at} from './${file}';`,
      `charts.push(...describeCharts('${file}', ${JSON.stringify(readFileSync(file, 'utf8'))}, module${at}));`,
    ]),
].join('\n');

/** V8 compiles a function when it first runs. After a rehearsal, each code cache holds all that a verdict needs. */
function rehearse() {
  const cwd = mkdtempSync(path.join(tmpdir(), 'ues-rehearsal-'));
  const run = (program, ...args) => spawnSync(program, args, { cwd, env: { PATH: process.env.PATH, HOME: cwd } });
  const verify = () => run(process.execPath, path.resolve('build-rehearsal.cjs'), 'verify');
  writeFileSync(path.join(cwd, 'package.json'), '{ "scripts": { "test": "node --test" } }');
  writeFileSync(path.join(cwd, 'a.js'), 'module.exports = () => 1;');
  writeFileSync(path.join(cwd, 'a.test.js'), "require('node:test')('a', () => require('./a.js')());");
  run('git', 'init');
  run('git', 'add', '.');
  run('git', '-c', 'user.name=ues', '-c', 'user.email=ues@localhost', 'commit', '--message=Rehearse');
  verify();
  writeFileSync(path.join(cwd, 'a.js'), 'module.exports = () => 2;');
  verify();
  verify();
  rmSync(cwd, { recursive: true });
}

await Promise.all([
  build({
    ...common,
    splitting: true,
    outdir: 'dist',
    banner: withRequire,
    entryPoints: {
      index: 'runtime/index.ts',
      pi: 'runtime/hosts/pi/extension.ts',
      reaper: 'runtime/kernel/reaper.ts',
      'pool-tasks': 'actors/workspace/pool-tasks.ts',
      'index-tasks': 'actors/context/search/index-tasks.ts',
    },
  }),
  // One file each, and CommonJS: Node's ES module loader would take most of a command's or a thread's start-up.
  build({
    ...common,
    format: 'cjs',
    outdir: 'dist',
    outExtension: { '.js': '.bundle.cjs' },
    minify: true,
    banner: { js: '(function (require, __filename, __dirname) {' },
    footer: { js: '})' },
    supported: { 'dynamic-import': false },
    define: { ...common.define, 'import.meta.dirname': '__dirname', 'import.meta.url': '__filename' },
    entryPoints: { cli: 'runtime/cli/main.ts', worker: 'runtime/worker.ts' },
  }),
  build({
    ...common,
    format: 'cjs',
    sourcemap: false,
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    entryPoints: { cli: 'runtime/launch.ts', worker: 'runtime/launch.ts' },
  }),
  build({
    ...common,
    format: 'cjs',
    outfile: 'dist/mcp.cjs',
    minify: true,
    supported: { 'dynamic-import': false },
    define: { ...common.define, 'import.meta.dirname': '__dirname', 'import.meta.url': '__filename' },
    entryPoints: ['runtime/hosts/mcp/main.ts'],
  }),
  build({
    ...common,
    format: 'cjs',
    sourcemap: false,
    minifyWhitespace: true,
    outfile: 'dist/hook.cjs',
    supported: { 'dynamic-import': false },
    entryPoints: ['runtime/hosts/hooks/quick.ts'],
  }),
  // What follows is loaded into the project's own processes.
  build({
    ...common,
    format: 'cjs',
    sourcemap: false,
    minifyWhitespace: true,
    outdir: 'dist/recorder',
    outExtension: { '.js': '.cjs' },
    entryPoints: {
      recorder: 'actors/verifier/recorder/preload.ts',
      'eslint-preload': 'actors/verifier/drivers/eslint/preload.ts',
      'jest-bridge': 'actors/verifier/drivers/jest/bridge.ts',
      'jest-sandbox': 'actors/verifier/drivers/jest/sandbox.ts',
    },
  }),
  build({
    ...common,
    format: 'cjs',
    sourcemap: false,
    minifyWhitespace: true,
    outfile: 'dist/recorder/recorder-bundle.cjs',
    banner: { js: '(function (require, __filename, __dirname, shareCompiled) {' },
    footer: { js: '})' },
    entryPoints: ['actors/verifier/recorder/index.ts'],
  }),
  build({
    ...common,
    sourcemap: false,
    outdir: 'dist/recorder',
    entryPoints: {
      'node-reporter': 'actors/verifier/recorder/node-reporter.ts',
      'jest-driver': 'actors/verifier/drivers/jest/driver.ts',
      'tsc-driver': 'actors/verifier/drivers/tsc/driver.ts',
      'vitest-driver': 'actors/verifier/drivers/vitest/driver.ts',
      'vitest-provider': 'actors/verifier/drivers/vitest/provider.ts',
    },
  }),
  build({ ...common, sourcemap: false, outfile: 'dist/config.js', entryPoints: ['machines/contracts/config.ts'] }),
  build({ ...common, sourcemap: false, outfile: 'dist/charts.js', stdin: { contents: describeAll, resolveDir: '.' } }),
  // The visualizer's page. The server takes ELK's worker from its package, so no bundle holds it.
  build({
    bundle: true,
    minify: true,
    format: 'esm',
    outdir: 'dist/visualizer',
    loader: { '.html': 'copy', '.svg': 'copy' },
    logLevel: 'warning',
    entryPoints: ['main.tsx', 'style.css', 'index.html', 'icon.svg'].map((file) => `runtime/visualizer/page/${file}`),
  }),
]);

for (const bundle of globSync('dist/*.bundle.cjs')) {
  writeFileSync(`${bundle}.cache`, new Script(readFileSync(bundle, 'utf8'), { filename: bundle }).createCachedData());
}
rehearse();

const { configJsonSchema } = await import('./dist/config.js');
writeFileSync('dist/ues.config.schema.json', `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
rmSync('dist/config.js');

const { charts } = await import('./dist/charts.js');
writeFileSync('dist/visualizer/charts.json', JSON.stringify(charts));
rmSync('dist/charts.js');
