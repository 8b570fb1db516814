import { delimiter, join, relative } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { discoverGates } from '../actors/verifier/discovery/discover-gates.ts';
import { findRoot } from '../actors/verifier/discovery/find-root.ts';
import { configJsonSchema } from '../machines/contracts/config.ts';
import { inProject } from './support/folder.js';

const test = suite('discovery');
const ENV = { PATH: '/nowhere', SUITE: 'unit' };

const planOf = (files) => inProject(files, (root) => discoverGates(root, ENV));
const scripts = (given, files = {}) => ({
  'package.json': { name: 'app', version: '1.0.0', scripts: typeof given === 'string' ? { test: given } : given },
  ...files,
});
const declared = (gates, files = {}) => ({ 'ues.config.json': { gates }, ...files });
const outline = ({ gates, problems }) => [
  ...gates.map(({ name, runner, command }) => `${name} [${runner.kind}] ${command}`),
  ...problems.map(({ code }) => code),
];
const MEMBERS = {
  'packages/a/package.json': {
    name: '@x/a',
    scripts: { test: 'jest', lint: 'eslint .' },
    dependencies: { '@x/b': '*' },
  },
  'packages/b/package.json': { name: '@x/b', scripts: { test: 'vitest' } },
};
const workspace = (script, files = {}) => ({
  'package.json': { workspaces: ['packages/*'], scripts: { test: script, lint: 'true' } },
  ...MEMBERS,
  ...files,
});
const BOTH = ['packages/b: test [vitest] vitest run', 'packages/a: test [jest] jest'];

const PLANS = [
  [
    scripts({ pretest: 'tsc', test: 'jest', posttest: 'tsd' }),
    'pretest [program] tsc',
    'test [jest] jest',
    'posttest [program] tsd',
  ],
  [
    scripts({ test: 'npm run lint && vitest', lint: 'eslint --cache .' }),
    'lint [program] eslint .',
    'test: vitest [vitest] vitest run',
  ],
  [scripts({ test: 'npm run unit -- --bail', unit: 'npx jest' }), 'test [jest] jest --bail'],
  [
    scripts({ test: 'run-s t:*', 't:a': 'yarn jest', 't:b': 'pnpm exec uvu $SUITE' }),
    't:a [jest] jest',
    't:b [program] uvu unit',
  ],
  [scripts({ 'type-check': 'tsc -b --watch' }), 'type-check [program] tsc -b --force'],
  [
    scripts('tsc && ava && tsc -p b && ava'),
    'test: tsc [program] tsc',
    'test: ava [program] ava',
    'test: tsc (2) [program] tsc -p b',
    'test: ava (2) [program] ava',
  ],
  [
    scripts({ test: 'pnpm run /^test:/', 'test:a': 'xo --fix', 'test:b': 'vitest || true', 'a:test:c': 'ava' }),
    'test:a [program] xo',
    'test:b [vitest] vitest run',
  ],
  [scripts({ test: 'pnpm "/^t:.*/"', 't:serve': 'serve', 't:b': 'jest -u' }), 'REWRITES_FILES'],
  [scripts('pnpm run /^absent/'), 'BAD_CONFIG'],
  [
    scripts({ 'test:unit': 'vitest', types: 'tsc -d', check: 'svelte-kit sync && svelte-check', 'check:lint': 'xo' }),
    'test:unit [vitest] vitest run',
    'check: svelte-kit [program] svelte-kit sync',
    'check: svelte-check [program] svelte-check',
    'check:lint [program] xo',
  ],
  [
    scripts({ check: 'deploy', trace: 'tsc --noEmit -x', 'typescript:check': 'yarn tsc --noEmit' }),
    'typescript:check [program] tsc --noEmit',
  ],
  [scripts('ng test --watch'), 'test [program] ng test --watch=false'],
  [scripts('craco test'), 'test [program] craco test --watchAll=false'],
  [scripts('karma start k.js'), 'test [program] karma start k.js --single-run'],
  [scripts({ test: 'npm run a', a: 'npm test' }), 'BAD_CONFIG'],
  [scripts('npm run absent'), 'BAD_CONFIG'],
  [scripts('echo "Error: no test specified" && exit 1'), 'NO_CHECKS'],
  [scripts('exit 0'), 'NO_CHECKS'],
  [{}, 'NO_CHECKS'],
  [scripts('ues verify && jest'), 'test: jest [jest] jest'],
  [scripts({ test: 'npx ues verify', lint: 'xo' }), 'lint [program] xo', 'NO_CHECKS'],
  [scripts('(ues verify)'), 'BAD_CONFIG'],
  [scripts('jest $npm_config_flags'), 'test [shell] npm run test'],
  [scripts('jest', { '.pnp.cjs': '' }), 'test [shell] yarn run test'],
  [scripts('jest', { '.npmrc': 'script-shell=bash' }), 'test [shell] npm run test'],

  // Masks
  ...['jest || true', 'jest; exit 0', 'jest 2>&1 | tee log', 'jest || echo failed', 'jest || exit 1', 'true; jest'].map(
    (text) => [scripts(text), 'test [jest] jest'],
  ),
  [scripts('mkdir out || true && jest'), 'test: mkdir [shell] mkdir out || true', 'test: jest [jest] jest'],
  [scripts('jest > log || true'), 'test [shell] jest > log'],
  [scripts('(cd a && jest) || true'), 'test [shell] (cd a && jest)'],
  [scripts('for f in *.js; do node $f; done'), 'test [shell] set -e; for f in *.js; do node $f; done'],
  ...['jest; s=$?; rm x; exit $s', 'jest || (echo no && exit 1)', 'export A=1 && jest', 'find . | xargs ava'].map(
    (text) => [scripts(text), `test [shell] ${text}`],
  ),
  ...[
    'jest | grep ok',
    'jest || ava',
    'true || jest',
    'jest & ava & wait',
    'if jest; then echo ok; fi',
    'echo $(jest)',
  ].map((text) => [scripts(text), `test [shell] ${text}`, 'INCOMPLETE_RUN']),
  [scripts("sh -c 'jest || true'"), "test [program] sh -c 'jest || true'", 'INCOMPLETE_RUN'],
  [scripts({ test: '(npm run a)', a: 'jest || true' }), 'test [shell] (npm run a)', 'INCOMPLETE_RUN'],

  // Rewrites
  ...[
    ['eslint --fix --cache --cache-location x .', 'eslint .'],
    ['prettier --write .', 'prettier . --check'],
    ['prettier -lw .', 'prettier -l .'],
    ['remark . -qfo', 'remark . -q -f'],
    ['vue-cli-service lint src', 'vue-cli-service lint --no-fix src'],
    ['biome check --write --unsafe', 'biome check'],
    ['ruff check --fix', 'ruff check --no-fix'],
    ['oxfmt', 'oxfmt --check'],
    ['mocha -u bdd', 'mocha -u bdd'],
    ['sort -u x', 'sort -u x'],
  ].map(([lint, command]) => [scripts({ lint }), `lint [program] ${command}`]),
  [scripts({ lint: 'cargo fmt' }), 'lint [shell] cargo fmt --check'],
  [scripts('jest -u --watch -o --coverage'), 'test [jest] jest --coverage'],
  [scripts('vitest watch --update --changed main'), 'test [vitest] vitest run'],
  [scripts({ lint: 'tidy --fix', 'lint:check': 'tidy' }), 'lint [program] tidy'],
  ...[
    'tidy --fix',
    '(eslint --fix .)',
    'dotenv -- jest -u',
    'ls | xargs prettier -w',
    'concurrently "xo --fix" tsc',
  ].map((lint) => [scripts({ lint }), 'REWRITES_FILES']),

  // Coverage
  [scripts('c8 -r lcov node --test'), 'test [node-test] node --test'],
  [scripts('c8 --100 jest -u'), 'test [jest] jest', 'coverage [shell] c8 --100 jest'],
  [
    scripts({ test: 'nyc npm run a', a: 'mocha' }, { '.nycrc': { 'check-coverage': true } }),
    'test [program] mocha',
    'coverage [shell] nyc npm run a',
  ],
  [scripts('c8 ava && c8 check-coverage'), 'test: ava [program] ava', 'coverage [shell] c8 ava && c8 check-coverage'],
  [scripts('nyc --require ts-node/register mocha'), 'test [program] nyc --require ts-node/register mocha'],
  [
    scripts('node --test --experimental-test-coverage --test-coverage-lines=9'),
    'test [node-test] node --test',
    'coverage [shell] node --test --experimental-test-coverage --test-coverage-lines=9',
  ],
  [
    scripts('borp -C --check-coverage', { 'a.test.js': '' }),
    'test [node-test] borp',
    'coverage [shell] borp -C --check-coverage',
  ],

  // Workspaces
  ...[
    undefined,
    'npm test --workspaces',
    'pnpm -r test',
    'pnpm --filter @x/a... run test',
    'yarn workspaces foreach -Apt run test',
    'yarn workspaces run test',
  ].map((text) => [workspace(text), ...BOTH]),
  ...['npm test -w packages/b', 'pnpm -F "!@x/a" test', 'yarn workspace @x/b test'].map((text) => [
    workspace(text),
    BOTH[0],
  ]),
  [{ 'pnpm-workspace.yaml': 'packages: [packages/*, "!packages/a"]', ...MEMBERS }, BOTH[0]],
  [
    { ...MEMBERS, 'package.json': { workspaces: ['packages/*'], scripts: { 'test:unit': 'ava', lint: 'true' } } },
    ...BOTH,
  ],
  [workspace('npm test -w nothing'), 'NO_CHECKS'],
  [workspace('turbo run test'), 'test [shell] turbo run test --force'],
  [workspace('nx affected -t test'), 'test [shell] nx affected -t test --skip-nx-cache', 'INCOMPLETE_RUN'],
  [workspace('lerna run test', { 'packages/c/package.json': { scripts: { test: 'jest -u' } } }), 'REWRITES_FILES'],

  // Other languages
  [
    scripts('jest', { 'go.mod': '', 'Cargo.toml': '' }),
    'test [jest] jest',
    'go test [shell] go test -count=1 ./...',
    'cargo test [shell] cargo test',
  ],
  [{ 'tests/test_a.py': '', Makefile: 'test:\n\t@pytest -q\n' }, 'pytest [shell] python3 -m pytest'],
  [{ 'go.mod': '', Makefile: 'test:\n\tgo test -race ./...\n' }, 'make test [shell] make test'],
  [scripts('jest', { Makefile: 'test:\n\tnpm test\n' }), 'test [jest] jest'],
  [scripts('make test', { Makefile: 'test:\n\t./run\n' }), 'test [shell] make test'],
  [{ Makefile: 'test:\n\t-./run\n' }, 'make test [shell] make test', 'INCOMPLETE_RUN'],
  [{ Makefile: 'test:\n\t./run\n', 'test/a': '' }, 'make test [shell] make -B test'],

  [declared({ unit: { command: 'vitest run' } }, scripts('jest')), 'unit [vitest] vitest run'],
  [declared({ unit: { command: 'node {file}', files: ['t/*.js'] } }), 'unit [each-file] node {file}'],
  [declared({ generate: { command: 'gen --write', role: 'build' } }), 'generate [program] gen --write'],
  [declared({ lines: { command: 'c8 --100 ava', role: 'coverage' } }), 'lines [shell] c8 --100 ava'],
  [declared({}), 'NO_CHECKS'],
];
for (const [files, ...expected] of PLANS) {
  test(`plans ${JSON.stringify(files)}`, () => assert.equal(outline(planOf(files)), expected));
}

const nodeTest = (nodeArgs, ...patterns) => ({
  kind: 'node-test',
  nodeArgs,
  patterns: patterns.map(([text, shellExpands = false]) => ({ text, shellExpands })),
});
const FILES = { 't/a.test.js': '', 't/.b.test.js': '', 't/deep/c.test.js': '' };
const RUNNERS = [
  [
    'node -r a --test --watch --test-reporter spec --test-concurrency 2 t/*.js "u/**"',
    {},
    nodeTest(['--require=a', '--test-concurrency=2'], ['t/*.js', true], ['u/**']),
  ],
  ['tsx --test --test-update-snapshots', {}, nodeTest(['--import=tsx'])],
  ['node --test --test-shard=1/2', {}, { kind: 'program', argv: ['node', '--test', '--test-shard=1/2'] }],
  ['node --strange x --test', {}, { kind: 'program', argv: ['node', '--strange', 'x', '--test'] }],
  ['borp', FILES, nodeTest(['--test-timeout=30000'], ['t/a.test.js'], ['t/deep/c.test.js'])],
  ['borp --no-timeout', { ...FILES, '.borp.yaml': "files:\n  - 't/*/*.js'\n" }, nodeTest([], ['t/deep/c.test.js'])],
  ['borp', { ...FILES, '.borp.yaml': 'reporters:\n  - ./own.js\n' }, { kind: 'program', argv: ['borp'] }],
  [
    'borp -r @jsumners/line-reporter:out',
    FILES,
    nodeTest(['--test-timeout=30000'], ['t/a.test.js'], ['t/deep/c.test.js']),
  ],
  ['borp -r own', FILES, { kind: 'program', argv: ['borp', '-r', 'own'] }],
  ['node --test --test-reporter=own', FILES, { kind: 'program', argv: ['node', '--test', '--test-reporter=own'] }],
  ['borp', { ...FILES, 'tsconfig.json': '{}' }, { kind: 'program', argv: ['borp'] }],
  ['vitest --project run --coverage', {}, { kind: 'vitest', args: ['--project', 'run', '--coverage'] }],
  [
    'node --experimental-vm-modules node_modules/jest/bin/jest.js -i',
    {},
    { kind: 'jest', args: ['-i'], nodeArgs: ['--experimental-vm-modules'] },
  ],
  [
    'tape t/*.js t/**/*.js "t/*" no/*',
    FILES,
    { kind: 'program', argv: ['tape', 't/a.test.js', 't/deep/c.test.js', 't/*', 'no/*'] },
  ],
];
for (const [script, files, runner] of RUNNERS) {
  test(`runs ${JSON.stringify(script)}`, () => assert.equal(planOf(scripts(script, files)).gates[0].runner, runner));
}

test('gives each step its role, effect, order and stage', () => {
  const given = {
    test: 'rimraf dist && node seed.js && node run.js',
    typecheck: 'tsc',
    'release:verify': 'npm test && attw',
  };
  const { gates } = planOf(
    scripts(given, { 'tsconfig.json': { extends: './base' }, 'base.json': { compilerOptions: { noEmit: true } } }),
  );
  assert.equal(
    gates.map(({ role, effect, stage }) => `${role} ${effect} ${stage}`),
    [
      'build SOURCE_WRITE always',
      'other PROCESS_MUTATION always',
      'test CACHE_WRITE_SAFE always',
      'typecheck READ_ONLY always',
      'typecheck READ_ONLY release',
    ],
  );
  assert.equal(gates[2].after, [gates[1].name]);
  assert.equal(planOf(workspace()).gates[1].after, ['packages/b: test']);
  assert.is(planOf(scripts('c8 --100 ava', { 'ues.config.json': { coverage: 'release' } })).gates[1].stage, 'release');
});

test('sets the variables that npm would', () => {
  const files = scripts(
    { test: 'cross-env A=1 npm run unit', unit: 'cd sub && B="$A $npm_package_name" jest' },
    { '.npmrc': 'node-options=--no-warnings\n' },
  );
  inProject(files, (root) => {
    const [{ env, cwd }] = discoverGates(root, ENV).gates;
    assert.equal(
      [cwd, env.B, env.npm_lifecycle_event, env.INIT_CWD, env.NODE_OPTIONS],
      ['sub', '1 app', 'unit', root, '--no-warnings'],
    );
    const folders = env.PATH.split(delimiter);
    assert.equal([folders[0], folders.at(-1)], [join(root, 'node_modules/.bin'), ENV.PATH]);
  });
});

test("switches off Go's cache of results by a variable only where no flag does", () => {
  const flagsOf = (files) => planOf(files).gates[0].env.GOFLAGS;
  assert.equal([{ 'go.mod': '' }, { Makefile: 'test:\n\tgo test -race ./...\n' }].map(flagsOf), [
    undefined,
    '-count=1',
  ]);
});

test('reads files as people save them', () => {
  const config =
    '\uFEFF{\r\n// gates\r\n"gates": {"e2e": {"command": "ava", "integration": true, "after": ["b"], "inputs": ["x"],}, "b": {"command": "tsc"}},}';
  const [, { name, stage, after, inputs }] = planOf({ 'ues.config.json': config }).gates;
  assert.equal([name, stage, after, inputs], ['e2e', 'integration', ['b'], ['x']]);
  assert.equal(outline(planOf({ 'package.json': '\uFEFF{\r\n"scripts": {"test": "jest"}}\r\n' })), [
    'test [jest] jest',
  ]);
  assert.is(configJsonSchema().additionalProperties, false);
});

const MISTAKES = [
  [{ 'package.json': '{\n  "a": 1,\n}' }, /^package\.json:\d+:\d+: not valid JSON/],
  [{ 'ues.config.json': '{"gates": {}, "gates": {}}' }, /^ues\.config\.json:1:15: .*twice/],
  [{ 'ues.config.json': { advisor: true } }, /^ues\.config\.json: advisor: unknown key/],
  [declared({ a: { command: 'x', comand: 'x' } }), /gates\.a\.comand: unknown key.*command, cwd/],
  [declared({ a: {} }), /gates\.a\.command: expected string; it is missing/],
  [declared({ a: { command: 'x', effect: 'NONE' } }), /gates\.a\.effect: expected one of PURE.*"NONE"/],
  [declared({ a: { command: 'x', after: ['b'] } }), /gates\.a\.after: there is no gate "b"/],
  [declared({ a: { command: 'x', after: ['a'] } }), /a -> a/],
  [declared({ a: { command: 'x', cwd: 'gone' } }), /gates\.a\.cwd: there is no folder "gone"/],
  [declared({ a: { command: 'x', cwd: '..' } }), /gates\.a\.cwd/],
  [declared({ a: { command: 'x', files: ['*'] } }), /gates\.a\.command.*\{file\}/],
];
for (const [files, message] of MISTAKES) {
  test(`names the mistake in ${JSON.stringify(files)}`, () => {
    const { problems } = planOf(files);
    assert.equal(
      problems.map(({ code }) => code),
      ['BAD_CONFIG'],
    );
    assert.match(problems[0].message, message);
  });
}

const ROOTS = [
  [scripts('jest', { 'src/esm/package.json': { type: 'module' } }), 'src/esm', ''],
  [workspace('jest', { 'packages/a/src/x': '' }), 'packages/a/src', ''],
  [{ 'pnpm-workspace.yaml': "packages:\n  - 'packages/**'\n", ...MEMBERS }, 'packages/b', ''],
  [workspace('jest', { 'packages/a/.git': 'gitdir: elsewhere' }), 'packages/a', 'packages/a'],
  [workspace('jest', { 'examples/x/package.json': { scripts: {} } }), 'examples/x', 'examples/x'],
  [{ 'Cargo.toml': '[workspace]', 'crates/a/Cargo.toml': '[package]' }, 'crates/a', ''],
  [{ 'docs/x': '' }, 'docs', ''],
];
for (const [files, from, expected] of ROOTS) {
  test(`finds the root from ${JSON.stringify(from)} in ${Object.keys(files).join(' ')}`, () => {
    inProject({ '.git/HEAD': '', ...files }, (root) => assert.is(relative(root, findRoot(join(root, from))), expected));
  });
}

test.run();
