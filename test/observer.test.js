import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import fc from 'fast-check';
import picocolors from 'picocolors';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { LIMITS } from '../machines/policy/limits.ts';
import { asNote, describeProgress } from '../machines/policy/telemetry/lines.ts';
import { fullOnly } from './support/matrix.js';
import { ADD, HALF, MATH, spec, withSample } from './support/sample.js';

const { version } = JSON.parse(fs.readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
// Made here, so that no scanner finds one in this file.
const SECRET = ['q7Zk', '2LmX', '9vTb', '4RcW', '8nYd'].join('');
const TOKEN = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');

const withEnv = (sample, env) => ({ env: { ...sample.env, ...env } });
const secretsShown = async (sample) => (await (await sample.supervisor()).report()).last.secretsShown;

fullOnly(test)(
  'each mode shows its own amount, and only a scan that ran is MEASURED',
  withSample(async (sample) => {
    sample.write(MATH).commit();
    let edits = 0;
    const progressIn = async (mode) => {
      sample.write({ 'src/math.js': MATH['src/math.js'].replace('a + b', `a + b + 0 * ${++edits}`) });
      const { code, stdout, stderr } = await sample.cli(
        ['verify'],
        withEnv(sample, { UES_PROGRESS_OBSERVER_V2: mode }),
      );
      assert.is(code, 0);
      return { stdout, stderr, secrets: await secretsShown(sample) };
    };
    const compact = await progressIn('loud');
    assert.match(compact.stdout, 'UES_PROGRESS_OBSERVER_V2 must be one of compact, detailed, off');
    assert.match(compact.stderr, `passed ${ADD}`);
    assert.not.match(compact.stderr, /started|UES /);
    assert.equal(compact.secrets, { value: null, provenance: 'NOT_MEASURED' });

    const detailed = await progressIn('detailed');
    assert.match(detailed.stderr, `started ${ADD}: code that it runs in src/math.js changed`);
    assert.match(detailed.stderr, 'secrets in this progress: 0 (MEASURED)');
    assert.equal(detailed.secrets, { value: 0, provenance: 'MEASURED' });

    assert.is((await progressIn('off')).stderr, '');
    const env = { UES_PROGRESS_OBSERVER_V2: 'detailed', UES_REASONING_MODE: 'invalid', NODE_DEBUG: 'module' };
    await sample.cli(['verify'], withEnv(sample, env));
    const unchanged = await sample.cli(['verify'], withEnv(sample, env));
    assert.match(unchanged.stdout, 'PASS 0 ran');
    assert.not.match(unchanged.stderr, 'secretlint');
  }),
);

fullOnly(test)(
  'a run has a header, which follows its profile',
  withSample(async (sample) => {
    sample.write(MATH).commit().replace('src/math.js', 'n / 2', 'n / 3');
    const run = (env) =>
      sample.cli(['run', 'Fix half in src/math.js', '--attempts', '2', '--', 'true'], withEnv(sample, env));
    const { stderr } = await run({ UES_REASONING_MODE: 'deepseek-first' });
    const [first, second] = stderr.split('\n').filter((line) => line.startsWith('UES '));
    assert.ok(stderr.startsWith(`${first}\nattempt 1: the agent edits`));
    assert.is(first, `UES ${version} · DEEPSEEK-FIRST · FAST`);
    assert.match(second, /· (BALANCED|DEEP)$/);
    assert.is((await run({ UES_PROGRESS_OBSERVER_V2: 'off' })).stderr, '');
  }),
);

test(
  'no secret is shown: not in progress, a result or its JSON, nor when rendering joins its pieces',
  withSample(async (sample) => {
    const split = `'${TOKEN.slice(0, 20)}' + '\\0' + '${TOKEN.slice(20)}'`;
    const leak = `throw new Error(['leak', process.env.API_KEY, ${split}].join(' '));`;
    sample.write({ ...MATH, [HALF]: spec('', leak), 'lint.js': 'console.log(process.argv[2]); process.exit(1);' });
    sample.scripts({ test: 'node --test', lint: 'node lint.js "$API_KEY"' });
    const options = withEnv(sample, { API_KEY: SECRET });
    const [plain, json] = [await sample.cli(['verify'], options), await sample.cli(['verify', '--json'], options)];
    for (const output of [plain.stdout, plain.stderr, json.stdout]) {
      assert.match(output, 'leak [REDACTED]');
      for (const secret of [SECRET, TOKEN]) assert.not.match(output, secret);
    }
    assert.ok(JSON.parse(json.stdout).failures.every(({ log }) => fs.existsSync(log)));
    assert.equal(await secretsShown(sample), { value: 0, provenance: 'MEASURED' });

    sample.write({ '.env.local': '#'.repeat(LIMITS.dotenvBytes + 1) });
    const blind = await sample.cli(['verify'], options);
    assert.is(blind.code, 1);
    assert.match(blind.stdout, /withheld: .*\.env\.local is over/);
    assert.not.match(blind.stdout + blind.stderr, SECRET);
  }),
);

fullOnly(test)(
  'the scan counts a secret that did get out',
  withSample(async (sample) => {
    // The name of a gate is shown before anything has called for the redactor.
    const gates = { [SECRET]: { command: 'node -e "process.exit(1)"' } };
    sample.write({ 'ues.config.json': JSON.stringify({ gates }) });
    const { stderr } = await sample.cli(['verify'], withEnv(sample, { API_KEY: SECRET }));
    const shown = stderr.split(SECRET).length - 1;
    assert.ok(shown > 0);
    assert.equal(await secretsShown(sample), { value: shown, provenance: 'MEASURED' });
  }),
);

test('a note is one short line, and a verification has only so many', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 400, size: 'max' }), (text) => {
      const note = asNote(text);
      return note.length <= 160 && note.isWellFormed() && !/\p{Cc}/u.test(note);
    }),
    { seed: 1 },
  );
  const manner = { palette: picocolors, isDetailed: false, isLive: false };
  const lines = Array.from({ length: 500 }, (_, at) =>
    describeProgress({ type: 'note', text: 'a note' }, { note: at + 1, failure: 0 }, manner),
  ).filter(Boolean);
  assert.is(lines.length, LIMITS.compactNotes + 1);
  assert.match(lines.at(-1), 'Further notes');
});

test('a live view names eight checks at most', () => {
  const script = `
    import colours from 'picocolors';
    import { LiveView } from './actors/observer/live-view.ts';
    const view = new LiveView(80, colours, (name) => name);
    for (let at = 0; at < 20; at++) view.update({ type: 'started', name: 'lane' + at });
    view.draw();`;
  const args = ['--import', 'tsx', '--input-type=module', '-e', script];
  const { stderr } = spawnSync(process.execPath, args, { cwd: new URL('..', import.meta.url), encoding: 'utf8' });
  assert.is(stderr.match(/lane\d+/g).length, 8);
  assert.match(stderr, '20 running');
});

test.run();
