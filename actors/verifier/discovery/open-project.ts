import { existsSync, realpathSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { parse, type ParseError } from 'jsonc-parser/lib/esm/main.js';
import { findMatches } from '../../../machines/policy/scripts/globs.ts';
import { asRecord, type Package, type Project, type Variables } from '../../../machines/policy/scripts/project.ts';
import { findJsonError } from '../../shared/json-errors.ts';
import { memoize } from '../../shared/memoize.ts';
import { parseYaml } from '../../shared/parse-yaml.ts';
import { entriesIn } from '../../shared/paths.ts';
import { readText } from '../../shared/read-text.ts';
import { isMember, workspacePatterns } from '../../shared/workspace-patterns.ts';

/** A view of the disk for one planning: each thing is read once. `onBroken` hears of each file that cannot be used. */
export function openProject(root: string, env: Variables, onBroken: (message: string) => void): Project {
  const project: Project = {
    root,
    env,
    exists: memoize((path) => existsSync(resolve(root, path))),
    list: memoize((dir) =>
      entriesIn(resolve(root, dir)).map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() })),
    ),
    readText: memoize((path) => {
      try {
        return readText(resolve(root, path));
      } catch (error) {
        onBroken(`${path} cannot be read (${(error as NodeJS.ErrnoException).code}).`);
        return undefined;
      }
    }),
    readData: memoize((path) => parseData(path, project.readText(path))),
    packageAt: memoize((dir) => readPackage(dir, project, onBroken)),
    members: () => membersOf('.'),
    shellExpandsBraces: () => !existsSync('/bin/sh') || !/(dash|busybox)$/.test(realpathSync('/bin/sh')),
    hasCmdShell: process.platform === 'win32',
  };
  const membersOf = memoize((dir: string) => {
    const patterns = workspacePatterns(root, project.packageAt(dir)?.manifest ?? {});
    if (project.readText('pnpm-workspace.yaml') && project.readData('pnpm-workspace.yaml') === undefined) {
      onBroken('pnpm-workspace.yaml is not valid YAML.');
    }
    const manifests = patterns.flatMap((glob) =>
      glob[0] === '!' ? [] : findMatches(`${glob}/package.json`, dir, project),
    );
    return [...new Set(manifests.map((path) => posix.dirname(path)))]
      .filter((member) => member !== '.' && !member.includes('node_modules') && isMember(member, patterns))
      .flatMap((member) => project.packageAt(member) ?? []);
  });
  return project;
}

function parseData(path: string, text: string | undefined): unknown {
  if (text === undefined) return undefined;
  if (/\.ya?ml$/.test(path)) return parseYaml(text);
  const errors: ParseError[] = [];
  const data: unknown = parse(text, errors, { allowTrailingComma: true });
  return errors.length === 0 ? data : undefined;
}

function readPackage(dir: string, project: Project, onBroken: (message: string) => void): Package | undefined {
  const file = posix.join(dir, 'package.json');
  const text = project.readText(file);
  if (text === undefined) return undefined;
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    onBroken(findJsonError(file, text, false) ?? `${file}: not valid JSON.`);
    return undefined;
  }
  const manifest = asRecord(data);
  if (manifest !== data) onBroken(`${file}: expected an object.`);
  if (manifest.scripts && asRecord(manifest.scripts) !== manifest.scripts)
    onBroken(`${file}: scripts: expected an object.`);
  const scripts = new Map<string, string>();
  for (const [name, script] of Object.entries(asRecord(manifest.scripts))) {
    if (typeof script === 'string') scripts.set(name, script);
    else if (/^(test|lint|typecheck)$/.test(name)) onBroken(`${file}: scripts.${name}: expected a string.`);
  }
  return { dir, name: typeof manifest.name === 'string' ? manifest.name : undefined, scripts, manifest };
}
