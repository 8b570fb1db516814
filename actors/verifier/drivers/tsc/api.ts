// The part of TypeScript that the driver uses. Versions 5.3 to 6 share it, internal names included.

export interface Node {
  kind: number;
  pos: number;
  end: number;
  escapedText?: string;
  name?: Node;
  type?: Node;
  body?: Node;
  asteriskToken?: Node;
  initializer?: Node;
  members?: Node[];
  parameters?: Node[];
  symbol?: Binding;
  locals?: Map<string, Binding>;
  declarationList?: { flags: number; declarations: Node[] };
}

export interface SourceFile {
  fileName: string;
  text: string;
  statements: Node[];
  isDeclarationFile: boolean;
  impliedNodeFormat?: number;
  packageJsonScope?: { contents: { packageJsonContent: { type?: unknown } } };
  externalModuleIndicator?: unknown;
  /** The name of each: a string, or the identifier `global`. */
  moduleAugmentations?: { kind: number; text: string; parent: { symbol: Binding } }[];
  /** A second copy of a package stands for the first. */
  redirectInfo?: { redirectTarget: SourceFile };
  /** These three are set by the binder. */
  commonJsModuleIndicator?: unknown;
  jsGlobalAugmentations?: unknown;
  symbol?: { globalExports?: unknown };
}

/** A symbol, to TypeScript. */
export interface Binding {
  declarations?: Node[];
  flags: number;
  /** Set by the checker. */
  isReferenced?: number;
  members?: Map<string, Binding>;
  exports?: Map<string, Binding>;
}

export interface Diagnostic {
  code: number;
  file?: SourceFile;
}

export interface Resolution {
  resolvedModule?: { resolvedFileName: string };
}

export type Options = Record<string, unknown>;

export interface CommandLine {
  options: Options;
  fileNames: string[];
  errors: Diagnostic[];
  projectReferences?: unknown[];
}

export interface Program {
  getCompilerOptions(): Options;
  getSourceFiles(): SourceFile[];
  getSourceFile(name: string): SourceFile | undefined;
  isSourceFileFromExternalLibrary(file: SourceFile): boolean;
  forEachResolvedModule(visit: (found: Resolution, specifier: string, mode: unknown) => void, file: SourceFile): void;
  getResolvedProjectReferences(): (Reference | undefined)[] | undefined;
  isSourceOfProjectReferenceRedirect: (file: string) => boolean;
  getTypeChecker(): { getDiagnostics(file: SourceFile): Diagnostic[]; getMergedSymbol(symbol: Binding): Binding };
  getProgramDiagnostics(file: SourceFile): Diagnostic[];
  getSemanticDiagnostics(file?: SourceFile): Diagnostic[];
  getDeclarationDiagnostics(file?: SourceFile): Diagnostic[];
  emit(): unknown;
}

export interface Reference {
  commandLine: CommandLine;
  references?: (Reference | undefined)[];
}

export interface Host {
  jsDocParsingMode: number;
  readFile(name: string): string | undefined;
  getSourceFile(name: string, how: Pick<SourceFile, 'impliedNodeFormat' | 'packageJsonScope'>): SourceFile | undefined;
}

export interface System {
  fileExists: (name: string) => boolean;
  directoryExists(name: string): boolean;
  getCurrentDirectory(): string;
  write(text: string): void;
}

export interface TypeScript {
  sys: System;
  SyntaxKind: Record<'Identifier' | 'ArrowFunction' | 'FunctionDeclaration' | 'ClassDeclaration', number>;
  SymbolFlags: { ClassMember: number };
  NodeFlags: { Const: number };
  JSDocParsingMode: { ParseForTypeErrors: number };
  forEachChild<T>(node: Node, visit: (child: Node) => T): T | undefined;
  getSourceFileOfNode(node: Node): SourceFile;
  parseCommandLine(args: string[], read?: (name: string) => string | undefined): CommandLine;
  findConfigFile(folder: string, exists: (name: string) => boolean): string | undefined;
  convertToOptionsWithAbsolutePaths(options: Options, toAbsolute: (name: string) => string): Options;
  getNormalizedAbsolutePath(name: string, cwd: string): string;
  getParsedCommandLineOfConfigFile(file: string, options: Options, host: object): CommandLine | undefined;
  getConfigFileParsingDiagnostics(config: CommandLine): Diagnostic[];
  createCompilerHost(options: Options): Host;
  createProgram(request: object): Program;
  skipTypeChecking(file: SourceFile, options: Options, program: Program): boolean;
  createDiagnosticReporter(system: System, isPretty: boolean): (diagnostic: Diagnostic) => void;
  emitFilesAndReportErrorsAndGetExitStatus(program: Program, report: (diagnostic: Diagnostic) => void): number;
}
