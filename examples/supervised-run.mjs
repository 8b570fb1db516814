// Shows the whole loop on a copy of the checkout example, with a scripted agent.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

const cli = path.join(import.meta.dirname, '../dist/cli.cjs');
const agent = path.join(import.meta.dirname, 'scripted-agent.mjs');
const cwd = mkdtempSync(path.join(tmpdir(), 'ues-example-'));
const task = 'discounted() must never give a negative price';

function git(...args) {
  const settings = ['user.name=ues', 'user.email=ues@example.com', 'commit.gpgSign=false'];
  execFileSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], { cwd });
}

function ues(heading, ...args) {
  const shown = args.map(
    (word) => ({ [task]: `"${task}"`, [process.execPath]: 'node', [agent]: 'scripted-agent.mjs' })[word] ?? word,
  );
  console.log(`\n# ${heading}\n$ ues ${shown.join(' ')}`);
  const env = { ...process.env, UES_WEB_REASONING_MODE: 'off' };
  const { status } = spawnSync(process.execPath, [cli, ...args], { cwd, env, stdio: 'inherit' });
  if (status !== 0) throw new Error(`ues exited with ${status}.`);
}

try {
  cpSync(path.join(import.meta.dirname, 'checkout'), cwd, { recursive: true });
  git('init', '--quiet');
  git('add', '.');
  git('commit', '--quiet', '--no-verify', '--message', 'Add the checkout');

  ues('A first proof runs every test, and records what each one used.', 'verify');
  ues('Discovery grounds the task in one file, so the budget is small.', 'plan', task);
  ues(
    'The first edit is wrong. Of five tests, the two that call it run, and the agent gets their failure.',
    'run',
    task,
    '--',
    process.execPath,
    agent,
  );
  ues('Each decision has a reason.', 'why', 'test/total.test.js');
  ues('Nothing has changed, so nothing runs.', 'verify');
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
