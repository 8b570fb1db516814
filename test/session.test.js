import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, inFull } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { RUNNERS } from './support/runners.js';
import { ADD, HALF, spec } from './support/sample.js';
import { breakAdd, hangTests, mendAdd, SOURCE, TASK, withSession } from './support/sessions.js';

const EDIT = { call: { kind: 'write', paths: [SOURCE] } };
const SHELL = { call: { kind: 'shell', id: 'a', command: 'ls' } };
const outcomeOf = async (session) => (await session.onStop()).outcome;

test(
  'a task gets its pack, is sent back for a new failure, and passes once that is mended',
  withSession(async ({ sample, supervisor, session }) => {
    sample.write({ 'draft.js': '' });
    for (const prompt of ['Thanks, go ahead!', '/compact', 'Who wrote Hamlet?'])
      assert.equal(await session.onPrompt({ prompt }), {}, prompt);
    assert.is(session.run, undefined);
    assert.match((await session.onPrompt({ prompt: TASK })).context, 'return a + b');
    assert.equal(await session.onStop(), { outcome: 'unchanged' });
    assert.equal(sample.takeRunLog(), []);

    breakAdd(sample);
    const blocked = await session.onStop();
    assert.is(blocked.outcome, 'blocked');
    assert.match(blocked.toAgent, /1 of 3[^]*test\/add.test.js > check 1 \(new\)[^]*rerun/);
    assert.is(session.run.record.verdicts[0].verdict, 'FAIL');
    mendAdd(sample);
    const proven = await session.onStop();
    assert.equal([proven.outcome, proven.toUser], ['proven', 'ues: PASS (1 ran, 1 reused).']);
    assert.is((await supervisor.status({ env: sample.env })).last.holds, true);
    assert.equal(await session.onStop(), { outcome: 'unchanged' });

    await session.onPrompt({ prompt: 'ok' });
    sample.write({ 'NOTES.md': 'Prose.' });
    assert.is((await session.onStop()).toUser, undefined);
  }),
);

fullOnly(test)(
  'neither a follow-up prompt nor a commit of the agent resets the baseline or the three blocks',
  withSession(async ({ sample, open, session }) => {
    await session.onPrompt({ prompt: 'ok' });
    sample.remove(HALF).commit();
    for (const round of [1, 2, 3]) {
      const later = await open();
      await later.onPrompt({ prompt: 'go on' });
      assert.match((await later.onStop()).toAgent, new RegExp(`${round} of 3[^]*weaker[^]*half.test.js`));
    }
    const given = await session.onStop();
    assert.equal([given.outcome, given.toAgent], ['unverified', undefined]);
    assert.match(given.toUser, /not verified[^]*half.test.js/);

    // The next task is not blocked for it again, and never passes over it either.
    await session.onPrompt({ prompt: 'ok' });
    assert.is(await outcomeOf(session), 'unchanged');
    sample.replace(SOURCE, 'n * 7', 'n * 8');
    assert.is(await outcomeOf(session), 'unverified');
    await session.onPrompt({ prompt: 'ok' });
    breakAdd(sample);
    assert.match((await session.onStop()).toAgent, '1 of 3');
    mendAdd(sample);
    assert.is(await outcomeOf(session), 'unverified');

    // A person who commits has taken it on.
    sample.commit();
    await session.onPrompt({ prompt: 'ok' });
    sample.replace(SOURCE, 'n * 8', 'n * 9');
    assert.is(await outcomeOf(session), 'proven');
  }),
);

fullOnly(test)(
  'the user is told which tests an old failure has kept from running',
  withSession(async ({ sample, session }) => {
    sample.write({ 'lint.js': 'process.exit(1);' });
    sample.scripts({ test: 'npm run lint && node --test', lint: 'node lint.js' }).commit();
    await session.onPrompt({ prompt: 'ok' });
    breakAdd(sample);
    assert.match((await session.onStop()).toUser, /failed before it: lint\. Not run, .*: test: node\./);
  }),
);

fullOnly(test)(
  "a failure in the user's uncommitted work does not block, and hides no dropped test",
  withSession(async ({ sample, session }) => {
    breakAdd(sample);
    await session.onPrompt({ prompt: 'ok' });
    sample.replace(SOURCE, 'n * 7', 'n * 8');
    const old = await session.onStop();
    assert.is(old.outcome, 'no-worse');
    assert.match(old.toUser, /not verified.*add.test.js/);
    sample.replace(HALF, 'test(', 'test.skip(');
    assert.match((await session.onStop()).toAgent, /The checks are weaker[^]*predate/);
    assert.equal(fs.readdirSync(sample.path('.git/ues/v1/uncommitted')), []);
  }),
);

fullOnly(test)(
  'what the gate says is redacted',
  withSession(async ({ sample, open }) => {
    const session = await open({ API_TOKEN: 'zq81mvb27xk4pw90' });
    sample.replace(SOURCE, 'return a + b', 'throw new Error(`No: ${process.env.API_TOKEN}`)');
    const { toAgent } = await session.onStop();
    assert.ok(toAgent.includes('No: ') && !toAgent.includes('zq81mvb27xk4pw90'), toAgent);
  }),
);

fullOnly(test)(
  'the gate stops waiting, says how far the proof is, and the proof goes on',
  withSession(async ({ sample, session, rested }) => {
    const rendezvous = new Rendezvous(sample);
    await sample.expect('PASS');
    await session.onPrompt({ prompt: 'ok' });
    sample.write({ 'test/wait.test.js': spec('', `await ${rendezvous.wait};`) });
    await session.afterTool(EDIT);
    const held = await rendezvous.next();
    const { outcome, toUser } = await session.onStop({ waitMs: 300 });
    assert.is(outcome, 'unfinished');
    assert.match(toUser, /UNVERIFIED.*Proven: 2 checks. Still running: test\/wait.test.js. The proof goes on/);
    rendezvous.close();
    await Promise.all([rested(), held.release()]);
    assert.is(await outcomeOf(session), 'proven');
  }),
);

fullOnly(test)(
  'its own errors are UNVERIFIED, a block that cannot be counted is not given, and UES_DISABLE silences all',
  withSession(async ({ sample, open, session }) => {
    breakAdd(sample).write({ '.git/ues/v1/sessions': 'in the way' });
    const uncounted = await session.onStop();
    assert.is(uncounted.outcome, 'unverified');
    assert.match(uncounted.toUser, /FAIL[^]*cannot count its blocks/);

    const off = await open({ UES_DISABLE: '1' });
    const answers = [
      await off.onPrompt({ prompt: TASK }),
      await off.beforeTool({ call: { kind: 'read', paths: ['.env'] } }),
      await off.onStop(),
    ];
    assert.equal(answers, [{}, {}, { outcome: 'unchanged' }]);

    sample.write({ '.git/index': 'damaged' });
    const broken = await session.onStop();
    assert.is(broken.outcome, 'unverified');
    assert.match(broken.toUser, /UNVERIFIED.*ues itself failed.*index/);
    const error = await session.beforeTool({ call: { kind: 'shell' } }).catch((thrown) => thrown);
    assert.match(error.message, '"call" must be a tool call');
  }),
);

fullOnly(test)(
  'outside git a change is seen, and a failure is told without a block',
  withSession(
    async ({ sample, session }) => {
      await session.onPrompt({ prompt: 'ok' });
      assert.is(await outcomeOf(session), 'unchanged');
      breakAdd(sample);
      assert.match((await session.onStop()).toUser, /FAIL. The work is not verified/);
    },
    { git: false },
  ),
);

test(
  'background proof runs what an edit invalidates, also after a shell command, and leaves the gate nothing to run',
  withSession(async ({ sample, session, rested }) => {
    await session.onPrompt({ prompt: 'ok' });
    await session.beforeTool(SHELL);
    await Promise.all([rested(), session.afterTool(SHELL)]);
    assert.equal(sample.takeRunLog(), []);
    sample.replace(SOURCE, 'a + b', 'b + a');
    await Promise.all([rested(), session.afterTool(EDIT)]);
    assert.equal(sample.takeRunLog(), [ADD, HALF]);
    assert.not.ok(fs.existsSync(sample.path('.git/ues/v1/last')), 'it left a verdict');

    await session.beforeTool(SHELL);
    sample.replace(SOURCE, 'n / 2', 'n * 0.5');
    await Promise.all([rested(), session.afterTool(SHELL)]);
    assert.equal(sample.takeRunLog(), [HALF]);
    const { outcome, result } = await session.onStop();
    assert.equal([outcome, result.ran, sample.takeRunLog()], ['proven', [], []]);
  }),
);

for (const name of inFull(['vitest4', 'jest30'])) {
  test(
    `under ${name} too, each edit is proven in the background`,
    withSession(
      async ({ sample, session, rested }) => {
        for (const [from, to, invalidated] of [
          ['a + b', 'b + a', [ADD, HALF]],
          ['n / 2', 'n * 0.5', [HALF]],
        ]) {
          sample.replace(SOURCE, from, to);
          await Promise.all([rested(), session.afterTool(EDIT)]);
          assert.equal(sample.takeRunLog(), invalidated);
        }
        assert.equal([await outcomeOf(session), sample.takeRunLog()], ['proven', []]);
      },
      { runner: RUNNERS[name] },
    ),
  );
}

fullOnly(test)(
  'it gives way to a shell command, and a newer edit ends a stale run',
  withSession(async ({ sample, session }) => {
    const nextRun = hangTests(sample);
    await session.afterTool(EDIT);
    const first = await nextRun();
    await session.beforeTool(SHELL);
    await first.gone;
    await session.afterTool(SHELL);
    const second = await nextRun();
    sample.replace(SOURCE, 'a + b', 'b + a');
    await session.afterTool(EDIT);
    await second.gone;
    await nextRun();
  }),
);

fullOnly(test)(
  'what writes files or uses a service never runs in the background, nor does what needs it',
  withSession(async ({ sample, session, rested }) => {
    const service = new Rendezvous(sample);
    const noted = (name) =>
      `import fs from 'node:fs'; import './src/math.js'; fs.appendFileSync(${JSON.stringify(sample.runLog)}, '${name}\\n');`;
    const calls = `const net = await import('node:net'); await new Promise((done) => net.connect(${JSON.stringify(service.address)}, function () { this.destroy(); done(); }));`;
    const uses = "import '../src/math.js';";
    const gates = {
      unit: { command: 'node --test', role: 'test' },
      build: { command: 'node build.js', role: 'build' },
      built: { command: 'node built.js', role: 'lint', after: ['build'] },
      outside: { command: 'node outside.js', role: 'lint', integration: true },
    };
    sample.write({
      'ues.config.json': JSON.stringify({ gates }),
      ...Object.fromEntries(['build', 'built', 'outside'].map((name) => [`${name}.js`, noted(name)])),
      'test/service.test.js': spec(uses, calls),
      'test/writer.test.js': spec(
        uses,
        "fs.mkdirSync('generated', { recursive: true }); fs.writeFileSync('generated/out', '');",
      ),
    });
    await sample.commit().expect('PASS');
    sample
      .write({ 'test/e2e.test.js': spec(uses, '') })
      .replace(SOURCE, 'export const', 'globalThis.edited = 1;\nexport const');
    await Promise.all([rested(), session.afterTool(EDIT)]);
    assert.equal(sample.takeRunLog(), [ADD, HALF]);
    assert.is(await outcomeOf(session), 'proven');
    assert.equal(sample.takeRunLog(), [
      'build',
      'built',
      'outside',
      ...['e2e', 'service', 'writer'].map((name) => `test/${name}.test.js`),
    ]);
  }),
);

fullOnly(test)(
  'for a host that tells of no edits, the files are watched',
  withSession(async ({ sample, supervisor, rested }) => {
    await supervisor.proveInBackground({ env: sample.env });
    // An edit from before the watcher has started brings no event.
    const saving = setInterval(() => sample.write({ 'NOTES.md': String(performance.now()) }), 250);
    while (!fs.existsSync(sample.runLog)) await rested();
    clearInterval(saving);
    sample.takeRunLog();
    sample.replace(SOURCE, 'n / 2', 'n * 0.5');
    while (!fs.existsSync(sample.runLog)) await rested();
    assert.equal(sample.takeRunLog(), [HALF]);
  }),
);

test.run();
