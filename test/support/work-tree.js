import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export const PROJECT = path.resolve(import.meta.dirname, '../..');

/** Makes a bare repository of this project's present files, committed or not, for an installer to clone. */
export function commitWorkTree(repository) {
  const git = (args, env, input) =>
    execFileSync('git', args, { cwd: PROJECT, env: { PATH: process.env.PATH, ...env }, input, encoding: 'utf8' });
  const listed = git(['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { HOME: process.env.HOME });
  const files = listed.split('\0').filter((file) => file !== '' && fs.existsSync(path.join(PROJECT, file)));
  const env = { GIT_DIR: repository, GIT_WORK_TREE: PROJECT };
  git(['init', '-q', '--bare', '-b', 'main', repository]);
  git(['add', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'], env, files.join('\0'));
  git(['-c', 'user.name=Sample', '-c', 'user.email=sample@example.com', 'commit', '-q', '-m', 'Save'], env);
  git(['repack', '-adq'], env);
}
