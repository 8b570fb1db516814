// The part of Vitest's API that the driver uses. Versions 3, 4 and 5 share it.

export interface TestError {
  name?: string;
  message?: string;
  stack?: string;
  diff?: string;
  expected?: unknown;
  cause?: TestError;
  stacks?: { file: string; line: number; column: number }[];
  VITEST_TEST_PATH?: string;
}

interface Task {
  fullName: string;
}

export interface TestCase extends Task {
  module: TestModule;
  result(): { state: string; errors?: TestError[] };
}

export interface TestModule {
  moduleId: string;
  project: Project;
  state(): string;
  errors(): TestError[];
  diagnostic(): { duration: number; collectDuration: number };
  children: {
    allTests(): Iterable<TestCase>;
    allSuites(): Iterable<Task & { errors(): TestError[] }>;
  };
}

export interface Specification {
  moduleId: string;
  pool: string;
  project: Project;
}

export interface VitePlugin {
  name: string;
  transform?: unknown;
  load?: unknown;
  [hook: string]: unknown;
}

export interface Transformed {
  code: string;
  map: unknown;
}

export interface PluginContainer {
  load(id: string, ...more: unknown[]): Promise<string | { code?: string | null } | null | undefined>;
  resolveId(id: string, importer?: string, ...more: unknown[]): Promise<{ id: string } | null>;
  transform(code: string, id: string, options: unknown): Promise<Transformed>;
}

interface ModuleGraph {
  fileToModulesMap: Map<string, Set<{ ssrModule?: unknown }>>;
  getModuleByUrl(url: string): Promise<{ file: string | null } | undefined>;
  updateModuleTransformResult(module: { id: string }, result: Transformed | null): void;
}

export interface Resolution {
  alias?: { find: string | RegExp }[];
  extensions: string[];
  mainFields: string[];
  preserveSymlinks: boolean;
  tsconfigPaths?: boolean;
}

/** The options of esbuild or oxc. */
type Transformer = false | Record<string, unknown>;

export interface Pipeline {
  pluginContainer: PluginContainer;
  moduleGraph: ModuleGraph;
  transformRequest(url: string, ...more: unknown[]): Promise<unknown>;
}

export interface Environment extends Pipeline {
  config: { dev: { moduleRunnerTransform?: boolean }; resolve: Resolution };
}

export interface Project {
  name: string;
  /** Made afresh for each run. */
  tmpDir?: string;
  config: Config;
  vite: Pipeline & {
    config: {
      configFileDependencies: string[];
      configFile: string | undefined;
      mode: string;
      envDir: string | false;
      envPrefix?: string | string[];
      plugins: VitePlugin[];
      resolve: Resolution;
      esbuild?: Transformer;
      oxc?: Transformer;
      server: { fs: { allow: string[]; deny: string[] } };
    };
    environments?: Record<string, Environment>;
  };
  /** In Vitest 3. */
  vitenode?: { fetchCaches: Record<string, Map<string, unknown>> };
}

export interface Config {
  root: string;
  dir?: string;
  include: string[];
  exclude: string[];
  includeSource?: string[];
  globalSetup?: string | string[];
  setupFiles: string[];
  deps: { moduleDirectories?: string[] };
  server?: { deps?: { external?: true | (string | RegExp)[] } };
  isolate?: boolean;
  pool: string;
  poolOptions?: Record<string, { isolate?: boolean; singleFork?: boolean; singleThread?: boolean } | undefined>;
  maxWorkers?: number;
  fileParallelism?: boolean;
  /** From Vitest 5 on: which options the project has set itself. */
  providedOptions?: { maxWorkers?: boolean };
  minWorkers?: number;
  shard?: unknown;
  fsModuleCache?: boolean;
  experimental?: { fsModuleCache?: boolean };
  dangerouslyIgnoreUnhandledErrors?: boolean;
  browser?: { enabled?: boolean };
  typecheck?: { enabled?: boolean };
  coverage: { enabled?: boolean; thresholds?: Record<string, unknown> };
  snapshotOptions: { updateSnapshot: string };
  reporters: unknown[];
  sequence: { sequencer: unknown; setupFiles?: string };
}

export interface Vitest {
  config: Config;
  projects: Project[];
  reporters: object[];
  snapshot: { options: { updateSnapshot: string } };
  state: { getUnhandledErrors(): TestError[] };
  pool?: { close?(): Promise<void> } | undefined;
  getRootProject(): Project;
  invalidateFile(file: string): void;
  globTestSpecifications(filters: string[]): Promise<Specification[]>;
  init(): Promise<void>;
  standalone?(): Promise<void>;
  runTestSpecifications(specifications: Specification[], allTestsRun: boolean): Promise<unknown>;
  close(): Promise<void>;
}

export interface VitestModule {
  version: string;
  BaseSequencer: new (...args: unknown[]) => object;
  parseCLI(argv: string[]): { filter: string[]; options: Record<string, unknown> };
  createVitest(...args: unknown[]): Promise<Vitest>;
}
