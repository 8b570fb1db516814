import path from 'node:path';
import type { FilePattern } from '../../../machines/contracts/gate.ts';
import type { GlobQuery } from '../../../machines/contracts/inputs.ts';
import type { Footprint } from '../../../machines/policy/footprint.ts';
import { statOf, toPosix } from '../../shared/paths.ts';
import type { NodeRuntime } from '../node-runtime.ts';
import { globInto } from './event-log.ts';
import type { RunnerContext } from './runner.ts';

const FIRST_WITH_GLOBS = 21;
const MAGIC = /[*?[\]{}()]/;

export function takesGlobs(node: NodeRuntime): boolean {
  return node.major >= FIRST_WITH_GLOBS;
}

function defaultGlobs(extensions: string): string[] {
  return ['test', 'test/**/*', 'test-?*', '?*[._-]test'].map((name) => `**/${name}.{${extensions}}`);
}

/** A POSIX shell knows neither `**` nor braces. */
function asTheShellReads(pattern: string): string {
  return pattern.replaceAll(/\*+/g, '*').replaceAll(/[{}()]/g, '\\$&');
}

/** The files that `node --test` would run, by the rules of the project's Node. Paths are absolute. */
export async function findTestFiles(
  { cwd, globFolder, node, workspace }: RunnerContext,
  spec: { nodeArgs: string[]; patterns: FilePattern[] },
  footprint: Footprint,
): Promise<{ files: string[]; missing: string[] }> {
  const hasGlobs = takesGlobs(node);
  const flags = spec.nodeArgs.join(' ');
  const stripsTypes = /--no-(?:experimental-)?strip-types/.test(flags)
    ? false
    : node.stripsTypes || /-(?:strip|transform)-types/.test(flags) || (hasGlobs && /\btsx\b/.test(flags));
  const defaults = defaultGlobs(stripsTypes ? 'js,mjs,cjs,ts,mts,cts' : 'js,mjs,cjs');

  async function glob(include: string[], options: Partial<GlobQuery> = {}, folder = '.'): Promise<string[]> {
    const from = path.isAbsolute(folder) ? folder : path.posix.join(globFolder, folder);
    const query = { cwd: from, include, exclude: ['**/node_modules/**'], dot: false, ...options };
    return (await globInto(footprint, workspace, query)).map((file) => path.resolve(cwd, folder, file));
  }

  /** Before globs, Node searched folders, hidden ones too, and took every script in one named `test`. */
  function search(folder: string): Promise<string[]> {
    const include = path.basename(path.resolve(cwd, folder)) === 'test' ? ['**/*.{js,mjs,cjs}'] : defaults;
    return glob(include, { dot: true, exclude: ['**/node_modules/**', '**/.git/**', '.ues/**'] }, folder);
  }

  const files = new Set<string>();
  const missing: string[] = [];
  async function add(word: string, isGlob: boolean): Promise<void> {
    const file = path.resolve(cwd, word);
    const stats = statOf(file);
    if (!isGlob || stats) footprint.add(['probe', toPosix(file), stats !== undefined]);
    if (stats?.isDirectory() && !hasGlobs)
      for (const found of await search(toPosix(path.relative(cwd, file)) || '.')) files.add(found);
    else if (stats) files.add(file);
    else if (isGlob) for (const found of await glob([word])) files.add(found);
    else missing.push(word);
  }

  if (spec.patterns.length === 0) return { files: await (hasGlobs ? glob(defaults) : search('.')), missing };
  for (const { text, shellExpands } of spec.patterns) {
    const matches = shellExpands ? await glob([asTheShellReads(text)], { folders: true, exclude: [] }) : [];
    for (const match of matches) await add(match, false);
    if (matches.length === 0) await add(text, hasGlobs && MAGIC.test(text));
  }
  return { files: [...files].sort(), missing };
}
