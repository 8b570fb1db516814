// Runners stay warm under a watch and in a resident. The resident is used here, because its test says when to verify.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { kindsUnder } from './support/kinds.js';
import { fullOnly, inFull } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { RUNNERS, runnersInMatrix, testUnless } from './support/runners.js';
import { spec, withSample } from './support/sample.js';
import { Watching } from './support/watching.js';

const RESIDENT = { isResident: true };
const IT = 'test/it.test.js';
const fileOf = (name) => `test/${name}.test.js`;
const inOrder = (files) => [...new Set(files)].sort((a, b) => (a < b ? -1 : 1));
const failingFiles = ({ failures }) => inOrder(failures.map(({ file }) => file));
const valued = (value) => `export const value = '${value}';`;

/** A configuration that notes each driver that loads it. The result lists their process ids. */
function countDrivers(sample, settings = '{}') {
  const log = path.join(sample.home, 'drivers.log');
  const note = `import fs from 'node:fs'; fs.appendFileSync(${JSON.stringify(log)}, process.pid + '\\n');`;
  fs.appendFileSync(log, '');
  sample.write({ [`${sample.runner.family}.config.mjs`]: `${note}\nexport default ${settings};` });
  const drivers = () => [...new Set(fs.readFileSync(log, 'utf8').split('\n').filter(Boolean))].map(Number);
  drivers.reach = async (count) => {
    const watcher = fs.watch(log);
    while (drivers().length < count) await once(watcher, 'change');
    watcher.close();
  };
  return drivers;
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const CHECKS_VALUE = spec(
  "import { value } from '../src/value';",
  "assert.equal(value, 'good'); assert.ok(!globalThis.seen); globalThis.seen = true;",
);

for (const [name] of runnersInMatrix(['vitest3', 'vitest4', 'vitest5'])) {
  testUnless(
    RUNNERS[name].needs,
    test,
    `${name}: one driver serves edit after edit, and never an old module`,
    withSample(
      async (sample) => {
        const drivers = countDrivers(sample);
        sample.write({ 'src/value/index.js': valued('good'), 'mock.js': valued('mock'), [IT]: CHECKS_VALUE });
        await sample.expect('PASS');
        // The same size and time of writing, as a restored file has.
        const { mtime } = fs.statSync(sample.path('src/value/index.js'));
        fs.utimesSync(sample.write({ 'src/value/index.js': valued('evil') }).path('src/value/index.js'), mtime, mtime);
        assert.match(fs.readFileSync((await sample.expect('FAIL')).failures[0].log, 'utf8'), 'evil');
        sample.replace(IT, 'import { value }', "vi.mock('../src/value', () => ({ value: 'good' }));\nimport { value }");
        await sample.expect('PASS');
        sample.write({ [IT]: CHECKS_VALUE, 'src/value/index.js': `${valued('good')} globalThis.edits = 1;` });
        assert.equal((await sample.expect('PASS')).executed, [IT]);
        assert.is(drivers().length, 1);

        sample.write({ 'src/value.js': valued('shadow') });
        assert.match((await sample.expect('FAIL')).failures[0].message, 'shadow');
        sample.remove('src/value.js').write({ 'src/value/index.js': `${valued('good')} globalThis.edits = 2;` });
        assert.equal((await sample.expect('PASS')).executed, [IT]);
      },
      RUNNERS[name],
      RESIDENT,
    ),
  );
}

fullOnly(test)(
  'a transform is not kept past a folder that was renamed into place under its run',
  withSample(
    async (sample) => {
      const meeting = new Rendezvous(sample);
      const waiting = spec(
        "import { value } from '../src/value.js';",
        `await ${meeting.wait}; assert.equal(value, 'good');`,
      );
      const verifying = sample
        .write({ 'src/value.js': valued('good'), 'next/value.js': valued('evil'), [IT]: waiting })
        .expect('FAIL');
      const running = await meeting.next();
      fs.renameSync(sample.path('src'), sample.path('old'));
      fs.renameSync(sample.path('next'), sample.path('src'));
      meeting.close();
      running.release();
      assert.match((await verifying).failures[0].message, 'evil');
    },
    RUNNERS.vitest4,
    RESIDENT,
  ),
);

for (const name of inFull(['jest29', 'jest30'])) {
  test(
    `${name}: the next driver is started ahead, and is dropped if its configuration changes`,
    withSample(
      async (sample) => {
        const drivers = countDrivers(sample);
        sample.write({
          'src/value/index.js': valued('good'),
          [IT]: spec(
            "import { value } from '../src/value';",
            "assert.equal(value, globalThis.WANTED ?? 'good', `pid ${process.pid}`);",
          ),
        });
        await sample.expect('PASS');
        await drivers.reach(2);
        sample.write({ 'src/value.js': valued('shadow') });
        assert.match((await sample.expect('FAIL')).failures[0].message, `pid ${drivers()[1]}`);
        await drivers.reach(3);
        countDrivers(sample, "{ globals: { WANTED: 'shadow' } }");
        await sample.expect('PASS');
      },
      RUNNERS[name],
      RESIDENT,
    ),
  );
}

fullOnly(test)(
  'a driver is replaced when its configuration, environment or packages change, or it dies or leaves a process',
  withSample(
    async (sample) => {
      const drivers = countDrivers(sample);
      const body = "assert.equal([word, globalThis.WORD ?? 'one', process.env.WORD ?? 'one'].join(), 'one,one,one');";
      const library = (main) => ({ 'node_modules/word/package.json': JSON.stringify({ type: 'module', main }) });
      sample.write({
        ...library('one.js'),
        'node_modules/word/one.js': "export default 'one';",
        'node_modules/word/two.js': "export default 'two';",
        [IT]: spec("import word from 'word';", body),
      });
      const rerun = async () =>
        assert.equal((await sample.write({ [IT]: `${sample.read(IT)};` }).expect('PASS')).executed, [IT]);
      await rerun();
      assert.match((await sample.write(library('two.js')).expect('FAIL')).failures[0].message, 'two,one,one');
      sample.write(library('one.js'));
      assert.match(
        (await sample.expect('FAIL', { env: { ...sample.env, WORD: 'two' } })).failures[0].message,
        'one,one,two',
      );
      countDrivers(sample, "{ test: { env: { WORD: 'set' } } }");
      assert.match((await sample.expect('FAIL')).failures[0].message, 'one,one,set');

      countDrivers(sample);
      await rerun();
      process.kill(drivers().at(-1), 'SIGKILL');
      await rerun();

      const rendezvous = new Rendezvous(sample);
      const stray = `await new Promise((resolve) => spawn(process.execPath, ['-e', ${JSON.stringify(`require('net').connect(${JSON.stringify(rendezvous.address)}, () => console.log())`)}], { detached: true }).stdout.once('data', resolve));`;
      await sample.write({ [IT]: spec("import { spawn } from 'node:child_process';", stray) }).expect('PASS');
      await (
        await rendezvous.next()
      ).gone;
    },
    RUNNERS.vitest4,
    RESIDENT,
  ),
);

fullOnly(test)(
  'a plugin of the project never sees a module twice in one process',
  withSample(
    async (sample) => {
      const plugin = "{ name: 'remembers', transform: (code, id) => ((globalThis.seen ??= {})[id] ??= code) }";
      countDrivers(sample, `{ plugins: [${plugin}] }`);
      await sample.write({ 'src/value.js': valued('good'), [IT]: CHECKS_VALUE }).expect('PASS');
      await sample.write({ 'src/value.js': valued('evil') }).expect('FAIL');
    },
    RUNNERS.vitest4,
    RESIDENT,
  ),
);

fullOnly(test)(
  'a warm driver holds a lease, serves no release, and lets its host end',
  withSample(async (sample) => {
    const drivers = countDrivers(sample);
    sample.write({ 'src/value.js': valued('good'), [IT]: CHECKS_VALUE });
    const host = `
    const { createSupervisor } = await import(${JSON.stringify(import.meta.resolve('../dist/index.js'))});
    const supervisor = await createSupervisor({ root: '.', offer: true });
    await supervisor.verify();
    const { SERVICE } = await supervisor.leases();
    console.log(SERVICE.held, (await supervisor.verify({ release: true })).verdict);`;
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', host], {
      cwd: sample.root,
      env: sample.env,
    });
    assert.equal([stdout, drivers().length], ['1 PASS\n', 2]);
  }, RUNNERS.vitest4),
);

for (const name of inFull(['vitest4', 'jest30'])) {
  test(
    `${name}: an edit ends a driver only once the files that it leaves alone have finished`,
    withSample(async (sample) => {
      const [stale, kept] = [new Rendezvous(sample), new Rendezvous({ home: sample.path('.git') })];
      const waits = (rendezvous, module) =>
        spec(
          `import net from 'node:net'; import { value } from '../src/${module}.js';`,
          `if (value === 'wait') await new Promise((resolve) => net.connect(${JSON.stringify(rendezvous.address)}).on('error', resolve).on('close', resolve).resume());`,
        );
      const drivers = countDrivers(
        sample,
        name === 'jest30' ? '{ maxWorkers: 2, testTimeout: 600000 }' : '{ test: { testTimeout: 0 } }',
      );
      sample.write({
        'src/stale.js': valued('wait'),
        [fileOf('stale')]: waits(stale, 'stale'),
        'src/kept.js': valued('wait'),
        [fileOf('kept')]: waits(kept, 'kept'),
      });
      const watching = await Watching.open(sample);
      const [first, second] = await Promise.all([stale.next(), kept.next()]);
      sample.write({ 'src/stale.js': valued('good') });
      kept.close();
      second.release();
      await first.gone;
      await watching.expect('PASS');
      const outcomes = watching.progress.flatMap(({ type, name: file, outcome }) =>
        type === 'finished' ? `${file} ${outcome}` : [],
      );
      assert.equal(outcomes, ['test/kept.test.js passed', 'test/stale.test.js cancelled', 'test/stale.test.js passed']);
      await watching.watch.close();
      assert.equal(drivers().filter(isAlive), []);
    }, RUNNERS[name]),
  );
}

// The other versions differ in how they cache a module, which the tests above cover. WARM_RUNNERS names any of them.
for (const name of process.env.WARM_RUNNERS?.split(',') ?? inFull(['vitest4', 'jest30'])) {
  const runner = RUNNERS[name];
  testUnless(
    runner.needs,
    test,
    `${name}: a warm runner records every kind of input, and sees every kind of edit`,
    withSample(
      async (sample) => {
        const kinds = kindsUnder(runner);
        const drivers = countDrivers(sample);
        const all = inOrder(kinds.map(([kind]) => fileOf(kind)));
        const first = { 'src/value.js': valued('good'), [IT]: CHECKS_VALUE };
        for (const [kind, { files, imports, body, setup }] of kinds) {
          sample.write({
            ...first,
            ...files(kind),
            [fileOf(kind)]: spec(imports(kind), typeof body === 'function' ? body(kind) : body),
          });
          setup?.(sample, kind);
        }
        await sample.expect('PASS');
        for (const file of all) sample.write({ [file]: `${sample.read(file)};` });
        assert.equal((await sample.expect('PASS')).executed, all);

        // First the edits of one module or data file, which a Vitest outlives. Those that may reach other tests come last.
        const isOfContent = ([kind, { files }]) =>
          !['deleted', 'raw-import'].includes(kind) &&
          Object.keys(files(kind)).every((file) => file.includes(`/${kind}.`)) &&
          Object.keys(files(kind)).length === 1;
        const reach = ([, kind]) => Number(Boolean(kind.isVariable || kind.readByRunner));
        const others = kinds.filter((kind) => !isOfContent(kind)).sort((a, b) => reach(a) - reach(b));
        const whyNow = async (kind) =>
          (
            await (await sample.supervisor()).why({ env: sample.env, path: fileOf(kind) })
          ).tests[0].wouldRunBecause.join();
        const content = kinds.filter(isOfContent);
        for (const [kind, { edit }] of content) edit(sample, kind);
        const failed = await sample.expect('FAIL');
        assert.equal(failingFiles(failed), inOrder(content.map(([kind]) => fileOf(kind))));
        assert.equal(failed.ran, failingFiles(failed));
        if (runner.family === 'vitest') assert.is(drivers().length, 1);
        for (const [kind, { edit }] of others) {
          const before = await whyNow(kind);
          edit(sample, kind);
          assert.is.not(await whyNow(kind), before, kind);
        }
      },
      runner,
      RESIDENT,
    ),
  );
}

test.run();
