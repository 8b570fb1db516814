import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly, IS_FULL } from './support/matrix.js';
import { assertAgreesWithPlainCommand, checkAfter, withGate } from './support/parts.js';
import { installed, RUNNERS } from './support/runners.js';
import { withSample } from './support/sample.js';

const TYPESCRIPTS = { 5: installed('typescript', 'jest30'), 6: installed('typescript', 'eslint9') };
const resident = (body) => withSample(body, RUNNERS.node, { isResident: true });
const tsconfig = (more) => {
  const base = { strict: true, noEmit: true, types: [], lib: ['es5'], module: 'nodenext', skipDefaultLibCheck: true };
  return JSON.stringify({ compilerOptions: { ...base, ...more }, include: ['src'] });
};
const typed = (sample, major, command = 'tsc') =>
  withGate(sample.install('typescript', TYPESCRIPTS[major]), command).write({ 'tsconfig.json': tsconfig() });

const NUMBER = 'export const value = 1;';
const TEXT = "export const value = '';";
const using = (from) => `import { value } from '${from}'; export const n: number = value;`;
const dependency = (target) => JSON.stringify({ name: 'dep', type: 'module', exports: `./${target}.js` });
const DEEP = `export type Deep<S> = S extends \`x\${infer R}\` ? \`y\${Deep<R>}\` : ''; export type Long = '${'x'.repeat(120)}';`;

/** Files that pass, and an edit to other files after which `src/use.ts` fails. */
const REACHES = {
  'through a module that only passes a type on, although the project says that none does': [
    {
      'tsconfig.json': tsconfig({ incremental: true, assumeChangesOnlyAffectDirectDependencies: true }),
      'src/a.ts': NUMBER,
      'src/b.ts': "export * from './a.js';",
      'src/use.ts': using('./b.js'),
    },
    { 'src/a.ts': TEXT },
  ],
  'an inferred return type': [
    { 'src/a.ts': 'function f() { return 1; } export const value = f();', 'src/use.ts': using('./a.js') },
    { 'src/a.ts': "function f() { return ''; } export const value = f();" },
  ],
  'a return type that names a constant of the body': [
    {
      'src/a.ts': 'function f(): typeof x { const x = 1; return x; } export const value = f();',
      'src/use.ts': using('./a.js'),
    },
    { 'src/a.ts': "function f(): typeof x { const x = ''; return x; } export const value = f();" },
  ],
  'a type that a global declaration imports': [
    {
      'src/a.ts': NUMBER,
      'src/g.ts': "import { value } from './a.js'; declare global { var g: typeof value; }",
      'src/use.ts': 'export const n: number = g;',
    },
    { 'src/a.ts': TEXT },
  ],
  'a new augmentation of a module': [
    { 'src/a.ts': 'export interface A {}', 'src/use.ts': "import type { A } from './a.js'; export const a: A = {};" },
    { 'src/more.ts': "export {}; declare module './a.js' { interface A { more: 1 } }" },
  ],
  'a file that shadows another': [{ 'src/a.d.ts': NUMBER, 'src/use.ts': using('./a.js') }, { 'src/a.ts': TEXT }],
  'an error of declarations': [
    {
      'tsconfig.json': tsconfig({ declaration: true }),
      'src/a.ts': 'export interface Seen { a: 1 } export declare function f(): Seen;',
      'src/use.ts': "import { f } from './a.js'; export const made = f();",
    },
    { 'src/a.ts': 'interface Seen { a: 1 } export declare function f(): Seen; export {};' },
  ],
  'the use of a private member, in the body of a file that is checked before its own': [
    {
      'tsconfig.json': tsconfig({ noUnusedLocals: true }),
      'src/a.ts': "import './use.js';",
      'src/b.ts': "import { A } from './use.js'; export function f(): number { return new A()['p']; }",
      'src/use.ts': "import './b.js'; export class A { private p = 1; }",
    },
    { 'src/b.ts': "import { A } from './use.js'; export function f(): number { return new A() ? 1 : 2; }" },
  ],
  'the use of a private member, by a computed key': [
    {
      'tsconfig.json': tsconfig({ noUnusedLocals: true }),
      'src/b.ts': "export function f(): number { const key = 'p'; return g[key]; }",
      'src/use.ts': 'export class A { constructor(private p: number) {} } declare global { var g: A; }',
    },
    { 'src/b.ts': 'export function f(): number { return 1; }' },
  ],
  'the use of a private member, with its error suppressed': [
    {
      'tsconfig.json': tsconfig({ noUnusedLocals: true }),
      'src/b.ts': 'export function f(): number {\n// @ts-expect-error\nreturn g.p; }',
      'src/use.ts': 'export class A { private p = 1; } declare global { var g: A; }',
    },
    { 'src/b.ts': 'export function f(): number { return 1; }' },
  ],
  'an error that is reported once, and was suppressed in another file': [
    {
      'src/a.ts': DEEP,
      'src/b.ts': "import type { Deep, Long } from './a.js';\n// @ts-ignore\nexport type B = Deep<Long>;",
      'src/use.ts': "import type { Deep, Long } from './a.js';\nexport type U = Deep<Long>;",
    },
    { 'src/b.ts': 'export {};' },
  ],
  'the type of a private member': [
    {
      'src/a.ts': 'export class A { private p = 1; }',
      'src/use.ts': "import { A } from './a.js'; export const n: number = new A()['p'];",
    },
    { 'src/a.ts': "export class A { private p = ''; }" },
  ],
  'an assignment in a body that ends a narrowing': [
    {
      'src/a.ts': 'let x: number | string = 1; export function set(): void {} export const get = () => x;',
      'src/use.ts': "import { get } from './a.js'; export const n: number = get();",
    },
    { 'src/a.ts': "let x: number | string = 1; export function set(): void { x = ''; } export const get = () => x;" },
  ],
  'an assignment in a body that ends the narrowing of a parameter': [
    {
      'src/a.ts': 'export function f(a: 1 | 2, get = a === 1 ? () => a : null): void {}',
      'src/use.ts':
        "import { f } from './a.js'; export const get: (() => 1) | null = null! as Parameters<typeof f>[1] & {};",
    },
    { 'src/a.ts': 'export function f(a: 1 | 2, get = a === 1 ? () => a : null): void { a = 2; }' },
  ],
  'a deleted script': [
    { 'src/g.d.ts': 'declare var g: number;', 'src/use.ts': 'export const n = g;' },
    { 'src/g.d.ts': null },
  ],
  'a module that stops being global': [
    { 'src/g.ts': 'export {}; declare global { var g: number; }', 'src/use.ts': 'export const n = g;' },
    { 'src/g.ts': 'export {};' },
  ],
  'an augmentation that merges into what the module passes on': [
    {
      'src/a.ts': 'export interface A {}',
      'src/b.ts': "export * from './a.js';",
      'src/more.ts': "export {}; declare module './b.js' { interface A { more?: number } }",
      'src/use.ts': "import type { A } from './a.js'; export const a: A = { more: 1 };",
    },
    { 'src/more.ts': "export {}; declare module './b.js' { interface A { more?: string } }" },
  ],
  'an augmentation that merges into a global': [
    {
      'src/g.d.ts': 'declare namespace G { interface A {} }',
      'src/b.d.cts': 'export = G;',
      'src/more.ts': "import './b.cjs'; declare module './b.cjs' { interface A { more?: number } }",
      'src/use.ts': 'export const a: G.A = { more: 1 };',
    },
    { 'src/more.ts': "import './b.cjs'; declare module './b.cjs' { interface A { more?: string } }" },
  ],
  'a deleted augmentation': [
    {
      'src/a.ts': 'export interface A {}',
      'src/more.ts': "export {}; declare module './a.js' { interface A { more?: 1 } }",
      'src/use.ts': "import type { A } from './a.js'; export type More = A['more'];",
    },
    { 'src/more.ts': null },
  ],
  'a deleted module': [{ 'src/a.ts': NUMBER, 'src/use.ts': using('./a.js') }, { 'src/a.ts': null }],
  'the exports of a package, both of whose targets were in the program': [
    {
      'node_modules/dep/package.json': dependency('one'),
      'node_modules/dep/one.d.ts': NUMBER,
      'node_modules/dep/two.d.ts': TEXT,
      'src/both.ts': "import '../node_modules/dep/one.js'; import '../node_modules/dep/two.js';",
      'src/use.ts': using('dep'),
    },
    { 'node_modules/dep/package.json': dependency('two') },
  ],
  'the type of a package': [
    { 'src/use.ts': 'export const meta = import.meta;' },
    { 'src/package.json': '{ "type": "commonjs" }' },
  ],
  'an option': [
    { 'src/use.ts': 'export const n: number = [1][0];' },
    { 'tsconfig.json': tsconfig({ noUncheckedIndexedAccess: true }) },
  ],
};

fullOnly(test)(
  'whatever an edit can reach is checked again',
  resident(async (sample) => {
    typed(sample, 6);
    for (const [name, [files, edit]] of Object.entries(REACHES)) {
      fs.rmSync(sample.path('src'), { recursive: true, force: true });
      try {
        await checkAfter(sample, { 'tsconfig.json': tsconfig(), ...files }, 'PASS');
        const { failures } = await checkAfter(sample, edit, 'FAIL');
        assert.equal([...new Set(failures.map(({ location }) => location.file))], ['src/use.ts']);
      } catch (error) {
        throw new Error(`${name}: ${error.message}`, { cause: error });
      }
    }
    assert.not.ok(fs.existsSync(sample.path('tsconfig.tsbuildinfo')));
  }),
);

fullOnly(test)(
  'a private member that only a skipped file uses is not reported as unused',
  resident(async (sample) => {
    typed(sample, 6);
    const files = {
      'tsconfig.json': tsconfig({ noUnusedLocals: true }),
      'src/b.ts': "export function f(): number { return g['p']; }",
      'src/use.ts': 'export class A { private p = 1; } declare global { var g: A; }',
    };
    await checkAfter(sample, files, 'PASS');
    await checkAfter(sample, { 'src/c.ts': 'export {};' }, 'PASS');
  }),
);

test(
  'one-shot commands check only the files that an edit reaches, and keep their progress past a failure',
  withSample(async (sample) => {
    const doubling = (body, type = 'number') => ({ 'src/a.ts': `export function f(n: number): ${type} { ${body} }` });
    const files = { 'src/b.ts': "import { f } from './a.js';\nexport const n: number = f(1);", 'src/other.ts': NUMBER };
    typed(sample, 5, 'tsc -p .').write({ ...files, ...doubling('return n;') });
    await sample.expect('PASS');
    const store = sample.path('.git/ues/v1/transforms');
    const [compiled] = fs.readdirSync(store).map((name) => `${store}/${name}`);
    const storedAtMs = fs.statSync(compiled).mtimeMs;
    assert.equal((await checkAfter(sample, doubling('return n * 2;'), 'PASS')).checked, ['src/a.ts']);
    assert.is(fs.statSync(compiled).mtimeMs, storedAtMs, 'the compiled TypeScript was taken');
    // V8 would take this for code.
    fs.writeFileSync(compiled, fs.readFileSync(compiled).fill(0xff, 1000));

    const { checked, failures } = await checkAfter(sample, doubling("return '';", 'string'), 'FAIL');
    assert.equal(checked, ['src/a.ts', 'src/b.ts']);
    assert.equal(
      failures.map(({ test: code, location, rerun }) => [code, location, rerun]),
      [['TS2322', { file: 'src/b.ts', line: 2, column: 14 }, 'tsc -p .']],
    );
    assert.equal((await checkAfter(sample, { 'src/other.ts': TEXT }, 'FAIL')).checked, ['src/b.ts', 'src/other.ts']);
    assert.is((await checkAfter(sample, doubling('return 3;'), 'PASS', { release: true })).checked, 'all');
  }),
);

fullOnly(test)(
  'a command that the driver cannot stand for runs as it is',
  withSample(async (sample) => {
    typed(sample, 5, 'tsc --noEmit --unknown').write({ 'src/a.ts': NUMBER });
    assert.is((await sample.expect('FAIL')).failures[0].test, 'TS5023');
  }),
);

if (IS_FULL)
  test(
    'over seeded edits, the verdict is that of tsc itself',
    resident(async (sample) => {
      const returning = (type, value) => `export function f(): ${type} { return ${value}; }`;
      const texts = {
        'tsconfig.json': [tsconfig(), tsconfig({ declaration: true }), tsconfig({ noUnusedLocals: true })],
        'src/a.ts': [
          returning('number', 1),
          returning('number', 2),
          returning('number', "''"),
          returning('string', "''"),
        ],
        'src/b.ts': [
          "export * from './a.js';",
          'export const f = () => g;',
          "import './c.js'; export * from './a.js';",
          null,
        ],
        'src/c.ts': [
          "import { f } from './b.js'; export const n: number = f();",
          "import { f } from './b.js'; const n = f();",
          'export const n = g;',
          'export const = ;',
        ],
        'src/g.ts': [
          'export {}; declare global { var g: number; }',
          "import { f } from './a.js'; declare global { var g: ReturnType<typeof f>; }",
          null,
        ],
        'src/m.ts': [
          null,
          "export {}; declare module './b.js' { const value: 1; }",
          "export {}; declare module './a.js' { const value: 1; }",
        ],
        'src/d.ts': [null, using('./a.js'), 'export const n: number = g;', "export { n } from './c.js';"],
      };
      await assertAgreesWithPlainCommand(typed(sample, 5), ['tsc'], texts, { seed: 1, edits: 30 });
    }),
  );

test.run();
