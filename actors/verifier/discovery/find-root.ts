import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { asRecord } from '../../../machines/policy/scripts/project.ts';
import { readText } from '../../shared/read-text.ts';
import { isMember, workspacePatterns } from '../../shared/workspace-patterns.ts';

const ROOT_FILES = [
  'ues.config.json',
  'pnpm-workspace.yaml',
  'go.mod',
  'Cargo.toml',
  'pyproject.toml',
  'pytest.ini',
  'setup.py',
  'tox.ini',
];
const PROJECT_KEYS = ['scripts', 'workspaces', 'dependencies', 'devDependencies'];

/** The nearest project at or above `cwd`, or the workspace that it is a member of. A `.git` ends the search. */
export function findRoot(cwd: string): string {
  const start = resolve(cwd);
  let root: string | undefined;
  for (let dir = start; ; dir = dirname(dir)) {
    if (root === undefined ? isProject(dir) : holdsMember(dir, root)) root = dir;
    if (existsSync(join(dir, '.git'))) return root ?? dir;
    if (dir === dirname(dir)) return root ?? start;
  }
}

function isProject(dir: string): boolean {
  const manifest = readManifest(dir);
  // A broken package.json is a root, so that it gets reported and no other project is proven in its place.
  if (!manifest || PROJECT_KEYS.some((key) => key in manifest)) return true;
  if (ROOT_FILES.some((name) => existsSync(join(dir, name)))) return true;
  return ['GNUmakefile', 'makefile', 'Makefile'].some((name) => /^test\s*:(?!=)/m.test(peek(join(dir, name))));
}

function holdsMember(dir: string, member: string): boolean {
  const isCrate = existsSync(join(member, 'Cargo.toml')) && !isCargoWorkspace(member);
  const path = relative(dir, member).replaceAll(sep, '/');
  return (isCrate && isCargoWorkspace(dir)) || isMember(path, workspacePatterns(dir, readManifest(dir) ?? {}));
}

function isCargoWorkspace(dir: string): boolean {
  return /^\[workspace\]/m.test(peek(join(dir, 'Cargo.toml')));
}

/** Empty where there is none, and undefined where it is broken. */
function readManifest(dir: string): Record<string, unknown> | undefined {
  try {
    return asRecord(JSON.parse(readText(join(dir, 'package.json')) ?? '{}'));
  } catch {
    return undefined;
  }
}

function peek(path: string): string {
  try {
    return readText(path) ?? '';
  } catch {
    return '';
  }
}
