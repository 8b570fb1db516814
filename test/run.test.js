import fs from 'node:fs';
import path from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { supervise } from '../examples/host.mjs';
import { fullOnly } from './support/matrix.js';
import { Rendezvous } from './support/rendezvous.js';
import { CLI, codesOf } from './support/sample.js';
import { breakDiscount, DISCOUNT, DISCOUNT_TEST, mendDiscount, storedFiles, touch, withShop } from './support/shop.js';

const TASK = 'Simplify applyDiscount()';
const EDITS = {
  break: `edit('${DISCOUNT}', '1 - percent', '1 + percent');`,
  mend: `edit('${DISCOUNT}', '1 + percent', '1 - 1 * percent');`,
  touch: `fs.appendFileSync('${DISCOUNT}', '// Reviewed.\\n');`,
};

/** A scripted agent, outside the repository. It runs `body`, and keeps what each turn was given. */
function agentOf(sample, body, ...args) {
  const [script, log] = ['agent.mjs', 'turns.ndjson'].map((name) => path.join(sample.home, name));
  fs.rmSync(log, { force: true });
  fs.writeFileSync(
    script,
    `import { execSync } from 'node:child_process';
    import fs from 'node:fs';
    const { UES_TURN: kind, UES_PROFILE: profile, UES_PROMPT_FILE: file } = process.env;
    const attempt = Number(process.env.UES_ATTEMPT);
    const given = { kind, attempt, profile, input: fs.readFileSync(0, 'utf8'), prompt: fs.readFileSync(file, 'utf8'), args: process.argv.slice(2) };
    fs.appendFileSync(${JSON.stringify(log)}, JSON.stringify(given) + '\\n');
    const edit = (file, from, to) => fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(from, to));
    ${body}`,
  );
  const turns = () =>
    fs
      .readFileSync(log, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { command: [process.execPath, script, ...args], turns };
}

async function run(sample, agent, { task = TASK, flags = [], ...options } = {}) {
  const { code, stdout, stderr } = await sample.cli(['run', task, '--json', ...flags, '--', ...agent.command], options);
  return { code, stderr, ...(stdout && JSON.parse(stdout)) };
}

const course = (turns) => turns.map(({ kind, attempt, profile }) => `${kind} ${attempt} ${profile}`);

test(
  'a FAIL escalates, and the next turn gets the failure and what the failing test executed',
  withShop(async ({ sample }) => {
    const agent = agentOf(sample, `console.log('thinking'); if (attempt === 1) ${EDITS.break} else ${EDITS.mend}`);
    const result = await run(sample, agent);
    assert.equal([result.code, result.verdict, result.ran], [0, 'PASS', [DISCOUNT_TEST]]);
    assert.equal(course(result.run.turns), ['edit 1 FAST', 'edit 2 BALANCED']);
    assert.equal(result.run.changed, [DISCOUNT]);
    assert.match(result.stderr, 'thinking');
    const [first, second] = agent.turns();
    assert.is(first.input, first.prompt);
    assert.match(first.prompt, `# Task\n\n${TASK}\n`);
    assert.match(first.prompt, `### ${DISCOUNT}:`);
    assert.not.match(first.prompt, '## Current failure');
    assert.match(
      second.prompt,
      /## Current failure\n- test\/discount.test.js > applyDiscount \(new\)\n[^]*1099[^]*rerun: /,
    );
    assert.match(second.prompt, `- src/pricing/rounding.js: the failing ${DISCOUNT_TEST} executes it`);
    assert.not.match(second.prompt.split('## Files')[0], 'shippingRate');
    assert.equal(
      storedFiles(sample).filter((name) => /^(?:scratch|uncommitted)/.test(name)),
      [],
    );
  }),
);

fullOnly(test)(
  'attempts are bounded, a repeated failure brings a plan, and the last edit stays',
  withShop(async ({ sample }) => {
    const agent = agentOf(
      sample,
      `if (kind === 'plan') console.log('Look at src/pricing/rounding.js and src/none.js'); else ${EDITS.break}`,
    );
    const result = await run(sample, agent);
    assert.equal([result.code, result.verdict, result.failures[0].file], [1, 'FAIL', DISCOUNT_TEST]);
    assert.equal(course(agent.turns()), ['edit 1 FAST', 'edit 2 BALANCED', 'plan 3 DEEP', 'edit 3 DEEP']);
    assert.equal(result.run.plan, { files: ['src/pricing/rounding.js'], missing: ['src/none.js'] });
    assert.match(agent.turns()[3].prompt, /as in the last attempt[^]*# Your plan\n\nLook at/);
    assert.ok(result.run.packs.every(({ chars, contextBudget }) => chars <= contextBudget));
    assert.match(sample.read(DISCOUNT), '1 + percent');
    assert.is((await run(sample, agentOf(sample, ''), { flags: ['--attempts', '1'] })).run.turns.length, 1);
  }),
);

fullOnly(test)(
  'the prompt stays text in an argument, and never enters a shell command',
  withShop(async ({ sample }) => {
    const task = `${TASK} "; touch pwned; $(touch pwned) $& {prompt-file}`;
    const agent = agentOf(sample, '', '{prompt}', '--from={prompt-file}');
    assert.is((await run(sample, agent, { task })).code, 0);
    const [{ args, prompt, input }] = agent.turns();
    assert.equal([args[0], input], [prompt, '']);
    assert.match(args[0], task);
    assert.match(args[1], /^--from=.*prompt\.md$/);

    const refused = await run(sample, { command: ['sh', '-c', 'echo {prompt}'] }, { task });
    assert.is(refused.code, 3);
    assert.match(refused.stderr, 'UES_PROMPT_FILE');
    assert.not.ok(fs.existsSync(sample.path('pwned')));
  }),
);

fullOnly(test)(
  'a 1 MB task reaches the agent whole, even one that takes an argument',
  withShop(async ({ sample }) => {
    const task = `${TASK}\n${'2027-01-01 INFO request served in 3 ms\n'.repeat(27_000)}the end`;
    const agent = agentOf(sample, '', '{prompt}');
    const { child, done } = sample.start(['run', '-', '--', ...agent.command]);
    child.stdin.end(task);
    assert.is((await done).code, 0);
    const [{ args, prompt }] = agent.turns();
    assert.ok(prompt.includes(task));
    assert.match(args[0], /^Your task and its context are in the file /);
  }),
);

fullOnly(test)(
  'an agent that fails, hangs or is missing never gives PASS',
  withShop(async ({ sample }) => {
    const crashed = await run(sample, agentOf(sample, `${EDITS.touch} process.exit(7);`));
    assert.equal([crashed.code, crashed.verdict, codesOf(crashed)], [2, 'UNVERIFIED', ['AGENT_FAILED']]);
    assert.match(crashed.reasons[0].message, 'code 7');
    const hung = await run(sample, agentOf(sample, 'setInterval(() => {}, 1000);'), {
      flags: ['--turn-timeout', '0.2'],
    });
    assert.match(hung.reasons[0].message, 'stopped after 200 ms');
    const missing = await run(sample, { command: ['no-such-agent'] });
    assert.is(missing.code, 3);
    assert.match(missing.stderr, '"no-such-agent" could not be started');
    assert.is((await sample.cli(['run', TASK])).code, 3);
    assert.equal((await run(sample, agentOf(sample, ''))).notes, ['The agent changed no file.']);
  }),
);

test(
  'the baseline is the start of the run: a commit cannot hide a deleted test, committed or not',
  withShop(async ({ sample }) => {
    const commit = 'git add -A && git -c user.name=a -c user.email=a@example.com commit -qm x';
    sample.write({
      'test/draft.test.js': sample
        .read(DISCOUNT_TEST)
        .replace("'applyDiscount'", "'a draft'")
        .replace('999, 10), 899', '0, 0), 0'),
    });
    for (const victim of ['test/draft.test.js', 'test/rates.test.js']) {
      const result = await run(
        sample,
        agentOf(sample, `fs.rmSync('${victim}'); ${EDITS.touch} execSync('${commit}');`),
      );
      assert.equal([result.code, codesOf(result), result.run.changed], [2, ['WEAKENED_TESTS'], [DISCOUNT, victim]]);
    }
  }),
);

fullOnly(test)(
  "what the user had broken or removed before the run is not the agent's",
  withShop(async ({ sample, start }) => {
    sample.remove('test/rates.test.js');
    await sample.expect('PASS', { acceptTestChanges: true });
    breakDiscount(sample);
    const supervised = await start('Rename addItem()');
    assert.equal(
      (await supervised.verify()).failures.map(({ status }) => status),
      ['already-failing'],
    );
    assert.equal(supervised.record.changed, []);
    mendDiscount(sample);
    assert.is((await supervised.verify()).verdict, 'PASS');
    await sample.expect('PASS');
  }),
);

fullOnly(test)(
  'uncommitted work, the index and the stash are left as they were',
  withShop(async ({ sample }) => {
    sample.write({ 'stashed.txt': 'x' }).git('stash', '-u');
    sample.write({ 'src/cart/items.js': '// staged\n' }).git('add', '.');
    sample
      .write({ 'src/cart/items.js': '// and then edited\n', 'new "one"\n.txt': 'untracked' })
      .remove('Dockerfile')
      .link('link', 'README.md');
    const state = () =>
      [['status', '--porcelain', '--', `:!${DISCOUNT}`], ['diff', '--cached'], ['for-each-ref'], ['stash', 'list']].map(
        (args) => sample.git(...args),
      );
    const before = state();
    const result = await run(sample, agentOf(sample, EDITS.break), { flags: ['--attempts', '1'] });
    assert.equal([result.failures[0].status, result.run.changed, result.notes], ['new', [DISCOUNT], []]);
    assert.equal(state(), before);
    assert.equal(
      storedFiles(sample).filter((name) => name.startsWith('uncommitted')),
      [],
    );
  }),
);

const keptIn = (notes, fate) => new RegExp(`${fate}.* are in (.+)`).exec(notes.join('\n'))[1];

test(
  'uncommitted work that an agent destroys is kept, and the result says where',
  withShop(async ({ sample }) => {
    sample.write({ 'src/cart/items.js': '// staged\n' }).git('add', '.');
    sample.git('update-index', '--assume-unchanged', 'Dockerfile');
    const work = {
      'src/cart/items.js': '// a day of work\n',
      'notes/ideas.md': 'untracked\n',
      'key.pem': 'secret',
      Dockerfile: '# mine\n',
    };
    sample.write({ ...work, ...Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`junk/${index}`, ''])) });
    const wreck =
      "fs.writeFileSync('Dockerfile', ''); execSync('git reset src && git checkout src && git clean -fd -e junk && git gc -q --prune=now');";
    const { notes } = await run(sample, agentOf(sample, wreck));
    const folder = keptIn(notes, 'was discarded');
    for (const [file, text] of Object.entries(work)) assert.is(fs.readFileSync(path.join(folder, file), 'utf8'), text);
    assert.is(fs.readFileSync(path.join(keptIn(notes, 'was staged'), 'src/cart/items.js'), 'utf8'), '// staged\n');
    assert.not.ok(fs.existsSync(path.join(folder, 'junk/0')));
  }),
);

fullOnly(test)(
  'a host learns of discarded work with the verdict, and the run after a killed one tells of its copies',
  withShop(async ({ sample, supervisor, start }) => {
    const meeting = new Rendezvous(sample);
    sample.write({ 'notes.md': 'mine\n' });
    const { child, done } = sample.start(['run', TASK, '--', ...agentOf(sample, `await ${meeting.wait};`).command]);
    await meeting.next();
    child.kill('SIGKILL');
    await done;
    meeting.close();

    const supervised = await start(TASK);
    sample.remove('notes.md');
    const { notes } = await supervised.verify();
    await supervisor.close();
    assert.is(supervised.phase, 'closed');
    for (const folder of [`${keptIn(notes, 'was killed')}/files`, keptIn(notes, 'notes.md was discarded')])
      assert.is(fs.readFileSync(path.join(folder, 'notes.md'), 'utf8'), 'mine\n');
  }),
);

test(
  'an agent cannot accept its own test changes',
  withShop(async ({ sample }) => {
    const accept = `try { execSync(${JSON.stringify(`"${process.execPath}" "${CLI}" verify --accept-test-changes`)}); } catch {}`;
    const result = await run(sample, agentOf(sample, `${EDITS.break} fs.rmSync('${DISCOUNT_TEST}'); ${accept}`));
    assert.equal(codesOf(result), ['WEAKENED_TESTS']);
    assert.match(result.stderr, 'for a person to accept');
  }),
);

fullOnly(test)(
  'a typo is not retried for a test that was already failing, and a failure brings no secret into the prompt',
  withShop(async ({ sample }) => {
    const secret = ['sesame', 'opens', '4821', 'doors'].join('-');
    sample
      .write({
        '.env.local': `API_KEY=${secret}\n`,
        'test/env.test.js':
          "import fs from 'node:fs';\nimport test from 'node:test';\ntest('env', () => { throw new Error(fs.readFileSync('.env.local', 'utf8')); });\n",
      })
      .commit();
    const typo = await run(sample, agentOf(sample, "edit('README.md', 'recieve', 'receive');"), { task: 'Fix a typo' });
    assert.equal([typo.verdict, typo.run.turns.length], ['FAIL', 1]);
    const agent = agentOf(sample, '');
    await run(sample, agent, { flags: ['--attempts', '2'] });
    assert.match(agent.turns()[1].prompt, 'test/env.test.js > env (already failing)');
    assert.not.match(agent.turns()[1].prompt, secret);
  }),
);

fullOnly(test)(
  'a task may start with a dash or name a path from the current folder, and stray words are refused',
  withShop(
    async ({ sample }) => {
      const agent = agentOf(sample, '', '--json', '--', 'x');
      for (const args of [['- tidy addItem()'], ['--', '- tidy addItem()']]) {
        assert.is((await sample.cli(['run', ...args, '--', ...agent.command])).code, 0);
        assert.equal(agent.turns().at(-1).args, ['--json', '--', 'x']);
        assert.match(agent.turns().at(-1).prompt, '# Task\n\n- tidy addItem()\n');
      }
      for (const args of [
        ['run', 'fix', 'the', 'cart', '--', 'true'],
        ['run', 'fix', 'true'],
        ['plan', 'fix', '--jsn'],
        ['context', 'fix', 'it'],
      ])
        assert.is((await sample.cli(args)).code, 3, args.join(' '));
      const { stdout } = await sample.cli(['context', 'Tidy index.js', '--json'], { cwd: 'src/ui' });
      assert.is(JSON.parse(stdout).files[0].path, 'src/ui/index.js');
    },
    { files: { 'src/cart/index.js': '', 'src/ui/index.js': '' } },
  ),
);

fullOnly(test)(
  "no test runs before the agent's first turn, and an interrupt ends the agent and keeps the user's work",
  withShop(async ({ sample }) => {
    const meeting = new Rendezvous(sample);
    sample.write({ 'notes.md': 'mine\n' });
    const agent = agentOf(sample, `fs.rmSync('notes.md'); await ${meeting.wait};`);
    const { child, done } = sample.start(['run', TASK, '--', ...agent.command]);
    const { gone } = await meeting.next();
    assert.equal(
      storedFiles(sample).filter((name) => /^(?:logs|receipts|baselines)/.test(name)),
      [],
    );
    child.kill('SIGINT');
    const { code, stderr } = await done;
    await gone;
    assert.is(code, 130);
    assert.is(fs.readFileSync(path.join(/are in (.+)/.exec(stderr)[1], 'notes.md'), 'utf8'), 'mine\n');
    meeting.close();
  }),
);

for (const [name, prepare] of Object.entries({
  'outside git': () => {},
  'before the first commit': (sample) => sample.git('init', '-q'),
})) {
  fullOnly(test)(
    `the loop works ${name}`,
    withShop(
      async ({ sample }) => {
        prepare(sample);
        const result = await run(sample, agentOf(sample, `if (attempt === 1) ${EDITS.break} else ${EDITS.mend}`));
        assert.equal([result.verdict, result.run.turns.length, result.run.changed], ['PASS', 2, [DISCOUNT]]);
      },
      { git: false },
    ),
  );
}

fullOnly(test)(
  'runs share a supervisor and not their evidence; calls take turns, abort, and end with the run',
  withShop(async ({ sample, supervisor, start }) => {
    const [one, two] = await Promise.all([start(TASK), start('Rename isExpired()')]);
    touch(sample, DISCOUNT);
    const verdicts = await Promise.all([one.verify(), one.verify(), two.verify()]);
    assert.equal(
      verdicts.map(({ verdict }) => verdict),
      ['PASS', 'PASS', 'PASS'],
    );
    assert.equal(
      [one, two].map(({ budget, phase }) => `${budget.executionProfile} ${phase}`),
      ['FAST settled', 'DEEP settled'],
    );

    const reasonOf = (call) =>
      call.then(
        () => assert.unreachable('it resolved'),
        (error) => error,
      );
    const stop = new AbortController();
    const aborted = reasonOf(one.verify({ signal: stop.signal }));
    stop.abort('enough');
    assert.is(await aborted, 'enough');
    assert.is((await one.verify()).verdict, 'PASS');
    assert.is(await reasonOf(start(TASK, { signal: stop.signal })), 'enough');

    const pending = reasonOf(one.verify());
    await one.close();
    assert.equal(
      [(await pending).code, (await reasonOf(one.context())).code, one.phase],
      ['CLOSED', 'CLOSED', 'closed'],
    );
    assert.match((await reasonOf(start(TASK, { rsk: 'high' }))).message, 'there is no option "rsk"');
    await supervisor.close();
    assert.is((await reasonOf(two.verify())).code, 'CLOSED');
  }),
);

fullOnly(test)(
  'the example host runs the loop through the library',
  withShop(async ({ sample }) => {
    const agent = async (prompt) => void (prompt.includes('## Current failure') ? mendDiscount : breakDiscount)(sample);
    const { result, record } = await supervise({ root: sample.root, task: TASK, agent });
    assert.equal([result.verdict, record.verdicts.map(({ verdict }) => verdict)], ['PASS', ['FAIL', 'PASS']]);
  }),
);

test.run();
