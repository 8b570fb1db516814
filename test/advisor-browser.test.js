// Real headless Chromium against a chat page on loopback, through the public API.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { loadSite } from '../actors/advisor/providers/browser/sites.ts';
import { createSupervisor } from '../dist/index.js';
import { ADVICE } from './support/advisor-server.js';
import { confineChromium, startChatSite } from './support/chat-site.js';
import { fullOnly } from './support/matrix.js';
import { installed, missingProgram, testUnless } from './support/runners.js';
import { CLI, MATH, withSample } from './support/sample.js';

const test = suite('advisor browser');
const advice = (summary) => ({ ...ADVICE, summary });

/** `open` gives a supervisor whose site profile has the changes, and a way to ask it a new question. */
function withSite(name, body) {
  const run = async (sample) => {
    const site = await startChatSite();
    const starts = confineChromium(sample.path('../bin'));
    const supervisors = [];
    Object.assign(sample.write(MATH).env, {
      PATH: [sample.path('../bin'), sample.env.PATH].join(path.delimiter),
      TMPDIR: sample.home,
      UES_ADVISOR_PROVIDER: 'browser',
      UES_BROWSER_SITE_PROFILE: sample.path('../site.json'),
    });
    const describe = (changes) => sample.write({ '../site.json': JSON.stringify(site.profile(changes)) });
    let questions = 0;
    const open = async (changes, settings) => {
      describe(changes);
      const supervisor = await createSupervisor({ root: sample.root, env: sample.env, settings });
      supervisors.push(supervisor);
      const ask = (step = advice(`Answer ${questions + 1}`)) => {
        site.script(step);
        return supervisor.advisor.ask({ question: `Why is sum ${++questions} wrong?` });
      };
      return { supervisor, ask };
    };
    // Every process of a browser names its profile, which is under the sample's home.
    const running = () =>
      execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
        .split('\n')
        .filter((line) => line.includes(sample.home) && /chrom/.test(line));
    try {
      await body({ site, open, describe, starts, running, sample });
    } finally {
      await Promise.all(supervisors.map((supervisor) => supervisor.close()));
      await site.close();
    }
  };
  testUnless(missingProgram('chromium'), test, name, withSample(run));
}

const assertAdvised = (result, summary) => assert.is(result.advice?.summary, summary, result.reason);

function assertFailed(result, state, cause) {
  assert.equal([result.outcome, result.state], ['failed', state], result.reason);
  assert.match(result.reason, cause);
}

/** The pause is several times as long as a finished answer gets to settle. */
async function pausing({ write, finish }) {
  const text = JSON.stringify(advice('After the pause'));
  write(text.slice(0, 20));
  await sleep(2000);
  write(text.slice(20));
  finish();
}

withSite(
  'a streamed answer arrives, reuse does not navigate, and rotation opens a distinct conversation',
  async ({ site, open, starts }) => {
    const { ask, supervisor } = await open();
    await supervisor.advisor.status();
    await supervisor.advisor.ask({ question: 'Why?', dryRun: true });
    assert.equal(starts(), []);

    const results = [];
    for (let turn = 1; turn <= 6; turn++) {
      results.push(await ask());
      assertAdvised(results.at(-1), `Answer ${turn}`);
    }
    assert.equal([site.loads, new Set(site.questions.map(({ conversation }) => conversation)).size], [1, 1]);
    assert.is(results[0].turns[0].tokens.cachedTokens.provenance, 'NOT_MEASURED');
    assert.is((await supervisor.leases()).BROWSER.held, 1);

    const [turn] = (await ask()).turns;
    assert.is(turn.rotation, 'turns');
    assert.is.not(turn.conversation, results[0].turns[0].conversation);
    assert.is.not(site.questions[6].conversation, site.questions[0].conversation);
    assert.equal([site.questions.length, site.loads, starts().length], [7, 2, 1]);
    assert.ok(site.questions.every(({ isAutomated }) => isAutomated));
  },
);

for (const [sign, changes] of Object.entries({
  'its stream': {},
  'its markup': { finished: { selector: '.whole' }, send: 'button' },
})) {
  fullOnly(withSite)(
    `a pause is not the end of an answer, where the site shows that in ${sign}`,
    async ({ site, open }) => {
      const { ask } = await open(changes);
      assertAdvised(await ask(pausing), 'After the pause');
      // The page keeps only its last message, so the same words again are easily taken for the old answer.
      assertAdvised(await ask(pausing), 'After the pause');
      assert.is(site.questions.length, 2);
    },
  );
}

fullOnly(withSite)(
  'a wall, a challenge and a changed page each have their own state, and get no question',
  async ({ site, open }) => {
    const { ask } = await open({ patienceMs: 2500 });
    site.needsSignIn = true;
    assertFailed(await ask(), 'logged-out', /ues advisor login/);
    Object.assign(site, { needsSignIn: false, shows: 'challenge' });
    assertFailed(await ask(), 'needs-auth', /challenge/);
    site.shows = 'redesigned';
    assertFailed(await ask(), 'ui-changed', /"composer"/);
    site.shows = 'resumed';
    assertFailed(await ask(), 'ui-changed', /earlier conversation/);
    assert.equal([site.questions, site.loads], [[], 4]);
  },
);

fullOnly(withSite)(
  'they are told apart in an open conversation too, by a look that does not navigate',
  async ({ site, open }) => {
    for (const [order, state] of Object.entries({
      'sign out': 'logged-out',
      challenge: 'needs-auth',
      redesign: 'ui-changed',
    })) {
      const { ask, supervisor } = await open();
      assert.is((await ask()).outcome, 'advised');
      const before = [site.loads, site.questions.length];
      await site.order(order);
      assertFailed(await ask(), state, /./);
      assert.equal([site.loads, site.questions.length], before);
      await supervisor.close();
    }
  },
);

fullOnly(withSite)(
  'a lost conversation is replaced between questions, and is closed in the middle of one',
  async ({ site, open }) => {
    const { ask } = await open();
    await ask();
    await site.order('forget');
    assert.is((await ask()).turns[0].rotation, 'lost');
    assert.is.not(site.questions[1].conversation, site.questions[0].conversation);
    assertFailed(await ask(() => site.order('move')), 'closed', /lost the conversation/);
  },
);

withSite('a question that fails is submitted once, and a part of an answer is no answer', async ({ site, open }) => {
  const { ask } = await open();
  const unfinished = JSON.stringify(ADVICE);
  assertFailed(await ask(({ write, response }) => (write(unfinished), response.end())), 'degraded', /cut off/);
  assertFailed(await ask(({ response }) => response.writeHead(429).end()), 'degraded', /429/);
  assertFailed(await ask(({ write }) => (write(unfinished), site.order('challenge'))), 'needs-auth', /challenge/);
  assert.is(site.questions.length, 3);
});

fullOnly(withSite)('an answer that never ends is a timeout', async ({ open }) => {
  const { ask } = await open({}, { advisorTimeoutMs: 8000 });
  assertFailed(await ask(({ write }) => write(JSON.stringify(ADVICE))), 'timeout', /UES_ADVISOR_TIMEOUT_MS/);
});

fullOnly(withSite)('a selector that no longer fits is named', async ({ open }) => {
  for (const [changes, state, cause] of [
    [{ answer: '.renamed' }, 'ui-changed', /"answer" matches no/],
    [{ send: '.renamed' }, 'ui-changed', /"send"/],
    [{ finished: { requestPath: '/renamed', marker: 'x' } }, 'ui-changed', /"finished"/],
    [{ composer: 'textarea[' }, 'unavailable', /'textarea\[' is not a CSS selector/],
  ]) {
    const { ask, supervisor } = await open(Object.assign({ patienceMs: 2500 }, changes));
    assertFailed(await ask(), state, cause);
    await supervisor.close();
  }
});

withSite(
  'the built-in profile fits a page made to its description, and a sign-in by hand is kept',
  async ({ site, open, sample, starts }) => {
    const builtIn = { ...loadSite('deepseek'), newChatUrl: site.url };
    site.needsSignIn = true;
    const notices = [];
    const login = ({ supervisor }) => supervisor.advisor.login({ onNotice: (notice) => notices.push(notice) });
    if (process.platform === 'linux') assert.match((await login(await open(builtIn))).cause, /no display/);

    sample.env.DISPLAY = ':none';
    site.signsIn = true;
    assert.is((await login(await open(builtIn))).state, 'ready');
    assert.match(notices.join(), /terms of use are reported to forbid/);
    assert.not.ok(starts()[0].flags.includes('--headless'));
    assert.is(fs.statSync(sample.path('../.local/share/ues/browser')).mode & 0o077, 0);

    site.signsIn = false;
    const summary = 'It sets "status":"FINISHED" too soon.';
    assertAdvised(await (await open(builtIn)).ask(advice(summary)), summary);
  },
);

fullOnly(withSite)(
  'one supervisor has the profile at a time, over pipes, and leaves no browser behind',
  async ({ open, starts, running, sample }) => {
    sample.env.DEEPSEEK_API_KEY = 'not-for-the-browser';
    const [first, second] = [await open(), await open()];
    assertAdvised(await first.ask(), 'Answer 1');
    assertFailed(await second.ask(), 'unavailable', /in use by another/);
    assert.is((await second.supervisor.leases()).BROWSER.held, 0);

    const [{ pid, flags }] = starts();
    assert.equal(
      flags.filter((flag) => flag.includes('debugging')),
      ['--remote-debugging-pipe'],
    );
    if (process.platform === 'linux') assert.not.match(fs.readFileSync(`/proc/${pid}/environ`, 'utf8'), 'not-for-the');
    assert.ok(running().length > 0);
    await first.supervisor.close();
    assert.equal(running(), []);

    assertAdvised(await second.ask(), 'Answer 3');
    process.kill(starts()[1].pid, 'SIGKILL');
    assertAdvised(await second.ask(), 'Answer 4');
  },
);

fullOnly(withSite)(
  'the browser ends with a host that is killed, and its profile can be taken over',
  async ({ site, open, describe, running, sample }) => {
    describe();
    site.script(() => {});
    const { child, done } = sample.start(['advisor', 'ask', 'Why?']);
    await site.asked();
    assert.ok(running().length > 0);
    child.kill('SIGKILL');
    await done;
    for (let looks = 0; running().length > 0 && looks < 300; looks++) await sleep(100);
    assert.equal(running(), []);
    assertAdvised(await (await open()).ask(), 'Answer 1');
  },
);

fullOnly(withSite)('the browser ends with a thread that is terminated', async ({ open, starts }) => {
  const workers = [];
  const note = (worker) => workers.push(worker);
  process.on('worker', note);
  const { ask } = await open();
  assertAdvised(await ask().finally(() => process.off('worker', note)), 'Answer 1');
  await Promise.all(workers.map((worker) => worker.terminate()));
  assertAdvised(await ask(), 'Answer 2');
  assert.is(starts().length, 2);
  assert.throws(() => process.kill(starts()[0].pid, 0), /ESRCH/);
});

fullOnly(withSite)('what is missing or wrong is named', async ({ open, sample, starts }) => {
  const failure = async (...how) => (await open(...how)).ask();
  assertFailed(await failure({ answer: undefined, anwser: 'p' }), 'unavailable', /"answer" must be.*no field "anwser"/);
  assertFailed(await failure({}, { browserSiteProfile: sample.path('none.json') }), 'unavailable', /does not exist/);
  assertFailed(
    await failure({}, { browserPath: sample.path('none') }),
    'unavailable',
    /no browser at .*UES_BROWSER_PATH/,
  );
  assertFailed(await failure({}, { browserPath: process.execPath }), 'unavailable', /did not start: ".*bad option/);

  const planted = confineChromium(sample.path('tools'));
  sample.env.PATH = sample.path('tools');
  assertFailed(await failure(), 'unavailable', /Chromium was not found/);
  assert.equal([starts(), planted()], [[], []]);
});

fullOnly(withSite)('without playwright-core, the question says how to get it', async ({ describe, sample }) => {
  describe();
  const { dependencies } = JSON.parse(fs.readFileSync(path.resolve(CLI, '../../package.json'), 'utf8'));
  const copy = sample.path('../installed');
  fs.cpSync(path.dirname(CLI), path.join(copy, 'dist'), { recursive: true });
  for (const name of Object.keys(dependencies)) sample.link(`../installed/node_modules/${name}`, installed(name));
  const argv = [path.join(copy, 'dist/cli.cjs'), 'advisor', 'ask', 'Why?'];
  const { status, stderr } = spawnSync(process.execPath, argv, { cwd: sample.root, env: sample.env, encoding: 'utf8' });
  assert.is(status, 2);
  assert.match(stderr, 'npm install playwright-core');
});

test.run();
