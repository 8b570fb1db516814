import type { Binding, Program, SourceFile, TypeScript } from './api.ts';

export interface Links {
  /** What each of its specifiers led to. */
  resolutions: unknown[];
  /** The files that its types can come from: those that it imports, and those that augment it. */
  sources: SourceFile[];
  /** Whether it can affect a file that does not reach it. */
  isGlobal: boolean;
}

export function reachable<T>(from: T[], next: (one: T) => Iterable<T> | undefined): Set<T> {
  const all = new Set(from);
  for (const one of all) for (const other of next(one) ?? []) all.add(other);
  return all;
}

function declaresGlobals(file: SourceFile): boolean {
  const isModule = file.externalModuleIndicator ?? file.commonJsModuleIndicator ?? file.fileName.endsWith('.json');
  return !isModule || Boolean(file.jsGlobalAugmentations ?? file.symbol?.globalExports);
}

/** How the files of a program can affect each other. */
export function linksOf(ts: TypeScript, program: Program): Map<SourceFile, Links> {
  // It binds every file, and merges augmentations.
  const checker = program.getTypeChecker();
  const links = new Map<SourceFile, Links>();
  const augmented: { by: SourceFile; target: SourceFile; symbol: Binding }[] = [];

  for (const file of program.getSourceFiles()) {
    const sources = file.redirectInfo ? [file.redirectInfo.redirectTarget] : [];
    const own: Links = { resolutions: [], sources, isGlobal: declaresGlobals(file) };
    const targets = new Map<string, SourceFile[]>();
    program.forEachResolvedModule(({ resolvedModule }, specifier, mode) => {
      const target = resolvedModule && program.getSourceFile(resolvedModule.resolvedFileName);
      own.resolutions.push([specifier, mode, resolvedModule]);
      if (!target) return;
      sources.push(target);
      targets.set(specifier, [...(targets.get(specifier) ?? []), target]);
    }, file);
    for (const { kind, text, parent } of file.moduleAugmentations ?? []) {
      const found = kind === ts.SyntaxKind.Identifier ? undefined : targets.get(text);
      // That of the global scope, or of an ambient module.
      own.isGlobal ||= !found;
      for (const target of found ?? []) augmented.push({ by: file, target, symbol: parent.symbol });
    }
    links.set(file, own);
  }

  // An augmentation merges into whatever its target passes on: from another module, or from the global scope.
  const hosts = augmented.map(({ target, symbol }) => {
    const merged = [...reachable([symbol], ({ exports }) => exports?.values())]
      .flatMap((one) => checker.getMergedSymbol(one).declarations ?? [])
      .map((declaration) => ts.getSourceFileOfNode(declaration));
    return new Set([...merged, ...reachable([target], (file) => links.get(file)?.sources)]);
  });
  for (const [index, { by }] of augmented.entries()) {
    for (const host of hosts[index] ?? []) links.get(host)?.sources.push(by);
  }
  return links;
}
