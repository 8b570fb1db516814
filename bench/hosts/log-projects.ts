// Generated projects for real programs to install, build and test. Each can be broken in one known place.
import { createRequire } from 'node:module';
import path from 'node:path';

export interface LogProject {
  name: string;
  files: Record<string, string>;
  /** Laid over `files` for the failing runs. */
  broken: Record<string, string>;
  /** Shell commands, for the sound project and for the broken one. */
  passing: string[];
  failing: string[];
  /** What the output of a failing run must say. */
  facts: string[];
}

const [FILES, TESTS_PER_FILE, CRATES] = [8, 30, 16];
const BROKEN = { file: 5, test: 17 };

const range = (length: number): number[] => [...Array(length).keys()];
/** As in real suites, some passing tests have alarming names. */
const titleOf = (test: number): string =>
  test % 10 === 3 ? `reports_an_error_for_input_${test}` : `adds_up_order_${test}`;

/** One line for each test, so the broken one is on a known line. */
function suite(
  nameOf: (file: number) => string,
  header: string,
  testOf: (title: string, actual: number, file: number) => string,
): Pick<LogProject, 'files' | 'broken'> & { place: string } {
  const textOf = (file: number, wrong?: number): string =>
    [header, ...range(TESTS_PER_FILE).map((test) => testOf(titleOf(test), test === wrong ? 41 : 42, file)), ''].join(
      '\n',
    );
  const line = header.split('\n').length + BROKEN.test + 1;
  return {
    files: Object.fromEntries(range(FILES).map((file) => [nameOf(file), textOf(file)])),
    broken: { [nameOf(BROKEN.file)]: textOf(BROKEN.file, BROKEN.test) },
    place: `${path.basename(nameOf(BROKEN.file))}:${line}`,
  };
}

function tested(
  name: string,
  made: ReturnType<typeof suite>,
  more: Record<string, string>,
  commands: string[],
): LogProject {
  const [files, facts] = [{ ...made.files, ...more }, [made.place, titleOf(BROKEN.test), '41']];
  return { name, files, broken: made.broken, passing: commands, failing: commands, facts };
}

/** A program as this project, or one of its test/runners, has it installed. */
function programOf(runner: string, name: string, script: string): string {
  const manifest = createRequire(path.resolve(import.meta.dirname, '../..', runner, 'package.json')).resolve(
    `${name}/package.json`,
  );
  return `node ${JSON.stringify(path.join(path.dirname(manifest), script))}`;
}

const script = (header: string, check: (actual: number) => string): ReturnType<typeof suite> =>
  suite(
    (file) => `part${file}.test.js`,
    header,
    (title, actual) => `test('${title}', () => { ${check(actual)}; });`,
  );
const expecting = script('// A part.', (actual) => `expect(${actual}).toBe(42)`);
const crate = (name: string): string => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
const manifestWith = (names: string[]): string =>
  JSON.stringify({ name: 'app', dependencies: Object.fromEntries(names.map((name) => [name, '1.0.0'])) });

export const PACKAGES = range(60).map((index) => `part-${index}`);
export const DEPRECATED = ['part-7', 'part-8', 'part-9'];

export function logProjects(): LogProject[] {
  const vitest = `${programOf('test/runners/vitest4', 'vitest', 'vitest.mjs')} run --globals --no-isolate`;
  const jest = `${programOf('test/runners/jest30', 'jest', 'bin/jest.js')} --runInBand`;
  const tsc = programOf('.', 'typescript', 'bin/tsc');
  const install = ['', ' --loglevel http'].map(
    (flag) => `rm -rf node_modules; npm install --no-package-lock --prefer-online${flag}`,
  );
  const typed = suite(
    (file) => `part${file}.ts`,
    "import type { Answer } from './answer';",
    (title, actual) => `export const ${title}: Answer = ${actual};`,
  );
  return [
    {
      name: 'npm',
      files: { 'package.json': manifestWith(PACKAGES) },
      broken: { 'package.json': manifestWith([...PACKAGES, 'absent-part']) },
      passing: install,
      failing: install.slice(-1),
      facts: ['E404', 'absent-part'],
    },
    {
      name: 'tsc',
      files: {
        ...typed.files,
        'answer.ts': 'export type Answer = 42;\n',
        'tsconfig.json': '{"compilerOptions":{"noEmit":true,"types":[],"lib":["es5"]}}',
      },
      broken: { 'answer.ts': 'export type Answer = 43;\n' },
      passing: [tsc],
      failing: [tsc],
      facts: ['part0.ts(2,14)', 'part7.ts(31,14)'],
    },
    {
      name: 'cargo',
      files: Object.fromEntries([
        ['Cargo.toml', '[workspace]\nresolver = "2"\nmembers = ["crates/*"]\n'],
        ...range(CRATES).flatMap((index) => [
          [
            `crates/part${index}/Cargo.toml`,
            crate(`part${index}`) +
              (index ? `[dependencies]\npart${index - 1} = { path = "../part${index - 1}" }\n` : ''),
          ],
          [`crates/part${index}/src/lib.rs`, 'pub fn answer() -> i32 { 42 }\n'],
        ]),
      ]) as Record<string, string>,
      broken: { [`crates/part${CRATES - 1}/src/lib.rs`]: 'pub fn answer() -> i32 { "42" }\n' },
      passing: ['cargo build --offline'],
      failing: ['rm -rf target; cargo build --offline'],
      facts: ['E0308', `part${CRATES - 1}/src/lib.rs:1`],
    },
    tested(
      'cargo',
      suite(
        (file) => `src/part${file}.rs`,
        '// A part.',
        (title, actual) => `#[test] fn ${title}() { assert_eq!(${actual}, 42); }`,
      ),
      {
        'Cargo.toml': crate('app'),
        'src/lib.rs': range(FILES)
          .map((file) => `mod part${file};\n`)
          .join(''),
      },
      ['cargo test --offline --lib'],
    ),
    tested(
      'go',
      suite(
        (file) => `part${file}_test.go`,
        'package app\nimport "testing"',
        (title, actual, file) =>
          `func Test${file}_${title}(t *testing.T) { if got := ${actual}; got != 42 { t.Error("got", got) } }`,
      ),
      { 'go.mod': 'module example.com/app\n\ngo 1.18\n' },
      ['go test -vet=off ./...', 'go test -vet=off -v ./...'],
    ),
    tested(
      'pytest',
      suite(
        (file) => `test_part${file}.py`,
        '# A part.',
        (title, actual) => `def test_${title}(): assert ${actual} == 42`,
      ),
      {},
      ['pytest', 'pytest -v'],
    ),
    tested(
      'node:test',
      script(
        "const { test } = require('node:test'), assert = require('node:assert');",
        (actual) => `assert.strictEqual(${actual}, 42)`,
      ),
      {},
      ['node --test --test-reporter=spec', 'node --test --test-reporter=tap'],
    ),
    tested('Vitest', expecting, { 'package.json': '{}' }, [vitest, `${vitest} --reporter=verbose`]),
    tested('Jest', expecting, { 'package.json': '{"jest":{"transform":{}}}' }, [jest, `${jest} --verbose`]),
  ];
}
