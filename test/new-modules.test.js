// A test that is spared a new module comes to depend on it, though no receipt names it.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inFull } from './support/matrix.js';
import { RUNNERS, testUnless } from './support/runners.js';
import { spec, withSample } from './support/sample.js';
import { Watching } from './support/watching.js';

const ONE = 'export const one = () => 1;\n';
const INERT = 'export default () => 2;\n';
const THROWS = `${INERT}throw 1;\n`;
const TEST = spec("import { one } from './m.ts';", 'assert.equal(one(), 1);');
const WITH_NEW_MODULE = `${ONE}export { default as added } from './n.js';\n`;

async function proveWithoutIt(sample) {
  sample.scripts({ test: 'vitest run --pool=threads' }).write({ 'm.ts': ONE, 'm.test.js': TEST });
  await sample.expect('PASS');
  sample.write({ 'm.ts': WITH_NEW_MODULE, 'n.ts': INERT });
}

test(
  'a summary does not outlive the new module as it was',
  withSample(async (sample) => {
    await proveWithoutIt(sample);
    const breaks = [
      () => sample.write({ 'n.ts': THROWS }),
      () => sample.remove('n.ts'),
      () => sample.write({ 'n.js': THROWS }),
    ];
    for (const breakIt of breaks) {
      sample.write({ 'n.ts': INERT });
      assert.equal((await sample.expect('PASS')).executed, []);
      assert.match((await sample.cli(['why', 'n.ts'])).stdout, /m\.test\.js.*would now load it/);
      breakIt();
      await sample.expect('FAIL');
    }
  }, RUNNERS.vitest4),
);

test(
  'a watch follows the new module',
  withSample(async (sample) => {
    await proveWithoutIt(sample);
    const watching = await Watching.open(sample);
    assert.equal((await watching.expect('PASS')).executed, []);
    sample.write({ 'n.ts': THROWS });
    await watching.expect('FAIL');
  }, RUNNERS.vitest4),
);

/** Each is the settings of one project, under which the new import does harm. `HERE` stands for its folder. */
const SETTINGS = {
  alias: "resolve: { alias: { './n.js': HERE + '/throws.js' } }",
  'alias-pattern': "resolve: { alias: [{ find: /^.*\\/n\\.js$/, replacement: HERE + '/throws.js' }] }",
  plugin: "plugins: [{ name: 'a', enforce: 'pre', resolveId: (id) => (id === './n.js' ? HERE + '/throws.js' : null) }]",
  external: 'test: { server: { deps: { external: [/n\\.ts$/] } } }',
  untransformed: 'esbuild: { exclude: [/n\\.ts$/] }, oxc: { exclude: [/n\\.ts$/] }',
};
const HARMLESS = "resolve: { alias: [{ find: '@', replacement: HERE }, { find: /^~\\//, replacement: HERE + '/' }] }";

for (const runnerName of ['vitest4', ...inFull(['vitest3', 'vitest5'])]) {
  const runner = RUNNERS[runnerName];
  testUnless(
    runner.needs,
    test,
    `settings that can redirect a new import count, under ${runnerName}`,
    withSample(async (sample) => {
      const all = Object.entries({ ...SETTINGS, harmless: HARMLESS });
      const projects = JSON.stringify(all.map(([name]) => `${name}/vitest.config.js`));
      sample.write({ 'vitest.config.js': `export default { test: { projects: ${projects} } };` });
      for (const [name, settings] of all) {
        sample.write({
          [`${name}/vitest.config.js`]: `const HERE = ${JSON.stringify(sample.path(name))};\nexport default { ${settings} };`,
          [`${name}/m.ts`]: ONE,
          [`${name}/m.test.js`]: TEST,
          [`${name}/throws.js`]: THROWS,
        });
      }
      await sample.expect('PASS');
      // Node finds no './m.js', and only a transformer takes the type.
      const added = "import './m.js';\nexport default (): number => 2;";
      for (const [name] of all) sample.write({ [`${name}/m.ts`]: WITH_NEW_MODULE, [`${name}/n.ts`]: added });
      const { failures, reused } = await sample.expect('FAIL');
      assert.equal(reused, ['harmless/m.test.js']);
      assert.equal(
        failures.map(({ file }) => file).sort(),
        Object.keys(SETTINGS)
          .map((name) => `${name}/m.test.js`)
          .sort(),
      );
    }, runner),
  );
}

test.run();
