/** A real npm package, and how to turn it into a repository whose only check is its own tests. */
export interface Subject {
  name: string;
  /** `name@version` */
  package: string;
  /** Replaces the package's own, which mostly serve checks that are not run here. */
  devDependencies: Record<string, string>;
  testScript: string;
  /** Globs, as are `sources`, `data` and the keys of `leftOut`. */
  tests: string[];
  sources: string[];
  data?: string[];
  /** Files that are deleted before the commit, each with its reason. */
  leftOut: Record<string, string>;
  /** Configuration that the package does not ship. */
  addedFiles?: Record<string, string>;
}

export interface TimedSubject extends Subject {
  /** The test script with a given number of workers. */
  withWorkers(script: string, workers: number): string;
  /** The runner's own way to select tests by the edit, if it has one. */
  changedOnlyScript?: string;
  /** The first function after this text is made to throw. */
  breakingEdit: { path: string; after: string };
}

export function selectSubjects<S extends { name: string }>(subjects: readonly S[], name: string | undefined): S[] {
  return subjects.filter((subject) => name === undefined || subject.name === name);
}
