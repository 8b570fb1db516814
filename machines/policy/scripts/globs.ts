import { posix } from 'node:path';
import type { Project } from './project.ts';
import type { Word } from './words.ts';

/** As sh does: `**` is `*`, dot files need a literal dot, and a pattern without a match stays as it is. */
export function expandLikeShell(words: Word[], cwd: string, project: Project): string[] {
  return words.flatMap((word) => {
    const matches = word.glob === undefined ? [] : findMatches(word.glob.replace(/\*\*+/g, '*'), cwd, project);
    return matches.length > 0 ? matches : [word.text];
  });
}

/** Sorted paths from `cwd`. `**` crosses folders, but not node_modules, dot folders or links. */
export function findMatches(pattern: string, cwd: string, project: Project): string[] {
  const locate = (path: string): string => (path.startsWith('/') ? path : posix.join(cwd, path));
  const walk = (prefix: string, [segment, ...rest]: string[]): string[] => {
    if (segment === undefined) return [];
    const follow = (name: string): string[] => (rest.length > 0 ? walk(`${prefix}${name}/`, rest) : [prefix + name]);
    if (!/[*?[]/.test(segment.replace(/\\[^]/g, ''))) {
      const name = segment.replace(/\\([^])/g, '$1');
      return rest.length > 0 || project.exists(locate(prefix + name)) ? follow(name) : [];
    }
    const entries = project.list(locate(prefix)).filter(({ name }) => name[0] !== '.' || segment[0] === '.');
    if (segment !== '**') {
      const matcher = globToRegExp(segment);
      return entries.filter(({ name }) => matcher.test(name)).flatMap(({ name }) => follow(name));
    }
    const folders = entries.filter(({ name, isFolder }) => isFolder && name !== 'node_modules');
    const deeper = folders.flatMap(({ name }) => walk(`${prefix}${name}/`, [segment, ...rest]));
    return [...walk(prefix, rest.length > 0 ? rest : ['*']), ...deeper];
  };
  return walk('', pattern.split('/')).sort();
}

export function globToRegExp(glob: string): RegExp {
  const source = glob.replace(/\*\*\/|\*\*|\[[!^]?[^\]]+\]|\\?[^]/g, (token) => {
    if (token === '**/') return '(?:.*/)?';
    if (token === '**') return '.*';
    if (token === '*') return '[^/]*';
    if (token === '?') return '[^/]';
    if (token.length > 2) return token.replace(/^\[!/, '[^');
    return token.slice(-1).replace(/[^\w/]/, '\\$&');
  });
  try {
    return new RegExp(`^${source}$`);
  } catch {
    return /(?!)/; // A range such as [z-a] matches nothing.
  }
}

export function expandBraces(pattern: string): string[] {
  const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(pattern) ?? [];
  return choices === undefined ? [pattern] : choices.split(',').flatMap((one) => expandBraces(before + one + after));
}

/** True where only the shell itself can say what the word expands to. */
export function needsShell(word: Word, project: Project): boolean {
  const active = word.glob?.replace(/\\[^]/g, '') ?? '';
  return active.includes('[:') || (active.includes('{') && project.shellExpandsBraces());
}
