// The part of Jest that the driver uses. Versions 29 and 30 share it.
import { createRequire } from 'node:module';
import path from 'node:path';

export interface ProjectConfig {
  dependencyExtractor?: string;
  id: string;
  cwd: string;
  rootDir: string;
  roots: string[];
  displayName?: { name: string };
  cache: boolean;
  cacheDirectory: string;
  collectCoverage?: boolean;
  globalSetup?: string;
  globalTeardown?: string;
  haste: { hasteImplModulePath?: string; hasteMapModulePath?: string; forceNodeFilesystemAPI?: boolean };
  moduleFileExtensions: string[];
  resolver?: string;
  runtime?: string;
  testMatch: string[];
  testPathIgnorePatterns: string[];
  testRegex: unknown[];
  transform: unknown[];
}

export interface GlobalConfig {
  collectCoverage: boolean;
  coverageThreshold?: Record<string, unknown>;
  globalTeardown?: string;
  maxWorkers: number;
  reporters?: [name: string, options: object][];
  runTestsByPath: boolean;
  testResultsProcessor?: string;
  testSequencer: string;
  updateSnapshot: string;
  [option: string]: unknown;
}

export interface Configs {
  globalConfig: GlobalConfig;
  configs: ProjectConfig[];
}

export interface Argv {
  _: unknown[];
  projects?: string[];
  [option: string]: unknown;
}

export interface Test {
  path: string;
  context: { config: ProjectConfig; hasteFS: { getAllFiles(): string[] } };
}

export interface CaseResult {
  fullName: string;
  status: string;
  failureMessages: string[];
}

export interface FileResult {
  failureMessage?: string | null;
  testExecError?: { message?: string; stack?: string | null };
  testResults: CaseResult[];
  snapshot: { uncheckedKeys: string[] };
}

export interface RunResult {
  success: boolean;
}

export interface Sequencer {
  sort(tests: Test[]): Test[] | Promise<Test[]>;
  cacheResults?(tests: Test[], results: unknown): void;
}

export interface ResolveOptions {
  basedir: string;
  extensions?: string[];
  moduleDirectory?: string[];
  paths?: string[];
  resolver?: string;
}

export interface ScriptTransformer {
  _config: ProjectConfig;
  _cacheFS: unknown;
  _getTransformPath(file: string): string | undefined;
  _getTransformer(file: string): { transformer: object; transformerConfig?: object } | null | undefined;
  shouldTransform(file: string): boolean;
}

export interface TestEnvironment {
  global: { process?: { env: Record<string, string | undefined> } };
}

/** Loads each package from the one before it, as a strict package manager demands. */
export function requireThrough(from: string, ...names: string[]): unknown {
  const last = names.at(-1) ?? '';
  const holder = names
    .slice(0, -1)
    .reduce((file, name) => createRequire(file).resolve(`${name}/package.json`), path.resolve(from));
  return createRequire(holder)(last) as unknown;
}
