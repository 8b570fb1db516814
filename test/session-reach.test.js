import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createSupervisor } from '../dist/index.js';
import { fullOnly } from './support/matrix.js';
import { HALF, MATH, spec } from './support/sample.js';
import { breakAdd, SOURCE, TASK, withSession } from './support/sessions.js';

const git = ({ root, env }, ...args) =>
  execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], {
    cwd: root,
    env,
    stdio: 'pipe',
  });
const write = (file) => ({ call: { kind: 'write', paths: [file] } });

test(
  'a change beside the project cannot pass, committed or not',
  withSession(async ({ sample }) => {
    for (const [name, text] of Object.entries(MATH)) sample.write({ [`web/${name}`]: text });
    sample.write({ 'web/package.json': '{"type":"module","scripts":{"test":"node --test"}}' }).commit();
    sample.write({ 'draft.js': '' });
    const supervisor = await createSupervisor({ root: sample.path('web'), env: sample.env });
    try {
      const session = await supervisor.openSession({ id: 'web', env: sample.env });
      await session.onPrompt({ prompt: 'ok' });
      sample.write({ 'NOTES.md': 'Prose.' });
      assert.is((await session.verify()).verdict, 'PASS');
      breakAdd(sample);
      assert.match((await session.onStop()).toUser, /UNVERIFIED[^]*outside it: \.\.\/src\/math.js\. /);
      await session.onPrompt({ prompt: TASK });
      sample.commit();
      assert.is((await session.run.verify()).reasons[0].code, 'OUTSIDE_PROJECT');
    } finally {
      await supervisor.close();
    }
  }),
);

fullOnly(test)(
  'nor can an edit in another work tree, if it is this session that made it',
  withSession(async ({ sample, session }) => {
    const other = `${sample.home}/other`;
    git(sample, 'worktree', 'add', other);
    await session.onPrompt({ prompt: 'ok' });
    assert.is((await session.verify()).verdict, 'PASS');
    fs.writeFileSync(`${other}/${SOURCE}`, 'broken(');
    assert.is((await session.verify()).verdict, 'PASS');
    await session.afterTool(write(`${other}/${SOURCE}`));
    assert.match((await session.verify()).reasons[0].message, `other/${SOURCE}`);
    git({ ...sample, root: other }, 'commit', '-am', 'Break');
    assert.match((await session.verify()).reasons[0].message, `other/${SOURCE}`);
  }),
);

test(
  "the baseline follows a checkout or a merge of older work, aloud, and never the agent's own commits",
  withSession(async ({ sample, session }) => {
    git(sample, 'checkout', '-b', 'old');
    sample.remove(HALF).commit();
    git(sample, 'checkout', '-');
    sample.write({ 'test/more.test.js': spec('', 'assert.ok(1);') }).commit();
    for (const move of [
      ['checkout', 'old'],
      ['merge', '--no-edit', 'old'],
    ]) {
      await session.onPrompt({ prompt: 'ok' });
      git(sample, ...move);
      assert.match((await session.onStop()).toUser, /PASS.*\n.*HEAD has moved/);
      if (move[0] === 'checkout') git(sample, 'checkout', '-');
    }
    await session.onPrompt({ prompt: 'ok' });
    sample.remove('test/more.test.js');
    git(sample, 'commit', '--amend', '-am', 'Less');
    git(sample, 'checkout', '-b', 'mine');
    assert.match((await session.onStop()).toAgent, /weaker[^]*more.test.js/);
  }),
);

fullOnly(test)(
  'in an empty repository prose is met with silence, and a failing test with a block',
  withSession(async ({ sample, session }) => {
    const manifest = fs.readFileSync(sample.path('package.json'), 'utf8');
    git(sample, 'rm', '-rf', '.');
    git(sample, 'checkout', '--orphan', 'empty');
    git(sample, 'rm', '-rf', '--ignore-unmatch', '.');
    await session.onPrompt({ prompt: 'ok' });
    sample.write({ ...MATH, 'package.json': manifest });
    breakAdd(sample);
    assert.is((await session.onStop()).outcome, 'blocked');
    sample.remove('src').remove('test').remove('package.json');
    assert.is((await session.onStop()).outcome, 'unchanged');
    sample.write({ 'README.md': 'Prose.' });
    assert.is((await session.onStop()).toUser, undefined);
  }),
);

fullOnly(test)(
  "a session that has edited nothing is not sent back for another's edit",
  withSession(async ({ sample, supervisor, session }) => {
    const reader = await supervisor.openSession({ id: 'two', env: sample.env });
    for (const one of [reader, session]) await one.onPrompt({ prompt: 'ok' });
    await session.beforeTool(write(SOURCE));
    breakAdd(sample);
    const told = await reader.onStop();
    assert.is(told.outcome, 'unverified');
    assert.match(told.toUser, /not verified[^]*another session/);
    assert.is((await session.onStop()).outcome, 'blocked');
  }),
);

test.run();
