// What a file's path says about its part in the tests. Paths are POSIX, from the root.
import { baseName, isScriptFile } from './paths.ts';

const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__)\//;
const TEST_NAME = /(?:^|[._-])(?:test|spec)\.\w+$|^test-/;
const DATA_FOLDER = /(?:^|\/)(?:_*fixtures?_*|testdata|__mocks__|node_modules|vendor)\//;
const HELPER_FOLDER = /(?:^|\/)(?:testing|test-?(?:utils?|helpers?|support))[/.]/i;
const SETUP_NAME =
  /^(?:package\.json|pnpm-workspace\.yaml|(?:GNUm|[Mm])akefile|go\.mod|Cargo\.toml|pyproject\.toml|setup\.cfg|(?:tox|\.?pytest)\.\w+|\.(?:borp|c8rc|nycrc).*|(?:ues|vite|vitest|jest)[.-].*(?:json|[jt]s))$/;

export function isCode(file: string): boolean {
  return isScriptFile(file) || /\.(?:py|go|rs)$/.test(file);
}

/** Whether convention says that tests are declared here. Rust declares them anywhere. */
export function mayHoldTests(file: string): boolean {
  if (DATA_FOLDER.test(file)) return false;
  if (isScriptFile(file)) return TEST_NAME.test(baseName(file)) || TEST_FOLDER.test(file);
  return /^test_.*\.py$|_test\.(?:py|go)$|\.rs$/.test(baseName(file));
}

/** A script among the tests that is not named like one. */
export function isHelperFile(file: string): boolean {
  return isScriptFile(file) && mayHoldTests(file) && !TEST_NAME.test(baseName(file));
}

/** Tests and what serves them, as opposed to the code that they test. */
export function isTestCode(file: string): boolean {
  return TEST_FOLDER.test(file) || HELPER_FOLDER.test(file) || (mayHoldTests(file) && !file.endsWith('.rs'));
}

/** Whether it can decide which gates there are, or which files they run. */
export function isSetupFile(file: string): boolean {
  return SETUP_NAME.test(baseName(file)) && !DATA_FOLDER.test(file) && !TEST_NAME.test(baseName(file));
}

export function isSnapshotFile(file: string): boolean {
  return /\.snap(?:shot)?$/.test(file);
}

/** One spelling for all the ways to import a file. */
export function moduleOf(file: string): string {
  return file.replace(/\.(?:[cm]?[jt]sx?|py|go|rs)$/, '').replace(/\/(?:index)?$/, '');
}
