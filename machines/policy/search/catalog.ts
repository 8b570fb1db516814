import { baseName } from '../paths.ts';
import { kindOf, type FileKind } from './file-kinds.ts';
import { stemTerm, termsOf, wordsOf } from './terms.ts';

const FOLDER_MODULE = /\/(?:index|__init__|mod)$/;
const NAME_CHARACTER = /[\w.@+-]/;

export function isNameCharacter(character: string | undefined): boolean {
  return character !== undefined && NAME_CHARACTER.test(character);
}

/** The plain characters that end a name. Whatever else a name holds, a text that names the file has these. */
function tailOf(name: string): string {
  let start = name.length;
  while (isNameCharacter(name[start - 1])) start--;
  return name.slice(start);
}

/** The path as an import would spell it. */
export function moduleName(path: string): string {
  return path.replace(/(?<=[^/])\.\w+$/, '').replace(FOLDER_MODULE, '');
}

function groupBy<Key>(paths: string[], keysOf: (path: string) => Iterable<Key>): Map<Key, number[]> {
  const groups = new Map<Key, number[]>();
  for (const [file, path] of paths.entries()) {
    for (const key of keysOf(path)) {
      const group = groups.get(key);
      if (group) group.push(file);
      else groups.set(key, [file]);
    }
  }
  return groups;
}

/** What the paths alone say. A file is known by its place among them. Each table is made when it is first used. */
export class Catalog {
  readonly paths: string[];
  readonly #kinds: (FileKind | undefined)[];
  readonly #terms = new Map<string, number[]>();
  readonly #stems = new Map<string, number>();
  readonly #marks = new Map<RegExp | FileKind, Float32Array>();
  #places: Map<string, number> | undefined;
  #byTail: Map<string, number[]> | undefined;
  #byModule: Map<string, number[]> | undefined;
  #byNameTerm: Map<number, number[]> | undefined;
  #byFolderTerm: Map<number, number[]> | undefined;

  constructor(paths: string[]) {
    this.paths = paths;
    this.#kinds = paths.map(() => undefined);
  }

  pathOf(file: number): string {
    return this.paths[file] ?? '';
  }

  fileAt(path: string): number | undefined {
    return (this.#places ??= new Map(this.paths.map((each, file) => [each, file]))).get(path);
  }

  kindOf(file: number): FileKind {
    return (this.#kinds[file] ??= kindOf(this.pathOf(file)));
  }

  /** 1 for each file of this kind, or whose path fits this pattern. */
  marks(test: RegExp | FileKind): Float32Array {
    const fits = (path: string, file: number): boolean =>
      typeof test === 'string' ? this.kindOf(file) === test : test.test(path);
    const marks = this.#marks.get(test) ?? new Float32Array(this.paths.map((path, file) => Number(fits(path, file))));
    this.#marks.set(test, marks);
    return marks;
  }

  endingIn(tail: string): number[] {
    return (this.#byTail ??= groupBy(this.paths, (path) => [tailOf(path)])).get(tail) ?? [];
  }

  /** Whatever its case. */
  modulesNamed(name: string): number[] {
    this.#byModule ??= groupBy(this.paths, (path) => [baseName(moduleName(path)).toLowerCase()]);
    return this.#byModule.get(name.toLowerCase()) ?? [];
  }

  nameTerms(file: number): number[] {
    return this.#termsOf(baseName(moduleName(this.pathOf(file))));
  }

  withNameTerm(term: number): number[] {
    this.#byNameTerm ??= groupBy(this.paths, (path) => this.#termsOf(baseName(moduleName(path))));
    return this.#byNameTerm.get(term) ?? [];
  }

  withFolderTerm(term: number): number[] {
    this.#byFolderTerm ??= groupBy(this.paths, (path) => this.#termsOf(moduleName(path).replace(/[^/]*$/, '')));
    return this.#byFolderTerm.get(term) ?? [];
  }

  #termsOf(text: string): number[] {
    let terms = this.#terms.get(text);
    if (terms) return terms;
    const stem = (part: string): number => {
      if (!this.#stems.has(part)) this.#stems.set(part, stemTerm(part));
      return this.#stems.get(part) ?? 0;
    };
    // In a file's name, a hyphen joins as an underscore does.
    terms = [...new Set(wordsOf(text.replaceAll('-', '_')).flatMap((word) => termsOf(word, stem)))];
    this.#terms.set(text, terms);
    return terms;
  }
}
