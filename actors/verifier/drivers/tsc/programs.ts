import path from 'node:path';
import type { CommandLine, Program, SourceFile, TypeScript } from './api.ts';

/** Each makes `tsc` do something else than check, or more. */
const OTHER_WORK = /^(?:build|watch|init|version|help|all|showConfig|listFilesOnly|locale|ignoreConfig|generate\w+)$/;

/** Builds the program of one command, each time from the start. Only the syntax trees of unchanged texts are kept. */
export class Programs {
  readonly #ts: TypeScript;
  readonly #args: string[];
  #trees = new Map<string, { setting: string; file: SourceFile }>();

  constructor(ts: TypeScript, args: string[]) {
    this.#ts = ts;
    this.#args = args;
  }

  /** Undefined unless the command only checks a project. */
  create(): Program | undefined {
    const ts = this.#ts;
    const config = this.#readConfig();
    if (!config?.options.noEmit || Object.keys(config.options).some((name) => OTHER_WORK.test(name))) return undefined;
    const { options, fileNames: rootNames, projectReferences } = config;
    const host = ts.createCompilerHost(options);
    host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
    const parse = host.getSourceFile.bind(host);
    const [earlier, allOptions] = [this.#trees, JSON.stringify(options)];
    this.#trees = new Map();
    host.getSourceFile = (name, how, ...rest) => {
      const scope = how.packageJsonScope?.contents.packageJsonContent.type;
      const setting = JSON.stringify([how.impliedNodeFormat, scope]) + allOptions;
      const kept = earlier.get(name);
      const isSame = kept?.setting === setting && kept.file.text === host.readFile(name);
      const file = isSame ? kept.file : parse(name, how, ...rest);
      // A check marks what is used on the tree's own symbols, where a use that has since gone would still count.
      if (file && (file.isDeclarationFile || !options.noUnusedLocals)) this.#trees.set(name, { setting, file });
      return file;
    };
    const configFileParsingDiagnostics = ts.getConfigFileParsingDiagnostics(config);
    return ts.createProgram({ rootNames, options, projectReferences, host, configFileParsingDiagnostics });
  }

  #readConfig(): CommandLine | undefined {
    const ts = this.#ts;
    const { sys } = ts;
    const cwd = sys.getCurrentDirectory();
    const { options, fileNames, errors } = ts.parseCommandLine(this.#args);
    if (errors.length + fileNames.length > 0) return undefined;
    const named = typeof options.project === 'string' ? options.project : undefined;
    const file = named && sys.directoryExists(named) ? path.posix.join(named, 'tsconfig.json') : named;
    const found = file ?? ts.findConfigFile(cwd, sys.fileExists);
    const given = ts.convertToOptionsWithAbsolutePaths(options, (name) => ts.getNormalizedAbsolutePath(name, cwd));
    const host = { ...sys, onUnRecoverableConfigFileDiagnostic: () => undefined };
    return found === undefined ? undefined : ts.getParsedCommandLineOfConfigFile(found, given, host);
  }
}
