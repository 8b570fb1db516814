// Shows `ues verify` on a copy of the checkout example: a first proof, a break, and the fix.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

const cli = path.join(import.meta.dirname, '../dist/cli.cjs');
const cwd = mkdtempSync(path.join(tmpdir(), 'ues-example-'));

function git(...args) {
  const settings = ['user.name=ues', 'user.email=ues@example.com', 'commit.gpgSign=false'];
  execFileSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], { cwd });
}

function edit(from, to) {
  const file = path.join(cwd, 'src/prices.js');
  writeFileSync(file, readFileSync(file, 'utf8').replace(from, to));
}

function ues(heading, args, expectedCode) {
  console.log(`\n# ${heading}\n$ ues ${args.join(' ')}`);
  const { status } = spawnSync(process.execPath, [cli, ...args], { cwd, stdio: 'inherit' });
  if (status !== expectedCode) throw new Error(`ues exited with ${status}, not ${expectedCode}.`);
}

try {
  cpSync(path.join(import.meta.dirname, 'checkout'), cwd, { recursive: true });
  git('init', '--quiet');
  git('add', '.');
  git('commit', '--quiet', '--no-verify', '--message', 'Add the checkout');

  ues('A first proof runs every test, and records what each one used.', ['verify'], 0);
  edit('1 - percent / 100', '1 + percent / 100');
  ues('An edit breaks discounted(). All five tests import its file; two call it.', ['verify'], 1);
  edit('cents * (1 + percent / 100)', '(cents * (100 - percent)) / 100');
  ues('The fix is new code, so those two run again.', ['verify'], 0);
  ues('Each decision has a reason.', ['why', 'test/total.test.js'], 0);
  ues('Nothing has changed, so nothing runs.', ['verify'], 0);
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
