// Edits to a module's shell. Each case has a module `m.js`, a test of it, and one edit.
// `on` names the runners that it is tried under. In `BREAKING` the edit fails the test; in `SPARED` it must not rerun it.
import { inFull } from './matrix.js';

const NAMESPACE = "import * as m from './m.js';";
const ONE = 'export function one() { return 1; }\n';
const CALLS_ONE = 'assert.equal(m.one(), 1);';
const EXTRA = 'export function extra() { return 2; }';
const IDLE = 'export function idle() { return 0; }';
const HAS_NO_EXTRA = "assert.equal(keys.includes('extra'), false);";
const [NODE, VITEST, VITESTS] = [['node'], ['vitest4'], ['vitest3', 'vitest4', 'vitest5']];
const EVERY = ['node', 'jest30', 'vitest4'];

/** `change` is text to append, or what to replace and with what. `adds` are the files that come with it. */
const edit = (on, source, body, change, { file = 'm.js', imports, adds = {}, ...files } = {}) => ({
  on,
  adds,
  file,
  files: { [file]: source, ...files },
  imports: imports ?? NAMESPACE.replace('m.js', file),
  body,
  change,
});
const addition = (on, change, more) => edit(on, ONE, CALLS_ONE, change, more);
const commonJs = (on, source, body, change) =>
  edit(on, source, body, change, { file: 'm.cjs', imports: "import m from './m.cjs';" });
/** `keys` must come to hold the new export. */
const listing = (source, expression, more) =>
  edit(VITEST, ONE + source, `const keys = ${expression}; ${HAS_NO_EXTRA}`, EXTRA, more);
/** The mock throws if it is asked for `Base`. */
const mocked = (change) =>
  edit(VITESTS, `import { a, Base } from './a.js';\nexport const one = () => a;\n${IDLE}`, CALLS_ONE, change, {
    'a.js': 'export const a = 2;\nexport class Base {}',
    imports: `${NAMESPACE} vi.mock('./a.js', () => ({ a: 1 }));`,
  });
/** TypeScript drops the import until a value uses it, whatever else bears its name. */
const woken = (namesake) =>
  edit(
    ['vitest4', 'jest30'],
    `import { Base } from './a';\n${namesake}\n${ONE}${IDLE}`,
    CALLS_ONE,
    ['return 0;', 'return new Base();'],
    { file: 'm.ts', 'a.ts': 'export class Base {}\nthrow 1;' },
  );

const reexported = (use) =>
  edit(VITESTS, `import { Base } from './a';\n${use}\n${ONE}`, CALLS_ONE, "export { b } from './a';", {
    file: 'm.ts',
    'a.ts': 'export class Base {}\nexport const b = 1;\nthrow 1;',
  });

const FORWARD = "export { default as added } from './n.js';";
const INERT = 'export default function () { return 2; }';
const THROWS = 'export default 1;\nthrow 1;';
/** `m.js` comes to re-export the new module `n.js`. */
const arriving = (text, { adds, ...more } = {}) =>
  addition(VITEST, FORWARD, { adds: { 'n.js': text, ...adds }, ...more });
/** `late.js` is loaded after `m.js`, and must stay so. */
const LATE = {
  'late.js': 'export const late = globalThis.isReady;',
  imports: `${NAMESPACE} import { late } from './late.js';`,
};
const hastening = (change, more, head = '') =>
  edit(VITESTS, `${head}globalThis.isReady = true;\n${ONE}`, 'assert.ok(late);', change, { ...LATE, ...more });

/** Each case costs two starts of a worker. */
const inFullOnly = (one) => ({ ...one, on: inFull(one.on) });

const TWO_CONSTANTS = 'const A = 1;\nconst B = 2;\nexport const one = () => A;\nexport const idle = () => B;\n';
const CJS = 'const A = 1;\nconst B = 2;\nmodule.exports = { one: () => A, idle: () => B };\n';
const CLASS = 'class A { v() { return 1; } }\nclass B extends A { w() {} }\nexport const make = () => new B();\n';
const PLAIN_CLASS = 'class B { w() {} }\nexport const make = () => new B();\n';
const BARREL = { 'all.js': "export * from './m.js';\nexport * as inner from './m.js';" };

export const BREAKING = {
  'named-constant': edit(NODE, TWO_CONSTANTS, CALLS_ONE, ['A = 1', 'A = 2']),
  'constant-behind-constant': edit(NODE, 'const A = 1;\nconst B = [A];\nexport const one = () => B[0];', CALLS_ONE, [
    '1',
    '2',
  ]),
  'constant-in-parameter': edit(NODE, 'const A = 1;\nexport const one = (n = A) => n;', CALLS_ONE, ['1', '2']),
  'constant-in-field': edit(NODE, 'const A = 1;\nclass B { v = A; }\nexport const one = () => new B().v;', CALLS_ONE, [
    '1',
    '2',
  ]),
  'default-value': edit(['node', 'jest30'], 'export function one(n = 1) { return n; }', CALLS_ONE, ['1', '2']),
  'default-changes-length': edit(NODE, 'export function f(n) {}', 'assert.equal(m.f.length, 1);', ['(n)', '(n = 0)']),
  'moved-function': edit(NODE, ONE, CALLS_ONE, [ONE, `function idle() { return 1; }\n${ONE.replace('1', '2')}`]),

  override: edit(NODE, CLASS, 'assert.equal(m.make().v(), 1);', ['w()', 'v() { return 2; } w()']),
  thenable: edit(NODE, PLAIN_CLASS, 'assert.ok(await m.make());', ['w()', 'then(give) { give(0); } w()']),
  'to-json': edit(NODE, PLAIN_CLASS, "assert.equal(JSON.stringify(m.make()), '{}');", ['w()', 'toJSON() {} w()']),
  'listed-object': edit(NODE, 'const O = { a() {} };\nexport const one = () => Object.keys(O).length;', CALLS_ONE, [
    'a()',
    'b() {}, a()',
  ]),

  'shadowed-global': edit(
    NODE,
    "export const one = () => (typeof hook === 'undefined' ? 1 : 2);",
    CALLS_ONE,
    'function hook() {}',
  ),
  redeclaration: commonJs(NODE, 'function f() { return 1; }\nexports.one = () => f();\n', CALLS_ONE, 'function f() {}'),
  'wrapper-name': commonJs(NODE, CJS, CALLS_ONE, 'const __dirname = 1;'),
  'shadowed-star': edit(VITEST, "export * from './a.js';\n", CALLS_ONE, 'export const one = () => 2;', { 'a.js': ONE }),
  'star-conflict': edit(['node', 'vitest4'], 'export const other = 0;\n', CALLS_ONE, 'export const one = () => 2;', {
    'a.js': ONE,
    'all.js': "export * from './m.js';\nexport * from './a.js';",
    imports: "import * as m from './all.js';",
  }),

  eval: edit(NODE, "export const one = () => eval('typeof hook').length - 8;", CALLS_ONE, 'const hook = 1;'),
  with: commonJs(NODE, 'var a = 1;\nexports.one = function () { with ({}) return a; };', CALLS_ONE, ['1', '2']),

  call: addition(NODE, 'const idle = JSON.parse("");'),
  'dead-zone': addition(NODE, 'const idle = [later];\nconst later = 1;'),
  getter: addition(NODE, 'const o = { get a() { throw 1; } };\nconst idle = o.a;'),
  spread: addition(NODE, 'const o = { get a() { throw 1; } };\nconst idle = { ...o };'),
  coercion: addition(NODE, 'const o = { toString() { throw 1; } };\nconst idle = `${o}`;'),
  'computed-key': addition(NODE, 'const o = { toString() { throw 1; } };\nclass Idle { [o]() {} }'),
  destructuring: addition(NODE, 'const { idle } = null;'),
  extends: addition(NODE, 'const n = 1;\nclass Idle extends n {}'),
  'static-block': addition(NODE, 'class Idle { static { throw 1; } }'),
  'static-field': addition(NODE, 'class Idle { static a = null.b; }'),
  enum: addition(VITEST, 'enum Idle { A = JSON.parse("") }', { file: 'm.ts' }),
  'declared-field': addition(['jest30'], 'class Idle { declare a: number; }', { file: 'm.ts' }),
  'import-assertion': edit(
    ['node24'],
    `import a from './a.json' with { type: 'json' };\n${ONE}`,
    CALLS_ONE,
    ['with', 'assert'],
    { 'a.json': '1' },
  ),
  'early-error': addition(NODE, 'let idle;\nlet idle;'),
  'exported-twice': addition(VITEST, 'const idle = 1;\nexport { idle as twice, one as twice };', { file: 'm.ts' }),
  'own-built-in': edit(NODE, `import { Map } from './a.js';\n${ONE}`, CALLS_ONE, 'const idle = new Map();', {
    'a.js': 'export function Map() { throw 1; }',
  }),
  'replaced-built-in': addition(NODE, 'const idle = new WeakSet();', {
    'a.js': 'globalThis.WeakSet = function () { throw 1; };',
    imports: `import './a.js'; ${NAMESPACE}`,
  }),

  'import-with-effect': addition(VITEST, "import { idle } from './a.js';", { 'a.js': 'throw 1;' }),
  'new-module-with-effect': arriving(THROWS),
  'new-module-with-default-effect': inFullOnly(arriving('export default null.a;')),
  'new-module-that-imports-an-effect': inFullOnly(arriving(`import './a.js';\n${INERT}`, { 'a.js': THROWS })),
  'new-module-that-imports-a-package': inFullOnly(arriving(`import 'not-installed';\n${INERT}`)),
  'new-module-that-does-not-parse': inFullOnly(arriving('export default {')),
  'new-module-with-a-bad-glob': inFullOnly(arriving('export default () => import.meta.glob(1);')),
  'new-module-that-is-thenable': inFullOnly(arriving(`${INERT}\nexport function then() { throw 1; }`)),
  'new-module-that-reads-a-parent': inFullOnly(
    edit(VITEST, ONE, CALLS_ONE, FORWARD, {
      'a.js': "import './m.js';\nexport class Base {}",
      imports: `import './a.js'; ${NAMESPACE}`,
      adds: { 'n.js': "import { Base } from './a.js';\nexport default class extends Base {}" },
    }),
  ),
  'new-module-and-a-replaced-built-in': inFullOnly(
    arriving("export default Symbol.for('mine');", {
      'a.js': "const real = Symbol.for;\nSymbol.for = (key) => (key === 'mine' ? null.a : real(key));",
      imports: `import './a.js'; ${NAMESPACE}`,
    }),
  ),
  'new-module-that-is-mocked': inFullOnly(
    addition(VITEST, FORWARD, {
      'n.js': INERT,
      imports: `${NAMESPACE} vi.mock('./n.js', () => { throw 1; });`,
    }),
  ),
  'new-module-that-is-listed': inFullOnly(
    edit(VITEST, ONE, 'assert.equal(Object.keys(m).length, 1);', FORWARD, {
      adds: { 'n.js': INERT },
    }),
  ),
  'new-module-under-a-broken-tsconfig': inFullOnly(
    addition(VITEST, "import './folder/n.ts';", {
      file: 'm.ts',
      adds: { 'folder/n.ts': INERT, 'folder/tsconfig.json': '{"extends":"./none.json"}' },
    }),
  ),
  'missing-module': inFullOnly(addition(VITEST, FORWARD)),
  'shadowed-module': inFullOnly(addition(VITEST, FORWARD, { file: 'm.ts', adds: { 'n.ts': INERT, 'n.js': THROWS } })),
  'module-behind-a-manifest': inFullOnly(
    addition(VITEST, "import './folder';", {
      'folder/index.js': '',
      'folder/package.json': '{"main":"main.js"}',
      'folder/main.js': THROWS,
      imports: `import './folder/index.js'; ${NAMESPACE}`,
    }),
  ),
  'new-star-that-shadows': inFullOnly(
    edit(VITEST, "export * from './a.js';", CALLS_ONE, ['export', "export * from './n.js';\nexport"], {
      'a.js': ONE,
      adds: { 'n.js': 'export const one = () => 2;' },
    }),
  ),
  'new-star-behind-a-star': inFullOnly(
    edit(VITEST, "export * from './a.js';", CALLS_ONE, ['export', "export * from './n.js';\nexport"], {
      'a.js': ONE,
      adds: { 'n.js': "export * from './o.js';", 'o.js': 'export const one = () => 2;' },
    }),
  ),
  'removed-star': inFullOnly(
    edit(VITEST, "export * from './a.js';", CALLS_ONE, ["* from './a.js'", '{}'], { 'a.js': ONE }),
  ),
  'removed-effect': edit(
    VITEST,
    `import './a.js';\n${ONE}`,
    'assert.ok(globalThis.isReady);',
    ["import './a.js';", ''],
    {
      'a.js': 'globalThis.isReady = true;',
    },
  ),
  'hastened-module': hastening("import './late.js';"),
  'hastened-by-a-new-module': inFullOnly(hastening(FORWARD, { adds: { 'n.js': `import './late.js';\n${INERT}` } })),
  'hastened-in-a-cycle': inFullOnly(
    hastening(
      "import './late.js';",
      { 'a.js': "import './m.js';\nimport './late.js';", imports: `import './a.js'; ${LATE.imports}` },
      "import './a.js';\n",
    ),
  ),
  'hastened-behind-a-dropped-import': inFullOnly(
    hastening(
      "import './late.js';",
      { file: 'm.ts', 'a.js': '', imports: "import './m.ts'; import { late } from './late.js'; import './a.js';" },
      "import { Type } from './a.js';\n",
    ),
  ),
  'import-of-a-forgotten-module': inFullOnly(
    edit(VITEST, ONE, 'assert.equal(globalThis.loads, 1);', "import './a.js';", {
      'a.js': 'globalThis.loads = (globalThis.loads ?? 0) + 1;',
      'forget.js': "import { vi } from 'vitest';\nvi.resetModules();",
      imports: `import './a.js'; import './forget.js'; ${NAMESPACE}`,
    }),
  ),
  'import-of-a-thenable': inFullOnly(
    addition(VITEST, "import './a.js';", {
      'a.js': "import './m.js';\nconst later = {};\nexport function then(give) { give(later); }",
      imports: `import './a.js'; ${NAMESPACE}`,
    }),
  ),
  'new-module-outside-vite': addition(['node'], "export { missing } from './n.js';", { adds: { 'n.js': INERT } }),
  'import-order': edit(
    VITEST,
    "import './a.js';\nimport './b.js';\n",
    'assert.equal(globalThis.last, 2);',
    ["a.js';\nimport './b", "b.js';\nimport './a"],
    {
      'a.js': 'globalThis.last = 1;',
      'b.js': 'globalThis.last = 2;',
    },
  ),
  'lifted-field': mocked('class Idle { v = Base; }'),
  'lifted-parent': mocked(['return 0;', 'class Idle extends Base {}']),
  'import-woken-beside-enum': woken('enum Kind { Base }'),
  'import-woken-beside-parameter': woken('export const same = (Base: Base) => Base;'),
  're-export-of-a-dropped-import': inFullOnly(reexported('export let typed: Base;')),
  're-export-beside-a-namesake': inFullOnly(reexported('export const same = (Base: number) => Base;')),
  're-export-before-its-import': edit(
    VITEST,
    "import './b.js';\nimport { a } from './a.js';\nexport const one = () => a;",
    'assert.equal(globalThis.last, 1);',
    ["import './b.js';", "export { b } from './a.js';\nimport './b.js';"],
    { 'a.js': 'export const a = 1, b = 2;\nglobalThis.last = 1;', 'b.js': 'globalThis.last = 2;' },
  ),
  'link-error': edit(NODE, `import { a } from './a.js';\n${ONE}`, CALLS_ONE, ['{ a }', '{ a, b }'], {
    'a.js': 'export let a;',
  }),
  'import-target': edit(
    VITEST,
    "import { a } from './a.js';\nexport const one = () => a;",
    CALLS_ONE,
    ['{ a }', '{ b as a }'],
    {
      'a.js': 'export const a = 1, b = 2;',
    },
  ),
  'removed-but-linked': edit(NODE, ONE + EXTRA, CALLS_ONE, [EXTRA, ''], {
    imports: `import { extra } from './m.js'; ${NAMESPACE}`,
  }),
  'removed-export': edit(VITEST, ONE, CALLS_ONE, ['export ', '']),

  'read-export': edit(VITESTS, 'export const A = 1;', "assert.equal(m['a'.toUpperCase()], 1);", ['1', '2']),
  'native-export': edit(['node', 'jest30'], 'export const A = 1;', 'assert.equal(m.A, 1);', ['1', '2']),
  'commonjs-export': commonJs(['node', 'vitest4'], CJS, 'assert.equal(Object.keys(m).length, 2);', ['one:', 'A, one:']),
  'absent-export': edit(VITEST, ONE, 'assert.equal(extra, undefined);', EXTRA, {
    imports: "import { extra } from './m.js';",
  }),
  'renamed-absent-export': edit(VITEST, ONE, 'assert.equal(m.other, undefined);', EXTRA, {
    'all.js': "export { extra as other } from './m.js';",
    imports: "import * as m from './all.js';",
  }),
  'export-turned-type': edit(
    VITEST,
    "import { a, B } from './a';\nexport { a, B };",
    "assert.ok('B' in m);",
    ['B', 'type B'],
    { file: 'm.ts', 'a.ts': 'export const a = 1;\nexport class B {}' },
  ),
  'then-export': addition(VITEST, 'export function then(give) { give({}); }'),
  'listed-namespace': listing('', 'Object.keys(m)'),
  'nested-namespace': listing('', 'Object.keys(inner)', { ...BARREL, imports: "import { inner } from './all.js';" }),
  'listed-by-source': listing('', 'keysOf()', {
    ...BARREL,
    'list.js': "import * as all from './all';\nexport const keysOf = () => Object.keys(all);",
    imports: "import { keysOf } from './list.js';",
  }),
  'listed-by-way-of-folder': listing('', 'keysOf()', {
    'folder/package.json': '{"main":"../m.js"}',
    'folder/index.js': 'export {};',
    'list.js': "import * as all from './folder';\nexport const keysOf = () => Object.keys(all);",
    imports: "import { keysOf } from './list.js'; import './folder/index.js';",
  }),
  'namespace-as-receiver': listing('export function list() { return Object.keys(this); }\n', 'm.list()'),
  'made-receiver': listing(
    'const make = () => function () { return Object.keys(this); };\nexport const list = make();\n',
    'm.list()',
  ),
  'receiver-made-by-a-namesake': inFullOnly(
    listing(
      'const make = (RegExp) => new RegExp();\nexport const list = make(function () { return function () { return Object.keys(this); }; });\n',
      'm.list()',
    ),
  ),
  'own-namespace': listing('export const list = () => Object.keys(__vite_ssr_exports__);\n', 'm.list()'),
  'dynamic-import': listing('', "Object.keys(await import('./m.js'))", { imports: '' }),
  'import-actual': listing('', "Object.keys(await vi.importActual('./m.js'))", { imports: '' }),
  automock: listing('', 'Object.keys(m)', { imports: `${NAMESPACE} vi.mock('./m.js');` }),
  'inlined-package': listing('', 'list()', {
    'node_modules/lister/index.ts': "import * as m from '../../m.js';\nexport const list = () => Object.keys(m);",
    imports: "import { list } from './node_modules/lister/index.ts';",
  }),
};

export const SPARED = {
  'new-module': edit(
    VITESTS,
    "export { default as a } from './a.js';\nexport { default as b } from './b.js';",
    'assert.equal(m.a(), 1);',
    FORWARD,
    {
      file: 'm.ts',
      'util.ts': 'export const one = Number("1");',
      'a.ts': "import * as util from './util.js';\nexport default () => util.one;",
      'b.ts': INERT,
      adds: {
        'n.ts': `import type { T } from 'types';\nimport * as util from './util.js';\nimport { two } from './o';\nconst idle = (): T => util.one + two;\n${INERT}`,
        'o.ts': 'export const two = 2, seen = new Map();',
      },
    },
  ),
  'new-module-for-an-idle-function': inFullOnly(
    edit(
      VITESTS,
      ONE + IDLE,
      CALLS_ONE,
      [IDLE, "import added from './n';\nexport function idle() { return added(); }"],
      { file: 'm.ts', adds: { 'n.ts': INERT } },
    ),
  ),
  'new-star': inFullOnly(addition(VITESTS, "export * from './n.js';", { adds: { 'n.js': EXTRA } })),
  'import-of-a-loaded-module': inFullOnly(
    addition(VITESTS, "import { a } from './folder';", {
      'folder/index.js': 'export const a = Number("1");',
      imports: `import './folder/index.js'; ${NAMESPACE}`,
    }),
  ),
  'removed-inert-module': inFullOnly(edit(VITESTS, `${FORWARD}\n${ONE}`, CALLS_ONE, [FORWARD, ''], { 'n.js': INERT })),
  're-export-of-a-loaded-module': edit(
    VITESTS,
    "import * as a from './a';\nexport const one = () => a.a;",
    CALLS_ONE,
    "export { b } from './a';",
    { file: 'm.ts', 'a.ts': 'export const a = 1, b = 2;' },
  ),
  'new-function': edit(EVERY, ONE, CALLS_ONE, [ONE, `function idle() { return () => 2; }\n${ONE}`]),
  'new-data': addition(
    ['node', 'vitest4'],
    "const N = 6 * 7, LIST = [N, { a: /a/ }];\nconst seen = new Set(['a']), KEY = Symbol.for('a');\nclass Oops extends Error { code = 1; }",
  ),
  'other-constant': edit(EVERY, TWO_CONSTANTS, CALLS_ONE, ['B = 2', 'B = 3']),
  'commonjs-constant': commonJs(['node', 'jest30'], CJS, CALLS_ONE, ['B = 2', 'B = 3']),
  'removed-function': edit(NODE, `function idle() {}\n${ONE}`, CALLS_ONE, ['function idle() {}', '']),
  'other-class': edit(NODE, ONE + PLAIN_CLASS, CALLS_ONE, ['w()', 'then() {} w()']),
  'other-parameters': edit(NODE, `${ONE}export function idle(a, b = 1) {}`, CALLS_ONE, ['a, b = 1', 'c, d = 2']),
  'type-import': edit(
    ['vitest4', 'jest30'],
    "import { a } from './a';\nexport const one = () => a;",
    CALLS_ONE,
    ['{ a }', '{ a, type T }'],
    {
      file: 'm.ts',
      'a.ts': 'export const a = 1;\nexport type T = 1;',
    },
  ),
  'shadowed-import': edit(
    ['vitest4', 'jest30'],
    "import { a } from './a';\nexport const one = () => a;\nexport const idle = (a: number) => a + 2;",
    CALLS_ONE,
    ['+ 2', '+ 3'],
    { file: 'm.ts', 'a.ts': 'export const a = 1;' },
  ),
  'unread-export': edit(VITESTS, `${ONE}export const A = 1;`, "assert.ok('A' in m);", ['A = 1', 'A = 2']),
  'new-export': edit(
    VITESTS,
    `${ONE}const make = () => () => 1;\nexport const made = make();\n`,
    'assert.equal(m.inner.one(), m.made());',
    EXTRA,
    {
      ...BARREL,
      imports: "import * as m from './all.js';",
    },
  ),
  'other-namespace-listed': edit(VITEST, ONE, 'assert.equal(m.one(), size);', EXTRA, {
    'a.js': 'export const a = 1;',
    'list.js': "import * as a from './a.js';\nexport const size = Object.keys(a).length;",
    imports: `${NAMESPACE} import { size } from './list.js';`,
  }),
  'neighbouring-namespace-listed': inFullOnly(
    edit(VITEST, ONE, 'assert.equal(all.one(), Object.keys(all.other).length);', EXTRA, {
      'a.js': 'const pattern = (text) => new RegExp(text);\nexport const one = pattern("a");',
      'all.js': "export * from './m.js';\nexport * as other from './a.js';",
      imports: "import * as all from './all.js';",
    }),
  ),
  'dropped-export': edit(VITEST, ONE + EXTRA, CALLS_ONE, [EXTRA, '']),
  'new-import': edit(
    VITESTS,
    "import { a } from './a.js';\nexport const one = () => a;",
    CALLS_ONE,
    ['{ a }', '{ a, missing }'],
    {
      'a.js': 'export const a = 1;',
    },
  ),
};
