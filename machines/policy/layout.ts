// How a repository is divided, from its paths alone. Paths are POSIX, from the root.
import type { GroundedFile } from '../contracts/context.ts';
import { groupBy } from './group-by.ts';
import { baseName, folderOf } from './paths.ts';

type Subsystem = NonNullable<GroundedFile['subsystem']>;

const MANIFESTS = [
  'package.json',
  'Cargo.toml',
  'go.mod',
  'pyproject.toml',
  'setup.py',
  'pom.xml',
  'build.gradle',
  'build.gradle.kts',
  'composer.json',
  'mix.exs',
  'pubspec.yaml',
];
const SOURCE_ROOT = /^(?:src\/main\/(?:java|kotlin|scala)|src|source|Sources|lib|app|pkg|internal)\//;
const STANDS_FOR_FOLDER = /^(?:index|__init__|mod)$/;

/** The name by which a file is imported. */
export function stemOf(file: string): string {
  const stem = baseName(file).replace(/(?<=.)\..*$/, '');
  return STANDS_FOR_FOLDER.test(stem) && file.includes('/') ? baseName(folderOf(file)) : stem;
}

export function sharedFolders(a: string, b: string): number {
  const [left, right] = [a.split('/'), b.split('/')];
  const parting = left.findIndex((name, index) => name !== right[index]);
  return parting < 0 ? left.length : parting;
}

export class Layout {
  readonly paths: string[];
  readonly #all: Set<string>;
  #byStem: Map<string, string[]> | undefined;

  constructor(paths: string[]) {
    this.paths = paths;
    this.#all = new Set(paths);
  }

  has(file: string): boolean {
    return this.#all.has(file);
  }

  withStem(stem: string): string[] {
    return (this.#byStem ??= groupBy(this.paths, stemOf)).get(stem) ?? [];
  }

  subsystemOf(file: string): Subsystem {
    let home = folderOf(file);
    while (home !== '.' && !MANIFESTS.some((name) => this.has(`${home}/${name}`))) home = folderOf(home);
    const prefix = home === '.' ? '' : `${home}/`;
    const sourceRoot = SOURCE_ROOT.exec(file.slice(prefix.length))?.[0] ?? '';
    const base = prefix + sourceRoot;
    const folders = file.slice(base.length).split('/').slice(0, -1);
    // A Python package, or the folders that spell a JVM one, are still the source root.
    const isPython = this.has(`${base}${folders[0]}/__init__.py`);
    const depth = sourceRoot.startsWith('src/main/') ? this.#commonDepth(base, folders) : Number(isPython);
    return { package: home, folder: folders.slice(0, depth + 1).join('/') };
  }

  /** The files that a test is named for, nearest first. */
  subjectsOf(test: string): string[] {
    const stem = stemOf(test).replace(/^test[_-]|[_-](?:test|spec)$|Tests?$/, '');
    return this.withStem(stem).toSorted((a, b) => sharedFolders(b, test) - sharedFolders(a, test));
  }

  #commonDepth(base: string, folders: string[]): number {
    const inside = this.paths.filter((file) => file.startsWith(base));
    const spelled = folders.join('/');
    return inside.reduce(
      (depth, file) => Math.min(depth, sharedFolders(spelled, file.slice(base.length))),
      folders.length,
    );
  }
}
