import { join, posix } from 'node:path';
import { expandBraces, globToRegExp } from '../../machines/policy/scripts/globs.ts';
import { asRecord, asStrings } from '../../machines/policy/scripts/project.ts';
import { parseYaml } from './parse-yaml.ts';
import { readText } from './read-text.ts';

/** The globs that name the members of the workspace at `dir`. Those that start with `!` exclude. */
export function workspacePatterns(dir: string, manifest: Record<string, unknown>): string[] {
  const pnpm = readText(join(dir, 'pnpm-workspace.yaml'));
  const patterns = [
    ...asStrings(pnpm && asRecord(parseYaml(pnpm)).packages),
    ...asStrings(asRecord(manifest.workspaces).packages ?? manifest.workspaces),
  ];
  return patterns
    .flatMap(expandBraces)
    .map((pattern) => pattern.replace(/^(!?)(.*)$/, (_, bang: string, glob: string) => bang + posix.normalize(glob)))
    .map((pattern) => pattern.replace(/\/$/, ''));
}

export function isMember(path: string, patterns: string[]): boolean {
  const matches = (glob: string): boolean => globToRegExp(glob).test(path) || globToRegExp(glob).test(`${path}/`);
  const isExcluded = patterns.some((pattern) => pattern[0] === '!' && matches(pattern.slice(1)));
  return !isExcluded && patterns.some((pattern) => globToRegExp(pattern).test(path));
}
