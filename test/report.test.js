import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createSupervisor, lookOnce } from '../dist/index.js';
import { PARTS } from '../machines/contracts/review.ts';
import { attribute } from '../machines/policy/telemetry/timeline.ts';
import { ADVICE, replies, startAdvisorServer } from './support/advisor-server.js';
import { startChatSite } from './support/chat-site.js';
import { fullOnly } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { ADD, HALF, MATH, spec, withSample } from './support/sample.js';

const NOT_MEASURED = { value: null, provenance: 'NOT_MEASURED' };
const measured = (value) => ({ value, provenance: 'MEASURED' });
const total = (figures) => figures.reduce((sum, { ms }) => sum + ms.value, 0);
const json = async (sample, command, env) => {
  const { code, stdout } = await sample.cli([command, '--json'], { env: { ...sample.env, ...env } });
  return { code, ...JSON.parse(stdout) };
};

/** The paths of the numbers that have no provenance beside them. */
function unlabelled(value, at = '') {
  if (typeof value === 'number') return [at];
  if (typeof value !== 'object' || value === null || 'provenance' in value) return [];
  return Object.entries(value).flatMap(([name, item]) => unlabelled(item, `${at}.${name}`));
}

async function using(options, body) {
  const supervisor = await createSupervisor(options);
  try {
    return await body(supervisor);
  } finally {
    await supervisor.close();
  }
}

test('each millisecond goes to the first part that was going on, and to no other', () => {
  const ms = fc.integer({ min: -20, max: 120 });
  const stretch = fc.record({ part: fc.constantFrom(...PARTS), fromMs: ms, toMs: ms });
  const property = fc.property(fc.array(stretch), (stretches) => {
    const expected = {};
    for (let at = 0; at < 100; at++) {
      const isOn = (part) => stretches.some((one) => one.part === part && one.fromMs <= at && at < one.toMs);
      const owner = PARTS.find(isOn) ?? 'other';
      expected[owner] = (expected[owner] ?? 0) + 1;
    }
    assert.equal(Object.fromEntries(attribute({ fromMs: 0, toMs: 100 }, stretches)), expected);
  });
  fc.assert(property, { seed: 1 });
});

test(
  'a report splits a verification into parts that add up, and estimates what reuse saved',
  withSample(async (sample) => {
    assert.match((await sample.write(MATH).commit().cli(['report'])).stdout, 'Run ues verify first');
    await sample.cli(['verify']);
    const { code, ...first } = await json(sample, 'report');
    const { last } = first;
    assert.equal(
      [code, last.kind, last.verdict, last.ran, last.reused],
      [0, 'verification', 'PASS', measured(2), measured(0)],
    );
    assert.is(total(last.parts), last.wallMs.value);
    assert.is(total(last.slowest), last.checkMs.value);
    const checks = last.parts.find(({ part }) => part === 'checks').ms.value;
    assert.ok(checks <= last.checkMs.value && checks >= last.slowest[0].ms.value);
    assert.equal(unlabelled(first), []);

    await sample.cli(['verify']);
    await sample.cli(['status']);
    const second = (await json(sample, 'report')).last;
    assert.equal([second.reused, second.slowest], [measured(2), []]);
    assert.equal(second.reusedCheckMs, { value: last.checkMs.value, provenance: 'ESTIMATED' });
    assert.is(second.savedByReuseMs.provenance, 'ESTIMATED');
    assert.is(total(second.parts), second.wallMs.value);

    const journals = sample.path('.git/ues/v1/journals');
    assert.is(fs.readdirSync(journals).length, 2, 'a look leaves no journal');
    for (const name of fs.readdirSync(journals)) fs.appendFileSync(path.join(journals, name), '{"type":"ran"}\n{"cut');
    assert.match((await sample.cli(['report'])).stdout, /saved by reuse .* ESTIMATED/);
  }),
);

fullOnly(test)(
  "a run's report has its turns, its verifications and its tokens",
  withSample(async (sample) => {
    const usage = { prompt_tokens: 1234 };
    const server = await startAdvisorServer([replies.advice(ADVICE, { usage })]);
    sample.write(MATH).commit();
    const settings = { advisorMode: 'force', advisorBaseUrl: server.url };
    await using({ root: sample.root, env: sample.env, settings }, async (supervisor) => {
      const agent = ['sh', '-c', 'sed -i.old "s|n / [23]|n / $((4 - UES_ATTEMPT))|" src/math.js; rm src/math.js.old'];
      const { run } = await supervisor.runAgent({ task: 'Tidy half in src/math.js', agent, env: sample.env });
      const { last } = await supervisor.report();
      assert.equal([last.kind, last.id, last.verdict], ['run', run.id, 'PASS']);
      assert.is(total(last.parts), last.wallMs.value);
      const parts = last.parts.map(({ part }) => part);
      for (const part of ['agent', 'advisor', 'discovery', 'checks', 'baseline']) assert.ok(parts.includes(part), part);
      const asked = run.consultations.flatMap(({ turns }) => turns).length;
      assert.equal(last.run.advisorPromptTokens, measured(1234 * asked));
      assert.equal([last.run.verifications, last.run.turns], [measured(2), measured(run.turns.length)]);
      assert.equal(
        [last.run.contextTokens.provenance, last.run.advisorCompletionTokens.provenance],
        ['ESTIMATED', 'ESTIMATED'],
      );
      assert.equal(last.run.agentTokens, NOT_MEASURED);

      await supervisor.verify({ env: sample.env });
      assert.is((await supervisor.report()).last.kind, 'verification');
    }).finally(() => server.close());
  }),
);

fullOnly(test)(
  'each kind of waste is counted when it happens, and not before',
  withSample(async (sample) => {
    const WIDE = 'test/wide.test.js';
    const site = await startChatSite();
    const browserSiteProfile = path.join(sample.home, 'site.json');
    fs.writeFileSync(browserSiteProfile, JSON.stringify(site.profile()));
    const browserPath = path.join(sample.home, 'broken-browser');
    fs.writeFileSync(browserPath, '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    sample.write({ ...MATH, [WIDE]: spec("import { execSync } from 'node:child_process';", "execSync('ls | cat');") });
    const { root, env } = sample;
    const settings = { advisorProvider: 'browser', browserSiteProfile, browserPath };
    await using({ root, env, settings }, async (supervisor) => {
      const waste = async () => Object.fromEntries((await supervisor.report()).waste.map((one) => [one.kind, one]));
      const counts = async () => Object.values(await waste()).map(({ count }) => count.value);
      await supervisor.verify({ env });
      await supervisor.search({ query: 'half' });
      assert.equal(await counts(), [null, 0, 0, 0, 0, 0, 1]);

      sample.replace('src/math.js', 'n / 2', 'n / 3');
      await supervisor.verify({ env });
      await supervisor.verify({ env });
      sample.replace('src/math.js', 'n / 3', 'n / 4');
      await supervisor.verify({ env });

      const rendezvous = new Rendezvous(sample);
      sample.write({ 'data.txt': 'one', [HALF]: spec('', `fs.readFileSync('data.txt'); await ${rendezvous.wait};`) });
      sample.remove(WIDE);
      const verification = supervisor.verify({ env });
      const running = await rendezvous.next();
      sample.write({ 'data.txt': 'two' });
      rendezvous.close();
      running.release();
      await verification;

      for (const file of ['src/math.js', ADD, 'src/math.js']) await supervisor.read({ path: file });
      fs.rmSync(sample.path('.git/ues/v1/index'), { recursive: true });
      await lookOnce({ root }, (looks) => looks.search({ query: 'half' }));
      assert.is((await supervisor.advisor.ask({ question: 'Why?' })).outcome, 'failed');

      const cases = Object.values(await waste()).map((one) =>
        one.cases.map(({ name, count }) => `${count.value} ${name}`),
      );
      assert.equal(cases, [
        ['1 src/math.js'],
        [`1 ${HALF}`],
        [`1 ${HALF}`],
        [`2 ${WIDE}`],
        ['1 the index'],
        ['1 the browser'],
        ['1 it has no receipt'],
      ]);
      assert.equal((await waste())['repeated-reads'].ms, NOT_MEASURED);
    }).finally(() => site.close());
  }),
);

test(
  'status never presents a stale PASS as current, and runs nothing',
  withSample(async (sample) => {
    const status = async (env = sample.env) => (await sample.supervisor()).status({ env });
    sample.write({ ...MATH, 'test/env.test.js': spec('', 'assert.ok(!process.env.BROKEN);') }).commit();
    assert.is((await status()).last, null);
    await sample.expect('PASS');
    const { code, ...fresh } = await json(sample, 'status');
    assert.equal([code, fresh.last.verdict, fresh.last.holds, fresh.receipts.proven], [0, 'PASS', true, measured(3)]);
    assert.equal(
      [fresh.resident, fresh.leases.WRITER.held, fresh.advisor.mode],
      [{ state: 'none' }, NOT_MEASURED, 'off'],
    );
    assert.equal(unlabelled(fresh), []);
    assert.ok(fresh.state.bytes.value > 0);
    assert.match((await sample.cli(['status'])).stdout, /PASS.*still holds/);

    assert.is((await status({ ...sample.env, BROKEN: '1' })).last.holds, false);
    const edits = [
      () => sample.replace('src/math.js', 'n / 2', 'n / 3'),
      () => sample.write({ 'test/new.test.js': spec('', 'assert.fail();') }),
      () => sample.remove(ADD),
      () => sample.scripts({ test: 'node --test', lint: 'node -e "process.exit(1)"' }),
      () => sample.write({ 'package.json': '{' }),
    ];
    for (const edit of edits) {
      edit();
      const { last } = await status();
      assert.equal([last.verdict, last.at, last.holds === true], ['PASS', fresh.last.at, false], String(edit));
      if (edit === edits[0]) assert.not.match((await sample.cli(['status'])).stdout, 'PASS');
      sample.git('checkout', '-q', '.');
      sample.git('clean', '-qfd');
    }
    assert.equal(sample.takeRunLog(), []);

    await edits[0]().expect('FAIL');
    assert.is((await status()).last.holds, null);
  }),
);

test(
  'doctor passes a healthy project, and names each problem with its way out',
  withSample(async (sample) => {
    const server = await startAdvisorServer();
    const socketFolder = (sample.env.UES_SOCKET_FOLDER = path.join(sample.home, 's'));
    const amiss = async (env) => {
      const { code, isHealthy, checkups } = await json(sample, 'doctor', env);
      assert.is(code, isHealthy ? 0 : 1);
      const lines = checkups
        .filter(({ level }) => level !== 'ok')
        .map((one) => `${one.level} ${one.topic} ${one.message}`);
      assert.is(isHealthy, !lines.some((line) => line.startsWith('problem')));
      return lines.join('\n');
    };
    try {
      assert.match(await amiss(), /^warning git There is no commit yet[^\n]*$/);
      sample.write(MATH).commit();
      assert.is(await amiss({ UES_WEB_REASONING_MODE: 'auto', UES_ADVISOR_BASE_URL: server.url }), '');
      assert.equal([server.requests, sample.takeRunLog()], [[], []]);

      sample.write({ 'go.mod': '' });
      assert.match(await amiss({ PATH: sample.home }), /problem gates .*needs go,/);
      sample.remove('go.mod');

      sample.scripts({ test: 'vitest run && node --import no-loader/esm --test', lint: 'no-such-linter .' });
      fs.mkdirSync(socketFolder, { mode: 0o755 });
      fs.rmSync(sample.path('.git/ues'), { recursive: true });
      sample.write({ '.git/ues': 'a file' });
      const all = await amiss({
        UES_WEB_REASONING_MODE: 'auto',
        UES_ADVISOR_BASE_URL: server.url,
        DEEPSEEK_API_KEY: 'two words',
        UES_REASONING_MODE: 'fast',
        TMPDIR: sample.home,
      });
      for (const expected of [
        /problem state .*cannot be written/,
        /problem gates .*needs vitest/,
        /problem gates .*needs no-loader,/,
        /problem gates .*needs no-such-linter/,
        /problem settings UES_REASONING_MODE must be/,
        /problem advisor DEEPSEEK_API_KEY holds a space/,
        /problem resident .*open to other users.*UES_SOCKET_FOLDER/,
      ])
        assert.match(all, expected);

      const oldNode = path.join(sample.home, 'bin/node');
      fs.mkdirSync(path.dirname(oldNode));
      fs.writeFileSync(oldNode, `#!/bin/sh\necho '["${oldNode}", "v20.9.0", "linux", "x64"]'`, { mode: 0o755 });
      sample.write({ '.env.local': '#'.repeat(2 ** 20 + 1) });
      const bare = await amiss({ PATH: path.dirname(oldNode) });
      for (const expected of [
        /problem node .*v20.9.0.*Install 20.19/,
        /problem git .*Install git/,
        /problem secrets .*\.env\.local/,
      ])
        assert.match(bare, expected);
    } finally {
      await server.close();
    }
  }),
);

test.run();
