import { delimiter, dirname, join, posix } from 'node:path';
import { readsAlikeInCmd } from '../platforms.ts';
import { asRecord, type Package, type Project, type Variables } from './project.ts';

/** PATH with the `node_modules/.bin` of `dir` and of every folder above it in front. */
export function pathVariable(dir: string, overlay: Variables, project: Project): Variables {
  const bins: string[] = [];
  for (let folder = join(project.root, dir); ; folder = dirname(folder)) {
    bins.push(join(folder, 'node_modules', '.bin'));
    if (folder === dirname(folder)) break;
  }
  const inherited = (overlay.PATH ?? project.env.PATH)?.split(delimiter) ?? [];
  return { PATH: [...new Set([...bins, ...inherited])].join(delimiter) };
}

/** `overlay`, with what npm sets for this script. */
export function scriptEnv(owner: Package, script: string, overlay: Variables, project: Project): Variables {
  const { name, version, config, engines, bin } = owner.manifest;
  const nodeOptions = npmSetting('node-options', project);
  return {
    ...Object.fromEntries(Object.entries(overlay).filter(([key]) => !key.startsWith('npm_package_'))),
    ...flatten('npm_package', { name, version, config, engines, bin: asRecord(bin) }),
    ...(nodeOptions ? { NODE_OPTIONS: nodeOptions } : {}),
    ...pathVariable(owner.dir, overlay, project),
    npm_package_json: join(project.root, owner.dir, 'package.json'),
    npm_lifecycle_event: script,
    npm_lifecycle_script: owner.scripts.get(script) ?? '',
    npm_command: 'run-script',
    npm_config_local_prefix: project.root,
    INIT_CWD: project.root,
  };
}

function flatten(prefix: string, value: unknown): Variables {
  if (value === undefined) return {};
  if (typeof value === 'string') return { [prefix]: value };
  if (typeof value !== 'object' || value === null)
    return { [prefix]: value ? JSON.stringify(value) : value === 0 ? '0' : '' };
  return Object.assign({}, ...Object.entries(value).map(([key, inner]) => flatten(`${prefix}_${key}`, inner)));
}

function npmSetting(key: string, project: Project): string | undefined {
  const lines = project.readText('.npmrc')?.matchAll(new RegExp(`^[ \\t]*${key}[ \\t]*=(.*)$`, 'gm')) ?? [];
  const value = project.env[`npm_config_${key.replaceAll('-', '_')}`] ?? [...lines].at(-1)?.[1];
  return value?.trim().replace(/^(["'])(.*)\1$/, '$2');
}

/** True where only the package manager itself can give the script what it needs. */
export function needsManager(text: string, owner: Package, env: Variables, project: Project): boolean {
  const variables = [...text.matchAll(/\$\{?(npm_\w+|NODE\b|PNPM_\w+|PROJECT_CWD)/g)];
  return (
    variables.some(([, name = '']) => !(name in env)) ||
    text.trim() === 'wireit' ||
    (project.hasCmdShell && !text.split('\n').every(readsAlikeInCmd)) ||
    npmSetting('script-shell', project) !== undefined ||
    npmSetting('shell-emulator', project) === 'true' ||
    /[$;#]/.test(npmSetting('node-options', project) ?? '') ||
    /^(nodeOptions|scriptShell|shellEmulator):/m.test(project.readText('pnpm-workspace.yaml') ?? '') ||
    (owner.dir !== '.' && /node-options|script-shell/.test(project.readText(posix.join(owner.dir, '.npmrc')) ?? '')) ||
    usesPlugAndPlay(project)
  );
}

function usesPlugAndPlay(project: Project): boolean {
  return project.exists('.pnp.cjs') || project.exists('.pnp.js');
}

export function managerOf(project: Project): string {
  const declared = project.packageAt('.')?.manifest.packageManager;
  const named = typeof declared === 'string' ? /^(npm|pnpm|yarn)@/.exec(declared)?.[1] : undefined;
  if (named) return named;
  if (project.exists('pnpm-lock.yaml') || project.exists('pnpm-workspace.yaml')) return 'pnpm';
  return project.exists('yarn.lock') || usesPlugAndPlay(project) ? 'yarn' : 'npm';
}
