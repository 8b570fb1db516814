import path from 'node:path';
import type { Ignore } from 'ignore';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { isKnownCache } from '../../../machines/policy/paths.ts';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import { isSecretFile } from '../../../machines/policy/secret-files.ts';
import { git, splitNul } from '../../shared/git.ts';
import { entriesIn, statOf } from '../../shared/paths.ts';
import { readShowable } from './read-text.ts';

export interface Names {
  /** From the root. Some may be gone, or be links. */
  files: string[];
  /** Absolute. While these and the files' folders stay as they are, so do the names. Undefined if there are too many. */
  witnesses: string[] | undefined;
}

const GITLINK = '160000';

/** Folders that git does not track: a first file in one changes no folder that holds a listed file. */
function foldersBelow(tops: string[]): string[] | undefined {
  const folders = [...tops];
  for (const folder of folders) {
    if (folders.length > SEARCH_LIMITS.watchedEmptyFolders) return undefined;
    for (const entry of entriesIn(folder)) {
      if (entry.isDirectory() && !isSecretFile(entry.name)) folders.push(path.join(folder, entry.name));
    }
  }
  return folders;
}

async function askGit(root: string, prefix: string, signal: AbortSignal): Promise<Names> {
  const folder = path.join(root, prefix);
  const list = async (...options: string[]): Promise<string[]> =>
    splitNul(await git(folder, ['ls-files', '-z', ...options], { signal }));
  const [staged, untrackedTops, places] = await Promise.all([
    list('--stage'),
    list('--others', '--exclude-standard', '--directory'),
    git(folder, ['rev-parse', '--show-cdup', '--git-path', 'index', '--git-path', 'info/exclude'], { signal }),
  ]);
  const [up = '', index = '', exclude = ''] = places.split('\n');
  // A linked work tree is another copy of the project, not a part of it.
  if (prefix && /\/worktrees\/[^/]+\/index$/.test(index)) return { files: [], witnesses: [] };
  const untrackedFolders = untrackedTops.filter((name) => name.endsWith('/'));
  const untracked = untrackedFolders.length > 0 ? await list('--others', '--exclude-standard') : untrackedTops;
  const names = [
    ...staged.map((row) => row.slice(row.indexOf('\t') + 1) + (row.startsWith(GITLINK) ? '/' : '')),
    ...untracked,
  ];
  const nested = names.filter((name) => name.endsWith('/') && name !== './');
  const inner: Names[] = [];
  for (const name of nested) {
    const isRepository = statOf(path.join(folder, name, '.git')) && !isSecretFile(prefix + name);
    if (isRepository) inner.push(await askGit(root, prefix + name, signal).catch(() => ({ files: [], witnesses: [] })));
  }
  signal.throwIfAborted();
  const outerRules = up.split('/').map((_, depth) => `${'../'.repeat(depth)}.gitignore`);
  const below = foldersBelow(untrackedFolders.map((name) => path.resolve(folder, name)));
  const own = [index, exclude, ...outerRules, ...nested].map((name) => path.resolve(folder, name));
  const witnesses = [below, own, ...inner.map((each) => each.witnesses)];
  return {
    files: [
      ...names.filter((name) => !name.endsWith('/')).map((name) => prefix + name),
      ...inner.flatMap(({ files }) => files),
    ],
    witnesses: witnesses.includes(undefined) ? undefined : witnesses.flatMap((each) => each ?? []),
  };
}

/** Without git, `.gitignore` files still say what is not the project's own. */
async function walk(root: string): Promise<Names> {
  const { default: ignore } = await import('ignore');
  const files: string[] = [];
  const folders: { prefix: string; rules: { prefix: string; matcher: Ignore }[] }[] = [{ prefix: '', rules: [] }];
  for (const { prefix, rules: inherited } of folders) {
    const entries = entriesIn(path.join(root, prefix));
    if (prefix && entries.some(({ name }) => name === 'pyvenv.cfg' || name === 'CACHEDIR.TAG')) continue;
    const own = entries.some(({ name }) => name === '.gitignore')
      ? readShowable(root, `${prefix}.gitignore`)
      : undefined;
    const rules = own
      ? [{ prefix, matcher: ignore({ ignorecase: false, allowRelativePaths: true }).add(own) }, ...inherited]
      : inherited;
    for (const entry of entries) {
      const name = prefix + entry.name + (entry.isDirectory() ? '/' : '');
      const verdicts = rules.map((rule) => rule.matcher.test(name.slice(rule.prefix.length)));
      if (
        isKnownCache(entry.name) ||
        isSecretFile(name) ||
        verdicts.find(({ ignored, unignored }) => ignored || unignored)?.ignored
      )
        continue;
      if (entry.isDirectory()) folders.push({ prefix: name, rules });
      else files.push(name);
    }
    if (files.length + folders.length > LIMITS.treeEntries) {
      throw new Error(`${root} holds over ${LIMITS.treeEntries} files. Run ues in the project's own folder.`);
    }
  }
  return { files, witnesses: folders.map(({ prefix }) => path.join(root, prefix)) };
}

/** What git tracks or would add, in submodules too. */
export async function listNames(root: string, hasGit: boolean, signal: AbortSignal): Promise<Names> {
  if (!hasGit) return walk(root);
  const names = await askGit(root, '', signal);
  if (names.files.length > 0) return names;
  // A project inside a folder that some outer repository ignores is no part of that repository.
  const isIgnored = await git(root, ['check-ignore', '.'], { alsoAccept: 1, signal });
  return isIgnored ? walk(root) : names;
}
