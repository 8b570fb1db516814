// A test that is spared a new module comes to depend on it, though no receipt names it.
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createSupervisor, findResident, verifyOnce } from '../dist/index.js';
import { fullOnly, inFull } from './support/matrix.js';
import { RUNNERS, testUnless } from './support/runners.js';
import { spec, withSample } from './support/sample.js';
import { cloneOf, newKey } from './support/team.js';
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
      ...inFull([() => sample.remove('n.ts'), () => sample.write({ 'n.js': THROWS })]),
    ];
    for (const breakIt of breaks) {
      sample.write({ 'n.ts': INERT });
      assert.equal((await sample.expect('PASS')).executed, []);
      const { dependents } = await (await sample.supervisor()).why({ path: 'n.ts', env: sample.env });
      assert.equal(dependents, [{ name: 'm.test.js', how: 'would now load it, to no effect' }]);
      breakIt();
      await sample.expect('FAIL');
    }
  }, RUNNERS.vitest4),
);

fullOnly(test)(
  'a watch follows the new module',
  withSample(async (sample) => {
    await proveWithoutIt(sample);
    const watching = await Watching.open(sample);
    assert.equal((await watching.expect('PASS')).executed, []);
    sample.write({ 'n.ts': THROWS });
    await watching.expect('FAIL');
  }, RUNNERS.vitest4),
);

fullOnly(test)(
  'the resident follows the new module',
  withSample(async (sample) => {
    const own = { root: sample.root, settings: { socketFolder: path.join(sample.home, 's') } };
    await proveWithoutIt(sample);
    const resident = await createSupervisor({ ...own, offer: true });
    const verify = () => verifyOnce(own, { env: sample.env });
    try {
      for (const rival of ['n.js', 'n.ts']) {
        assert.equal((await verify()).reused, ['m.test.js']);
        sample.write({ [rival]: THROWS });
        assert.is((await verify()).verdict, 'FAIL');
        sample.remove(rival);
      }
      assert.is((await findResident(own)).served, 4);
    } finally {
      await resident.close();
    }
  }, RUNNERS.vitest4),
);

fullOnly(test)(
  "a teammate's receipt keeps the order of loading",
  withSample(async (ci) => {
    ci.env.UES_TEAM_KEY = newKey();
    // The order of loading is not that of the names.
    ci.scripts({ test: 'vitest run --pool=threads' }).write({
      'z.ts': 'globalThis.isLoaded = true;',
      'm.ts': `globalThis.isReady = true;\n${ONE}`,
      'a.ts': 'export const late = globalThis.isReady;',
      'm.test.js': spec("import './z.ts'; import './m.ts'; import { late } from './a.ts';", 'assert.ok(late);'),
    });
    const clone = cloneOf(ci.commit());
    try {
      await ci.expect('PASS');
      const archive = path.join(ci.home, 'receipts');
      await ci.cli(['receipts', 'export', archive]);
      await clone.cli(['receipts', 'import', archive]);
      // An edit is judged only where the earlier text was outlined, as it is for a test that ran here.
      clone.write({ 'own.test.js': TEST });
      assert.equal((await clone.expect('PASS')).executed, ['own.test.js']);
      clone.remove('own.test.js');
      clone.replace('m.ts', ONE, `import './z.ts';\n${WITH_NEW_MODULE}`).write({ 'n.ts': INERT });
      assert.equal((await clone.expect('PASS')).executed, []);
      await clone.replace('m.ts', './z.ts', './a.ts').expect('FAIL');
    } finally {
      await clone.dispose();
    }
  }, RUNNERS.vitest4),
);

const AS_IN_A_BROWSER = "test: { environment: './web.js' }";
/** Each is the settings of one project, under which the new import does harm. `HERE` stands for its folder. */
const HARMFUL = {
  alias: "resolve: { alias: { './n.js': HERE + '/throws.js' } }",
  'alias-pattern': "resolve: { alias: [{ find: /^.*\\/n\\.js$/, replacement: HERE + '/throws.js' }] }",
  plugin: "plugins: [{ name: 'a', enforce: 'pre', resolveId: (id) => (id === './n.js' ? HERE + '/throws.js' : null) }]",
  external: 'test: { server: { deps: { external: [/n\\.ts$/] } } }',
  untransformed: 'esbuild: { exclude: [/n\\.ts$/] }, oxc: { exclude: [/n\\.ts$/] }',
  loader: "esbuild: { loader: 'tsx' }",
  extensions: "resolve: { extensions: ['.js'] }",
  browser: `resolve: { mainFields: ['browser'] }, ${AS_IN_A_BROWSER}`,
  denied: `server: { fs: { deny: ['**/n.ts'] } }, ${AS_IN_A_BROWSER}`,
};
/** Under these it might. */
const DOUBTFUL = {
  links: 'resolve: { preserveSymlinks: true }',
  parallel: "test: { setupFiles: ['./m.ts', './web.js'], sequence: { setupFiles: 'parallel' } }",
};
const HARMLESS = {
  'bare-alias': "resolve: { alias: [{ find: '@', replacement: HERE }, { find: /^~\\//, replacement: HERE + '/' }] }",
  web: AS_IN_A_BROWSER,
};
const NEIGHBOURS = {
  'm.ts': ONE,
  'm.test.js': TEST,
  'throws.js': THROWS,
  'package.json': '{"type":"module","browser":{"./n.js":"./throws.js"}}',
  'web.js':
    "export default { name: 'web', viteEnvironment: 'client', transformMode: 'web', setup: () => ({ teardown() {} }) };",
};
/** Node finds no './m', only a transformer takes the type, and with JSX the type starts an element. */
const DELICATE = "import './m';\nexport default <T>(value: T) => value;";

const testsOf = (table) =>
  Object.keys(table)
    .map((name) => `${name}/m.test.js`)
    .sort();

for (const runnerName of inFull(['vitest3', 'vitest4', 'vitest5'])) {
  const runner = RUNNERS[runnerName];
  testUnless(
    runner.needs,
    test,
    `settings that can redirect a new import count, under ${runnerName}`,
    withSample(async (sample) => {
      const all = Object.entries({ ...HARMFUL, ...DOUBTFUL, ...HARMLESS });
      const projects = JSON.stringify(all.map(([name]) => `${name}/vitest.config.js`));
      sample.write({ 'vitest.config.js': `export default { test: { projects: ${projects} } };` });
      for (const [name, settings] of all) {
        const config = `const HERE = ${JSON.stringify(sample.path(name))};\nexport default { ${settings} };`;
        for (const [file, text] of Object.entries({ ...NEIGHBOURS, 'vitest.config.js': config }))
          sample.write({ [`${name}/${file}`]: text });
        sample.replace(`${name}/package.json`, '{', `{"name":"${name}",`);
      }
      await sample.expect('PASS');
      for (const [name] of all) sample.write({ [`${name}/m.ts`]: WITH_NEW_MODULE, [`${name}/n.ts`]: DELICATE });
      const { failures, reused } = await sample.expect('FAIL');
      assert.equal(reused, testsOf(HARMLESS));
      assert.equal(failures.map(({ file }) => file).sort(), testsOf(HARMFUL));
    }, runner),
  );
}

test.run();
