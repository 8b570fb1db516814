import path from 'node:path';
import type { Ignore } from 'ignore';
import { folderOf } from '../../machines/policy/paths.ts';
import { memoize } from './memoize.ts';
import { readText } from './read-text.ts';

/** The text of `.gitignore` files as they once were, by POSIX path from the root. */
export type EarlierRules = [file: string, text: string][];

/**
 * Tells what is ignored by the rules that the root's git does not apply: a nested repository's own, those that were
 * in force before an edit, and outside git all of them.
 */
export async function otherIgnoreRules(
  root: string,
  isInGit: boolean,
  earlier: EarlierRules,
): Promise<(file: string) => boolean> {
  const { default: ignore } = await import('ignore');
  const rulesOf = memoize((folder: string): Ignore[] => {
    const names = [...(isInGit ? [] : ['.gitignore']), ...(folder === '.' ? [] : ['.git/info/exclude'])];
    const texts = [
      ...names.flatMap((name) => readText(path.join(root, folder, name)) ?? []),
      ...earlier.flatMap(([file, text]) => (folderOf(file) === folder ? text : [])),
    ];
    return texts.map((text) => ignore().add(text));
  });
  return (file) => {
    const names = file.split('/');
    const isIgnoredAt = (depth: number): boolean =>
      rulesOf(names.slice(0, depth).join('/') || '.').some((one) => one.ignores(names.slice(depth).join('/')));
    return file !== '.' && names.some((_, depth) => isIgnoredAt(depth));
  };
}
