import type { Reason } from './verdict.ts';

/** What a piece of work may touch, which decides what may run beside it. */
export const EFFECTS = ['PURE', 'READ_ONLY', 'CACHE_WRITE_SAFE', 'SOURCE_WRITE', 'PROCESS_MUTATION'] as const;
export type Effect = (typeof EFFECTS)[number];

export type GateRole = 'test' | 'typecheck' | 'lint' | 'build' | 'coverage' | 'other';

/**
 * How a gate is run and recorded. Words are as the shell would pass them: quotes removed, globs expanded.
 * Only the `patterns` of `node-test` and `each-file` are kept as written, because their matches are an input.
 */
export type RunnerSpec =
  | { kind: 'node-test'; nodeArgs: string[]; patterns: FilePattern[] }
  /** `args` follow the program's name, without `run` and without what would watch or write. */
  | { kind: 'vitest'; args: string[] }
  | { kind: 'jest'; args: string[]; nodeArgs: string[] }
  /** One process for each match; `{file}` in a word stands for its path from the gate's folder. */
  | { kind: 'each-file'; argv: string[]; patterns: string[] }
  /** One program with its arguments. It is recorded if it turns out to be a Node program. */
  | { kind: 'program'; argv: string[] }
  /** Steps that undo and redo each other's work, such as a clean and a build. They run in order, as one unit. */
  | { kind: 'steps'; gates: Gate[] }
  /** The gate's `command`, handed to the shell whole. It depends on the whole workspace. */
  | { kind: 'shell' };

export interface FilePattern {
  text: string;
  /** True for an unquoted glob, which the shell expands before the runner sees it. */
  shellExpands: boolean;
}

/** One of the project's checks, or a step that a check needs. */
export interface Gate {
  /** Unique in the project, and stable while its script stays the same. */
  name: string;
  role: GateRole;
  /** POSIX path from the root; `.` for the root. */
  cwd: string;
  /** Variables laid over the caller's: the script's own assignments, and what a package manager would set. */
  env: Record<string, string>;
  /** The project's own command in its checking form, as shell text. */
  command: string;
  runner: RunnerSpec;
  /** Names of the gates that must pass first. */
  after: string[];
  effect: Effect;
  /** `integration` gates run after the others, and fresh in DEEP. `release` gates run only in a release. */
  stage: 'always' | 'integration' | 'release';
  /** Globs from the gate's folder. Declared inputs replace the whole workspace where the run cannot be observed. */
  inputs?: string[];
  outputs?: string[];
}

export interface GatePlan {
  gates: Gate[];
  /** Each of these keeps the verdict from being PASS. The gates still run. */
  problems: Reason[];
}

export interface ProjectPlan extends GatePlan {
  /** Whether the gates come from `ues.config.json`. */
  isDeclared: boolean;
  /** When the coverage thresholds in a runner's own configuration are checked. */
  coverage: 'always' | 'release';
}
