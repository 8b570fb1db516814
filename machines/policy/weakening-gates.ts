import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Check, Weakening } from '../contracts/baseline.ts';
import { isScriptFile, isWithin } from './paths.ts';
import { mayHoldTests } from './weakening-files.ts';

const NO_OP =
  /^(?:echo|printf|true|:|exit|sleep|pwd|ls|cat)(?: |$)|^node (?:-e|--eval|-p) \W*(?:0|process\.exit\(0?\))?\W*$| --(?:version|help)$/;
const NAME_FILTER = / (--test-(?:name|skip)-pattern|--test-shard)[= ]('[^']*'|"[^"]*"|\S+)/g;
/** Where a runner lists nothing, these are all that shows of a narrower run. */
const ANY_FILTER =
  /(?<!python[\d.]*) (-[gkm]|--?(?:f?grep|run|skip|match|deselect|ignore(?:-glob)?|exclude|testNamePattern|test-(?:name|skip)-pattern))[= ]('[^']*'|"[^"]*"|\S+)/g;
const LANGUAGES: [command: RegExp, holds: (file: string) => boolean][] = [
  [/\bpytest\b/, (file) => file.endsWith('.py')],
  [/^go /, (file) => file.endsWith('.go')],
  [/^cargo /, (file) => file.endsWith('.rs')],
  [/^make /, () => true],
];

function programOf({ command }: Check): string | undefined {
  return command.split(' ')[0];
}

function conventionalFiles(check: Check, files: string[]): string[] {
  const holds = LANGUAGES.find(([command]) => command.test(check.command))?.[1] ?? isScriptFile;
  return files.filter((file) => (check.cwd === '.' || isWithin(file, check.cwd)) && holds(file) && mayHoldTests(file));
}

/** The conventional test files that the words of a command name. */
function namedFiles(check: Check, files: string[]): string[] {
  const words = check.command.replaceAll(ANY_FILTER, '').replaceAll(/['"]/g, '').split(' ');
  const operands = words
    .slice(/^(?:go|cargo|make|deno|bun)$/.test(words[0] ?? '') ? 2 : 1)
    .filter(
      (word, index) => /^[^-]/.test(word) && !/^(?:-r|--(?:require|import|file|config))$/.test(words[index] ?? ''),
    )
    .map((word) => posix.join(check.cwd, word.replace(/::.*|\/(?:\.\.\.)?$/, '')));
  const isMatch = picomatch(operands);
  return conventionalFiles(check, files).filter(
    (file) => isMatch(file) || operands.some((operand) => isWithin(file, operand)),
  );
}

/** The test files, out of `files`, that the checks run: as listed, or else as named, or else by convention. */
export function testFilesOf(checks: Check[], files: string[]): Set<string> {
  const filesOf = (check: Check): string[] => {
    if (check.files) return check.files;
    const named = namedFiles(check, files);
    return named.length > 0 ? named : conventionalFiles(check, files);
  };
  return new Set(checks.filter((check) => check.role === 'test' && !NO_OP.test(check.command)).flatMap(filesOf));
}

/**
 * The checks of `before` that nothing in `now` continues. A check that has the same command, or else the same
 * program, continues one; a wholly new one continues any number in its role, as when one tool replaces two.
 */
export function goneChecks(before: Check[], now: Check[], baselineFiles: string[]): Check[] {
  const unused = new Set(now.filter(({ command }) => !NO_OP.test(command)));
  const sameRole = (old: Check, check: Check): boolean =>
    check.role === old.role ||
    check.role === 'other' ||
    (check.name === old.name && old.role === 'other') ||
    (old.role === 'build' && check.role === 'typecheck');
  const rules: ((old: Check, check: Check) => boolean)[] = [
    (old, check) => old.cwd === check.cwd && old.command === check.command,
    (old, check) => old.cwd === check.cwd && programOf(old) === programOf(check) && sameRole(old, check),
  ];
  let open = before;
  for (const continues of rules) {
    open = open.filter((old) => {
      const next = [...unused].find((check) => continues(old, check));
      return !(next && unused.delete(next));
    });
  }
  // Where a gate's test files are known, it is they that are missed, by name.
  const isJudgedByFiles = (old: Check): boolean =>
    old.role === 'test' && (old.files !== null || namedFiles(old, baselineFiles).length > 0);
  const onlyPrepares = ({ role, command }: Check): boolean => role === 'build' && !/\btsc\b/.test(command);
  return open.filter(
    (old) =>
      !NO_OP.test(old.command) &&
      !onlyPrepares(old) &&
      !isJudgedByFiles(old) &&
      ![...unused].some((check) => sameRole(old, check)),
  );
}

export function goneCheckWeakening({ name, cwd, command }: Check): Weakening {
  return { id: `gate ${cwd} ${command}`, text: `the gate "${name}" (${command}) is gone, or checks nothing` };
}

/** Filters that leave no trace in a runner's report. */
export function newFilters(before: Check[], now: Check[]): Weakening[] {
  const filtersOf = ({ role, command, files }: Check): string[] =>
    role === 'test'
      ? [...command.matchAll(files ? NAME_FILTER : ANY_FILTER)].map(([, flag, value]) => `${flag} ${value}`)
      : [];
  const known = new Set(before.flatMap(filtersOf));
  const isAddition = before.every((old) => now.some(({ cwd, command }) => cwd === old.cwd && command === old.command));
  return (isAddition ? [] : now).flatMap((check) =>
    filtersOf(check)
      .filter((filter) => !known.has(filter))
      .map((filter) => ({
        id: `filter ${check.cwd} ${filter}`,
        text: `the gate "${check.name}" now leaves tests out with ${filter}`,
      })),
  );
}
