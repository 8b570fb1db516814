import { accessSync, constants, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { messageOf } from '../../machines/contracts/fault.ts';
import { STATE_FORMAT } from '../../machines/policy/paths.ts';
import { git } from './git.ts';
import { isShortage } from './system-errors.ts';

const NO_REPOSITORY = 'not a git repository';

export interface StateFolder {
  path: string;
  gitTop: string | undefined;
  /** What is amiss with git, then with the folder. */
  notes: string[];
  /** git works, and says that this is no repository. */
  isOutsideGit: boolean;
  isStandIn: boolean;
  /** Removes a stand-in folder, but for the logs and the copies that results point to. */
  close(): void;
}

function create(folder: string, selfIgnoring: boolean): void {
  const created = mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (created && selfIgnoring) writeFileSync(path.join(folder, '..', '.gitignore'), '*\n');
  accessSync(folder, constants.W_OK);
}

const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);

function standIn(wanted: string, error: unknown): Omit<StateFolder, 'gitTop' | 'isOutsideGit'> {
  const folder = mkdtempSync(path.join(tmpdir(), 'ues-state-'));
  return {
    path: folder,
    isStandIn: true,
    notes: [`Nothing is kept for reuse: ${wanted} cannot be written (${messageOf(error)}). Make it a writable folder.`],
    close() {
      const kept = ['logs', 'uncommitted'].filter((name) => namesIn(path.join(folder, name)).length > 0);
      const spent = kept.length > 0 ? namesIn(folder).filter((name) => !kept.includes(name)) : ['.'];
      for (const name of spent) rmSync(path.join(folder, name), { recursive: true, force: true });
    },
  };
}

function withoutGit(cause: string): string {
  const loss = 'so state is kept in .ues/ and weakened tests cannot be detected';
  if (cause.includes(NO_REPOSITORY)) {
    return `This folder is not in a git repository, ${loss}. Commit the project to git.`;
  }
  return `git could not be used (${cause.split('\n')[0]}), ${loss}. Make git status work here, as this user.`;
}

export async function openStateFolder(root: string): Promise<StateFolder> {
  const notes: string[] = [];
  let isOutsideGit = false;
  const answer = await git(root, ['rev-parse', '--show-toplevel', '--git-common-dir']).catch((error: unknown) => {
    // Going on without git would pass tests that it would have shown to be weakened.
    if (isShortage(error)) throw error;
    notes.push(withoutGit(messageOf(error)));
    isOutsideGit = messageOf(error).includes(NO_REPOSITORY);
    return '';
  });
  const [top, commonFolder] = answer.split('\n');
  const gitTop = top ? path.resolve(top) : undefined;
  const parent = commonFolder ? path.resolve(root, commonFolder, 'ues') : path.join(root, '.ues');
  const folder = path.join(parent, STATE_FORMAT);
  try {
    create(folder, !commonFolder);
    return { path: folder, gitTop, notes, isOutsideGit, isStandIn: false, close: () => undefined };
  } catch (error) {
    const fallback = standIn(parent, error);
    return { ...fallback, gitTop, isOutsideGit, notes: [...notes, ...fallback.notes] };
  }
}
