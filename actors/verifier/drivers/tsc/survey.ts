import path from 'node:path';
import { digest, digestOfList } from '../../../shared/digest.ts';
import type { Program, Reference, SourceFile, TypeScript } from './api.ts';
import { faceOf } from './face.ts';
import { linksOf, reachable, type Links } from './links.ts';

/** One file of a program. Each digest also holds the options and all that is global. */
export interface Part {
  /** What other files can learn from it. */
  face: string;
  /** Stands for its check having passed. */
  checked: string;
  /** The same for its declarations, whose errors depend on which modules export a name, imported or not. */
  declared: string;
  /** Whether it passed before, and no face that it can reach has changed since. */
  isProven: boolean;
}

interface Digests {
  face: string;
  whole: string;
}

const digests = new WeakMap<SourceFile, Digests>();

function optionsOfReferences(references: (Reference | undefined)[] = []): unknown[] {
  return [...reachable(references, (reference) => reference?.references)].map(
    (reference) => reference?.commandLine.options,
  );
}

/** Holds a program, whose imports have all been resolved afresh, against the digests that its last check left. */
export function survey(ts: TypeScript, program: Program, known: Set<string>): Map<SourceFile, Part> {
  const cwd = ts.sys.getCurrentDirectory();
  const portable = (value: unknown): string => JSON.stringify(value).replaceAll(`"${cwd}/`, '"./');
  const files = program.getSourceFiles();
  const links = linksOf(ts, program);
  const sourcesOf = (file: SourceFile): SourceFile[] => links.get(file)?.sources ?? [];

  function describe(file: SourceFile, { resolutions, sources, isGlobal }: Links): Digests {
    const text = digests.get(file) ?? { face: digest(faceOf(ts, file)), whole: digest(file.text) };
    digests.set(file, text);
    const setting = portable([
      path.resolve(cwd, file.fileName),
      file.impliedNodeFormat,
      file.packageJsonScope?.contents.packageJsonContent.type,
      program.isSourceFileFromExternalLibrary(file),
      isGlobal,
      resolutions,
      sources.map(({ fileName }) => fileName),
    ]);
    return { face: digest(setting + text.face), whole: text.whole };
  }

  const described = new Map(Array.from(links, ([file, own]) => [file, describe(file, own)]));
  const facesOf = (some: Iterable<SourceFile>): string[] => Array.from(some, (file) => described.get(file)?.face ?? '');
  const options = portable([program.getCompilerOptions(), optionsOfReferences(program.getResolvedProjectReferences())]);
  // In their order, which is that of merged overloads.
  const globals = reachable(
    files.filter((file) => links.get(file)?.isGlobal),
    sourcesOf,
  );
  const world = digestOfList([options, ...facesOf(globals)]);
  const allFaces = digestOfList(facesOf(files));

  const parts = new Map<SourceFile, Part>();
  const importers = new Map<SourceFile, SourceFile[]>(files.map((file) => [file, []]));
  for (const [file, { face, whole }] of described) {
    const checked = digest(world + face + whole);
    const isProven = known.has(checked);
    parts.set(file, { face: digest(world + face), checked, declared: digest(checked + allFaces), isProven });
    for (const target of sourcesOf(file)) importers.get(target)?.push(file);
  }
  const changed = files.filter((file) => !known.has(parts.get(file)?.face ?? ''));
  const reached = reachable(changed, (file) => importers.get(file));
  for (const [file, part] of parts) part.isProven &&= !reached.has(file);
  return parts;
}
