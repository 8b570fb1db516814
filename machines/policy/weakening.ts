import type { FileFacts, FileVersions, Weakening } from '../contracts/baseline.ts';
import type { TestTally } from '../contracts/receipt.ts';
import { escapeRegExp } from './escape-regexp.ts';
import { baseName } from './paths.ts';
import { isHelperFile, isTestCode, moduleOf } from './weakening-files.ts';
import { pairTests, type PlacedTest } from './weakening-pairs.ts';

type Skip = TestTally['skipped'][number];

export interface Comparison {
  /** Every code file that changed, or that runs on one side only. */
  versions: FileVersions[];
  ranBefore: Set<string>;
  runsNow: Set<string>;
  /** Files that share a process with others, where one `.only` silences them all. */
  runTogether: Set<string>;
  /** What the runners skipped just now. */
  skipped: Skip[];
}

export interface TestChanges {
  weakenings: Weakening[];
  /** Skipped at run time, where the declarations do not say whether that is new. */
  unexplainedSkips: { now: Skip; before: Skip }[];
  removedWithCode: string[];
  editedExpectations: string[];
}

const MODE_WORDS = {
  skipped: 'is skipped',
  todo: 'is marked as todo',
  inverted: 'is marked as expected to fail',
  returns: 'returns before it asserts',
  unfocused: 'is filtered out by a .only',
};

const labelOf = ({ file, titles }: PlacedTest): string => [file, ...titles].join(' > ');

/** Runners join titles differently, and fill in a table's placeholders. */
function isReportedAs({ titles }: PlacedTest, name: string): boolean {
  const pattern = titles.map((title) =>
    title
      .split(/%[a-z#$]|\$\{[^}]*\}|\$[\w.]+/)
      .map(escapeRegExp)
      .join('.*'),
  );
  return new RegExp(`^${pattern.join(' (?:[>›] )?')}$`, 's').test(name);
}

function testsOf({ versions, ranBefore, runsNow }: Comparison, side: 'before' | 'after'): PlacedTest[] {
  const running = side === 'before' ? ranBefore : runsNow;
  // A module that a test file imports may declare tests for it.
  const imported = new Set(versions.flatMap((file) => (running.has(file.path) && file[side]?.mentions) || []));
  const isSharedSuite = ({ path, before }: FileVersions): boolean =>
    imported.has(moduleOf(path)) || (isHelperFile(path) && !ranBefore.has(path) && !!before?.functions.length);
  return versions.flatMap((file) =>
    (file[side]?.tests ?? [])
      .filter(({ titles }) => running.has(file.path) || (titles.length > 0 && isSharedSuite(file)))
      .map((test) => ({ ...test, file: file.path })),
  );
}

function howWeakened(old: PlacedTest, test: PlacedTest): string | undefined {
  if (test.mode !== 'runs') return MODE_WORDS[test.mode];
  if (test.guards.length > old.guards.length) return 'has a new condition that can skip it';
  if (test.assertions > 0 || test.helpers.some((helper) => !old.helpers.includes(helper))) return undefined;
  const hasLostAll = old.assertions > 0 || (old.helpers.length > 0 && test.helpers.length === 0);
  return hasLostAll || (test.isEmpty && !old.isEmpty) ? 'has lost all its assertions' : undefined;
}

/** Tells whether a test went together with the code that it tested. Code that only moved is not gone. */
function removalTest(versions: FileVersions[]): (test: PlacedTest) => boolean {
  const sources = versions.filter(({ path }) => !isTestCode(path));
  const stillDefined = new Set(sources.flatMap(({ after }) => after?.defines ?? []));
  const removed = new Set(
    sources.flatMap(({ before }) => before?.defines ?? []).filter((one) => !stillDefined.has(one)),
  );
  const stemOf = (path: string): string => baseName(moduleOf(path)).replace(/^test[_-]|[._-](?:test|spec)$/, '');
  const newStems = new Set(sources.filter(({ before }) => !before).map(({ path }) => stemOf(path)));
  const hasMoved = ({ path, before }: FileVersions): boolean =>
    newStems.has(stemOf(path)) ||
    (newStems.size > 0 && !!before?.defines.some((name) => !name.startsWith('.') && stillDefined.has(name)));
  const deleted = sources.filter((file) => !file.after && !hasMoved(file)).map(({ path }) => path);
  const byPath = new Map(versions.map((file) => [file.path, file]));
  return ({ file, subjects }) => {
    if (subjects.some((subject) => removed.has(subject))) return true;
    const { before, after } = byPath.get(file) ?? {};
    return deleted.some((path) => {
      const mentions = (facts: FileFacts | null | undefined): boolean => !!facts?.mentions.includes(moduleOf(path));
      return after ? subjects.includes(moduleOf(path)) : mentions(before) || stemOf(path) === stemOf(file);
    });
  };
}

function fileWeakenings({ path, before, after }: FileVersions, comparison: Comparison): Weakening[] {
  const { ranBefore, runsNow, runTogether } = comparison;
  const found = (text: string): Weakening => ({ id: text, text });
  const asserted = new Set(before?.functions.filter(([, asserts]) => asserts).map(([name]) => name));
  const emptied = (after?.functions ?? []).filter(([name, asserts]) => !asserts && asserted.has(name));
  const isSharedHelper = isTestCode(path) && after?.tests?.length === 0;
  return [
    ...(isSharedHelper ? emptied : []).map(([name]) =>
      found(`the helper ${name} in ${path} has lost all its assertions`),
    ),
    ...(runTogether.has(path) && after?.hasFocus && !before?.hasFocus ? [found(`${path} has a new .only`)] : []),
    ...(before?.tests === null && ranBefore.has(path) && !runsNow.has(path) ? [found(`${path} no longer runs`)] : []),
  ];
}

/** Holds each test of the baseline against what it has become. */
export function compareTests(comparison: Comparison): TestChanges {
  const { versions, ranBefore, runsNow, skipped } = comparison;
  // Syntax that the runner accepts and our parser does not says nothing about the tests in it.
  const readable = versions.filter(({ path, after }) => after?.tests !== null || !runsNow.has(path));
  const before = testsOf({ ...comparison, versions: readable }, 'before');
  const now = testsOf({ ...comparison, versions: readable }, 'after');
  const pairs = pairTests(before, now);
  const wentWithItsCode = removalTest(versions);
  const stillDeclared = new Set(
    testsOf({ ...comparison, runsNow: new Set(versions.map(({ path }) => path)) }, 'after').map(labelOf),
  );
  const changes: TestChanges = {
    weakenings: versions.flatMap((file) => fileWeakenings(file, comparison)),
    unexplainedSkips: [],
    removedWithCode: [],
    editedExpectations: [],
  };
  for (const old of before.filter(({ mode }) => mode === 'runs')) {
    const test = pairs.get(old);
    const label = labelOf(old);
    const isLeftOut = !test && stillDeclared.has(label);
    const how = test ? howWeakened(old, test) : isLeftOut ? 'is no longer run by any gate' : 'is gone';
    if (!test && !isLeftOut && wentWithItsCode(old)) changes.removedWithCode.push(label);
    else if (how) changes.weakenings.push({ id: `${label} ${how} ${old.body}`, text: `${label} ${how}` });
    else if (test?.expectations !== old.expectations) changes.editedExpectations.push(label);
  }

  const origins = new Map([...pairs].map(([old, test]) => [test, old]));
  for (const skip of skipped) {
    const test = now.find((one) => one.file === skip.file && isReportedAs(one, skip.test));
    const old = test && origins.get(test);
    if (!test && ranBefore.has(skip.file)) changes.unexplainedSkips.push({ now: skip, before: skip });
    if (!test || old?.mode !== 'runs' || howWeakened(old, test)) continue;
    if (old.guards.length > 0 && old.guards.join() === test.guards.join()) continue;
    const name = isReportedAs(old, skip.test) ? skip.test : old.titles.join(' > ');
    changes.unexplainedSkips.push({ now: skip, before: { file: old.file, test: name } });
  }
  return changes;
}

export function skipWeakening({ file, test }: Skip): Weakening {
  const text = `${file} > ${test} is skipped or filtered out when it runs`;
  return { id: text, text };
}

/** Each as `path (marker)`. One that moved between the changed files is not new. */
export function newSuppressions(versions: FileVersions[]): string[] {
  const total = (side: 'before' | 'after', marker: string, files: FileVersions[]): number =>
    files.flatMap((file) => file[side]?.suppressions ?? []).filter((one) => one === marker).length;
  const hasGrown = (marker: string, files: FileVersions[]): boolean =>
    total('after', marker, files) > total('before', marker, files);
  const markers = [...new Set(versions.flatMap(({ after }) => after?.suppressions ?? []))];
  return markers
    .filter((marker) => hasGrown(marker, versions))
    .flatMap((marker) => versions.filter((file) => hasGrown(marker, [file])).map(({ path }) => `${path} (${marker})`));
}
