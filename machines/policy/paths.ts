// Paths here are POSIX.

/** Each format of the stored state has its own folder, so that two releases can share a repository. */
export const STATE_FORMAT = 'v1';

const CACHE_NAMES = new Set([
  '.ues',
  '.DS_Store',
  '.eslintcache',
  '.stylelintcache',
  '.nyc_output',
  '.turbo',
  '.wireit',
  '.vitest',
  '.vitest-secret-token',
  '.swc',
  '__pycache__',
  '.pytest_cache',
  '.mypy_cache',
  '.ruff_cache',
  '.hypothesis',
  '.coverage',
]);
const INSTALLED_CACHE = /(?:^|\/)node_modules\/\.(?:cache|vite|vite-temp|vitest[^/]*|experimental-vitest[^/]*)(?:\/|$)/;
/** `/dev/shm` holds ordinary files, and sometimes a whole checkout. */
const SYSTEM_FOLDER = /^\/(?:proc|sys|dev(?!\/shm\/))(?:\/|$)/;

export function baseName(file: string): string {
  return file.slice(file.lastIndexOf('/') + 1);
}

export function folderOf(file: string): string {
  const slash = file.lastIndexOf('/');
  return slash < 0 ? '.' : file.slice(0, slash) || '/';
}

export function isWithin(file: string, folder: string): boolean {
  return (
    file.startsWith(folder) && (file.length === folder.length || file[folder.length] === '/' || folder.endsWith('/'))
  );
}

/** Tools keep these for themselves; no result may depend on them. */
export function isKnownCache(file: string): boolean {
  return CACHE_NAMES.has(baseName(file)) || file.endsWith('.tsbuildinfo') || INSTALLED_CACHE.test(file);
}

export function isSystemPath(file: string): boolean {
  return SYSTEM_FOLDER.test(file);
}

export function isScriptFile(file: string): boolean {
  return /\.(?:[cm]?[jt]s|[jt]sx)$/.test(file);
}

/** The folder of the installed package that `file` lies inside, if any. */
export function installedPackageOf(file: string): string | undefined {
  const marker = file.lastIndexOf('node_modules/');
  if (marker < 0 || (marker > 0 && file[marker - 1] !== '/')) return undefined;
  const name = marker + 'node_modules/'.length;
  const end = file.indexOf('/', file[name] === '@' ? file.indexOf('/', name) + 1 || file.length : name);
  return end < 0 ? undefined : file.slice(0, end);
}

const PROSE_EXTENSIONS = ['md', 'markdown', 'txt', 'rst', 'adoc', 'png', 'jpg', 'jpeg', 'gif', 'webp', 'ico', 'pdf'];

export function isProseFile(file: string): boolean {
  return PROSE_EXTENSIONS.includes(file.slice(file.lastIndexOf('.') + 1).toLowerCase());
}

export function namesProse(command: string): boolean {
  return PROSE_EXTENSIONS.some((extension) => command.includes(`.${extension}`));
}

/** What no compiler or native linter reads, unless it is told to. */
export const PROSE_GLOBS = [`**/*.{${PROSE_EXTENSIONS.join(',')}}`, '**/{LICENSE,LICENCE}'];

/** A module's path without what an import may leave out or spell otherwise. */
export function stemOf(path: string): string {
  return path.replace(/\.(?:[cm]?[jt]s|[jt]sx)$/, '').replace(/(?:^|\/)(?:index)?$/, '') || '.';
}

/** Whether an import leads to one of the project's own modules, as far as its text tells. */
export function isOwnSpecifier(specifier: string): boolean {
  return /^\.\.?(?:\/|$)/.test(specifier) && !specifier.includes('node_modules');
}
