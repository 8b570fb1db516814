export interface Summary {
  tool: string;
  /** The number of tests that ran: `some` where it is not given, `none` for a tool that has no tests. */
  ran: number | 'some' | 'none';
  failed: boolean;
  /** Offset just past it. */
  end: number;
}

type Outcome = Pick<Summary, 'ran' | 'failed'>;

/** The sum of the numbers in `3 passed, 1 failed` whose word matches. */
function tally(text: string, words: RegExp): number {
  return [...text.matchAll(/(\d+) (\w+)/g)].reduce(
    (sum, [, count, word = '']) => sum + (words.test(word) ? Number(count) : 0),
    0,
  );
}

function counted(text: string): Outcome {
  return {
    ran: tally(text, /^(x?passed|x?failed|errors?|passing|failing|expected)$/),
    failed: tally(text, /^(failed|errors?|failing)$/) > 0,
  };
}

/** The sum of the numbers in `pass 3` and `Passed: 3` whose label matches. */
function labelled(text: string, labels: string): number {
  return [...text.matchAll(new RegExp(`\\b(?:${labels}):? +(\\d+)`, 'g'))].reduce(
    (sum, [, count]) => sum + Number(count),
    0,
  );
}

const FORMATS: [tool: string, pattern: RegExp, read: (summary: string) => Outcome][] = [
  [
    'pytest',
    /^(?:=+ )?(?:no tests ran|\d+ (?:passed|failed|skipped|deselected|errors?|xfailed|xpassed|warnings?)(?:, \d+ [a-z ]+)*) in [\d.]+ ?s.*$/gm,
    counted,
  ],
  ['cargo', /^test result: (?:ok|FAILED)\. \d+ passed; \d+ failed;.*$/gm, counted],
  [
    'cargo',
    /^error: (?:(?:doc)?test failed, to rerun .*|\d+ targets? failed:)$/gm,
    () => ({ ran: 'none', failed: true }),
  ],
  ['go', /^(?:\? +\t\S+\t\[no test files\]|ok +\t\S+\t.*\[no tests to run\])$/gm, () => ({ ran: 0, failed: false })],
  ['go', /^ok +\t\S+\t(?!.*\[no tests to run\]).*$/gm, () => ({ ran: 'some', failed: false })],
  ['go', /^FAIL\t\S+\s.*(?:\n(?:(?:ok +|\? +|FAIL)\t.*\n)*FAIL$)?/gm, () => ({ ran: 'some', failed: true })],
  [
    'make',
    /^g?make: (?:Nothing to be done for [`'‘]test['’]|[`'‘]test['’] is up to date)\.$/gm,
    () => ({ ran: 0, failed: false }),
  ],
  ['mocha', /^ {2}\d+ passing \(\w+\)(?:\n {2}\d+ pending)?(?:\n {2}\d+ failing)?$/gm, counted],
  [
    'ava',
    /^ {2}─\n(?:\n {2}\d+ (?:tests?|hooks?|known|uncaught|unhandled) .*)+$/gm,
    (text) => ({
      ran: tally(text.replaceAll(/ tests? /g, ' '), /^(passed|failed|known)$/),
      failed: /failed|uncaught|unhandled/.test(text),
    }),
  ],
  [
    'uvu',
    /^ {2}Total: +\d+\n {2}Passed: +\d+\n {2}Skipped: +\d+$/gm,
    (text) => ({ ran: labelled(text, 'Total'), failed: labelled(text, 'Passed') < labelled(text, 'Total') }),
  ],
  [
    'tap',
    /^[#ℹ] tests +\d+(?:\n[#ℹ] (?:suites|pass|fail|cancelled|skip|skipped|todo|duration_ms) +[\d.]+)+$/gm,
    (text) => ({ ran: labelled(text, 'pass|fail|cancelled'), failed: labelled(text, 'fail|cancelled') > 0 }),
  ],
  [
    'vitest',
    /^ Test Files {2}.*\n {6}Tests {2}.*(?:\nType Errors .*)?(?:\n {5}Errors {2}.*)?$/gm,
    (text) => ({ ran: counted(text.split('\n')[1] ?? '').ran, failed: counted(text).failed }),
  ],
  [
    'jest',
    /^Test Suites: .*\nTests: .*$/gm,
    (text) => ({ ran: counted(text.split('\n')[1] ?? '').ran, failed: counted(text).failed }),
  ],
  ['jest or vitest', /^No (?:tests|test files) found, exiting with code \d$/gm, () => ({ ran: 0, failed: false })],
  [
    'eslint',
    /^✖ \d+ problems? \(\d+ errors?, \d+ warnings?\)$/gm,
    (text) => ({ ran: 'none', failed: counted(text).failed }),
  ],
  [
    'tsc or oxlint',
    /^Found (?:\d+ warnings? and )?\d+ errors?(?:\.| in .*)$/gm,
    (text) => ({ ran: 'none', failed: counted(text).failed }),
  ],
];

/** What runners, coverage tools, npm and make print after a summary. Details of failures are indented. */
const TRAILER =
  /^(\s|$|(Snapshots|Time|Seed): |Ran all test suites|✖ |test at |# ok$|Errors +Files|Finished in |g?make(\[\d+\])?: |npm (error|ERR!|notice|warn)|[-=]{3}|.*\|.*\||Done in |(include|exclude|filter|projects): )/;
const UNKNOWN_RUNNER_PASSED = /^\s*(\d+ (tests?|specs?) passed|[✔✓] )/;

/** In the order of their ends. */
export function readSummaries(text: string): Summary[] {
  return FORMATS.flatMap(([tool, pattern, read]) =>
    [...text.matchAll(pattern)].map((match) => ({ tool, ...read(match[0]), end: match.index + match[0].length })),
  ).sort((a, b) => a.end - b.end);
}

/** False where more output follows, as it does when a passing test prints another run's summary. */
export function isClosing(summary: Summary, text: string): boolean {
  return text
    .slice(summary.end)
    .split('\n')
    .every((line) => TRAILER.test(line) && !UNKNOWN_RUNNER_PASSED.test(line));
}
