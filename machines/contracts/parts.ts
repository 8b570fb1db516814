// What the verifier and our code inside a linter or a type checker agree on. That code imports this, so it has no dependency.

/** Holds the path of a `LintJob`. Our preload removes it before any project code runs. */
export const LINT_JOB_VARIABLE = 'UES_LINT_JOB';
/** Ends a recorded event of ESLint's own search for files, or of its own read of one. No rule has seen the answer. */
export const OWN_LOOK = 'own';

/** Given as a file of JSON. */
export interface PartsJob {
  /** Digests, each of one file and all about it that the tool tells for itself. */
  passed: string[];
  /** Where the `PartsReport` goes. */
  report: string;
}

export interface LintJob extends PartsJob {
  /** Where compiled code is kept for later processes. */
  transformFolder: string;
  /** As the project would see it. */
  nodeOptions?: string | undefined;
}

export interface PartsReport {
  /** Whether they passed now or were skipped. */
  passed: string[];
  /** Absolute paths of the files that were not skipped. */
  checked: string[];
  skipped: number;
  /** The recorder's log. */
  log: string;
  /** Given by a process that stays. */
  exitCode?: number;
}
