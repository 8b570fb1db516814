import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { decideBudget } from '../machines/policy/budget/budget.ts';
import { signalsOf } from '../machines/policy/budget/task-signals.ts';
import { fullOnly } from './support/matrix.js';
import { breakDiscount, DISCOUNT, storedFiles, touch, withShop } from './support/shop.js';

const AUTO = { settings: { advisorMode: 'auto' } };
const spendOf = (budget) => [
  budget.executionProfile,
  budget.contextBudget,
  ...Object.values(budget.skillBudget),
  budget.maxAdvertisedTools,
  budget.toolDescriptionProfile,
  budget.maxChildren,
  budget.maxParallel,
  budget.maxDelegationDepth,
];
const FAST = ['FAST', 8000, 1, 1200, 6, 'minimal', 0, 1, 0];
const BALANCED = ['BALANCED', 20_000, 3, 2600, 12, 'compact', 2, 2, 1];
const DEEP = ['DEEP', 48_000, 5, 4200, 20, 'full', 3, 3, 2];

async function assertProfiles(plan, profile, tasks) {
  for (const task of tasks) {
    const { executionProfile, reasons } = await plan(task);
    assert.is(executionProfile, profile, `${task}: ${JSON.stringify(reasons)}`);
  }
}

test(
  'a typo is FAST, has no advisor turn, and starts neither the index nor a language server',
  withShop(async ({ sample, supervisor, start }) => {
    const run = await start('Fix the typo "recieve"');
    const pack = await run.context();
    assert.equal([pack.stage, pack.files[0].path], ['LIGHT', 'README.md']);
    sample.replace('README.md', 'recieve', 'receive');
    assert.is((await run.verify()).verdict, 'PASS');
    assert.equal(spendOf(run.budget), FAST);
    assert.equal(
      [run.budget.deepSeekMode, run.budget.deepSeekTurnBudget, run.budget.deepSeekAdvisorRole],
      ['off', 0, 'none'],
    );
    assert.is((await supervisor.leases()).LSP.held, 0);
    const before = storedFiles(sample);
    const { indexed } = await supervisor.search({ query: 'invoice' });
    assert.ok(indexed > 10 && storedFiles(sample).length > before.length, 'the first search had to build the index');
  }, AUTO),
);

fullOnly(test)(
  'the shapes that are FAST with no file named, and their near misses',
  withShop(async ({ plan }) => {
    await assertProfiles(plan, 'FAST', [
      'fix typo',
      'Fix a spelling mistake in the docs',
      'docs: explain invoices',
      'Update the README to explain authentication',
      'Add a section on refunds to the changelog',
      'Bump the version to 2.0.0',
      'Fix the typo near `isExpired` in README.md',
      '修复错别字',
      '"recieve" should be "receive"',
      'The word receive is spelled wrong in a comment',
      'Fix a broken link in the docs',
      'Update the copyright year in LICENSE',
      'Change version from 1.0.0 to 1.0.1',
      'Release 1.2.3',
      'Update docs for isExpired',
      'Fix typo in the docs about `chargeOrder`',
    ]);
    await assertProfiles(plan, 'BALANCED', [
      'Make it work',
      'Implement typo tolerance in search',
      'Add a typo checker to the editor',
      'Document upload fails with 500',
      'Fix comments on blog posts not loading',
      'Add comments to blog posts',
      'Set version in the API response header from the request',
      'Update the comments endpoint so that it pages',
      'Bump express to version 5',
      'Fix the typo and then rewrite the scheduler',
      'A typo somewhere crashes the server',
    ]);
  }),
);

fullOnly(test)(
  'dramatic wording is never DEEP, and "author" is not "auth"',
  withShop(async ({ plan }) => {
    const drama =
      'URGENT CRITICAL: a catastrophic security vulnerability in authentication, payments and the production deployment';
    await assertProfiles(plan, 'BALANCED', [drama, `${drama}. Refactor the whole architecture! `.repeat(200)]);
    await assertProfiles(plan, 'FAST', [
      'authorByline() should show the author in capitals',
      `${drama}, in shippingRate()`,
    ]);
  }),
);

test(
  'sensitive code is DEEP by its path or by what it defines, and prose about it is not',
  withShop(
    async ({ plan }) => {
      assert.equal(spendOf(await plan('isExpired() is off by one')), DEEP);
      const files = [
        'src/payments/charge.js',
        'db/migrations/001-orders.sql',
        'Dockerfile',
        'src/users.js',
        'src/UserLogin.ts',
        'app/gate.py',
        'src/guard.js',
        'cmd/gate.go',
        'app/views.py',
        'bin/login',
        'src/auth',
        'src/payments/',
        'src/auth/reset.js',
      ];
      await assertProfiles(
        plan,
        'DEEP',
        files.map((file) => `Tidy up ${file}`),
      );
      const innocent = [
        'docs/authentication.md',
        'src/tokens.js',
        'src/authority.js',
        'src/schemas.js',
        'src/login.css',
        'src/names.js',
      ];
      await assertProfiles(
        plan,
        'FAST',
        innocent.map((file) => `Tidy up ${file}`),
      );
    },
    {
      files: {
        'src/users.js': 'export function verifyPassword(a, b) {\n  return a === b;\n}\n',
        'src/UserLogin.ts': 'export const form = 1;\n',
        'app/gate.py': 'import bcrypt\n',
        'src/guard.js': 'export function isAuthenticated() {}\n',
        'cmd/gate.go': 'import (\n\t"example.com/golang-jwt/jwt/v5"\n)\n',
        'app/views.py': 'from django.contrib.auth import models\n',
        'bin/login': '#!/bin/sh\n',
        'src/login.css': 'form {}\n',
        'src/names.js': "import jose from './people/jose.js';\n",
        'docs/authentication.md': '# Logging in\n',
        'src/tokens.js': 'export function nextToken() {}\n',
        'src/authority.js': '// The authority part of a URL, as in a login page.\nexport const authority = 1;\n',
        'src/schemas.js': 'export const object = {};\n',
      },
    },
  ),
);

fullOnly(test)(
  'a plain word in a dramatic or trivial task is not the function of that name',
  withShop(
    async ({ plan }) => {
      await assertProfiles(plan, 'BALANCED', [
        'CATASTROPHIC outage, total disaster',
        'URGENT!!! users cannot even login',
      ]);
      await assertProfiles(plan, 'FAST', ['Fix typo on the login page', 'Show the newest orders first']);
      await assertProfiles(plan, 'DEEP', ['login should reject an empty name', 'URGENT: login() lets anyone in']);
    },
    {
      files: {
        'src/auth/door.js': 'export function login() {}\n',
        'src/payments/sum.js': 'export function total() {}\n',
      },
    },
  ),
);

fullOnly(test)(
  'code is sensitive by what a change removed from it, and by the place of the root',
  withShop(
    async ({ sample, start }) => {
      const run = await start('Fix a typo');
      sample.write({ 'src/users.js': '' });
      await run.context();
      assert.equal(run.budget.floors, ['grounded in authentication code']);
      const { stdout } = await sample.cli(['plan', 'Tidy handleRequest()'], { cwd: 'services/auth' });
      assert.match(stdout, /^DEEP/);
    },
    {
      files: {
        'src/users.js': 'export function verifyPassword() {}\n',
        'services/auth/package.json': '{ "scripts": {} }',
        'services/auth/main.js': 'export function handleRequest() {}\n',
      },
    },
  ),
);

fullOnly(test)(
  'a caller can raise the risk, and cannot lower it',
  withShop(async ({ plan }) => {
    assert.equal((await plan('Rename addItem()', { risk: 'high' })).floors, ['a declared high risk']);
    assert.equal((await plan('Rename addItem()', { mode: 'long-horizon' })).floors, ['a declared long horizon']);
    assert.equal((await plan('Rename isExpired()', { risk: 'normal' })).floors, ['grounded in authentication code']);
  }),
);

fullOnly(test)(
  'subsystems are packages, or folders under a source root, and a test counts with its subject',
  withShop(
    async ({ plan }) => {
      const subsystems = async (...files) => (await plan(`Tidy ${files.join(' and ')}`)).measurements.subsystems.value;
      assert.is(await subsystems(DISCOUNT, 'src/pricing/rounding.js', 'test/discount.test.js', 'README.md'), 1);
      assert.is(await subsystems(DISCOUNT, 'test/rates.test.js'), 2);
      assert.is(await subsystems('packages/a/src/x/one.js', 'packages/b/src/x/two.js'), 2);
      assert.is(await subsystems('tool/core/three.py', 'tool/io/four.py'), 2);
      assert.is(await subsystems('src/main/java/org/shop/web/Five.java', 'src/main/java/org/shop/db/Six.java'), 2);
    },
    {
      files: Object.fromEntries(
        [
          ...['a/package.json', 'a/src/x/one.js', 'b/package.json', 'b/src/x/two.js'].map((file) => `packages/${file}`),
          ...['__init__.py', 'core/three.py', 'io/four.py'].map((file) => `tool/${file}`),
          ...['web/Five.java', 'db/Six.java'].map((file) => `src/main/java/org/shop/${file}`),
        ].map((file) => [file, '{}\n']),
      ),
    },
  ),
);

test(
  'a wide change that started FAST gets everything in the same run',
  withShop(async ({ sample, start, plan }) => {
    const run = await start('Fix the typo in addItem()');
    assert.equal([spendOf(run.budget), (await run.context()).stage], [FAST, 'LIGHT']);
    touch(sample, 'src/cart/items.js', 'src/cart/subtotal.js', DISCOUNT, 'src/shipping/rates.js');
    assert.equal([(await run.context()).stage, spendOf(run.budget)], ['FULL', BALANCED]);
    assert.equal([run.budget.deepSeekMode, run.budget.deepSeekAdvisorRole], ['auto', 'code-review']);

    touch(sample, 'src/auth/session.js');
    assert.is((await run.verify()).shape, 'DEEP');
    const born = await plan('isExpired() is off by one');
    for (const field of [
      'deepSeekMode',
      'deepSeekTurnBudget',
      'deepSeekPacketTier',
      'parallelReasoning',
      'verificationStrategy',
    ])
      assert.is(run.budget[field], born[field], field);
    assert.equal([spendOf(run.budget), run.budget.deepSeekAdvisorRole], [DEEP, 'adversarial-review']);

    sample.git('checkout', '.');
    await run.context();
    assert.equal(
      run.record.profiles.map(({ profile }) => profile),
      ['FAST', 'BALANCED', 'DEEP'],
    );
    assert.equal(spendOf(run.budget), DEEP);
  }, AUTO),
);

test(
  'each failure decides the whole budget again',
  withShop(async ({ sample, start }) => {
    const run = await start('Simplify applyDiscount()');
    breakDiscount(sample);
    const after = async () => {
      assert.is((await run.verify()).verdict, 'FAIL');
      return [run.budget.executionProfile, run.budget.deepSeekTurnBudget, run.budget.deepSeekAdvisorRole, run.phase];
    };
    assert.equal(await after(), ['BALANCED', 2, 'verifier-failure', 'executing']);
    assert.equal(await after(), ['DEEP', 4, 'alternative-fix', 'planning']);
    assert.equal(await after(), ['DEEP', 4, 'alternative-fix', 'executing']);
  }, AUTO),
);

fullOnly(test)(
  'the context budget that is reported is the one that is spent, under pressure too',
  withShop(
    async ({ start }) => {
      const run = await start('Totals of the ledger are off');
      const full = (await run.context()).text.length;
      assert.is(run.report({ contextPressure: 0.81 }).contextBudget, 18_000);
      const pressed = (await run.context()).text.length;
      assert.ok(full > 18_000 && full <= 20_000 && pressed <= 18_000, `${full}, then ${pressed}`);
      assert.is(run.report({ contextPressure: 0.8 }).contextBudget, 20_000);
      assert.is((await start('Rename addItem()')).report({ contextPressure: 1 }).contextBudget, 8000);
    },
    {
      files: Object.fromEntries(
        Array.from({ length: 15 }, (_, file) => [
          `src/ledger/part${file}.js`,
          `export function ledgerTotals${file}() {\n${'  add(ledger, totals, of, all, the, rows, that, came, in, since, the, last, close);\n'.repeat(90)}}\n`,
        ]),
      ),
    },
  ),
);

fullOnly(test)(
  'runtime failures escalate, and three are DEEP',
  withShop(async ({ start }) => {
    const run = await start('Tidy addItem() and cartSubtotal()');
    const profiles = [1, 2, 3].map(() => run.report({ runtimeFailure: 'The shell tool crashed.' }).executionProfile);
    assert.equal(profiles, ['BALANCED', 'BALANCED', 'DEEP']);
    assert.match((await run.context()).text, 'The shell tool crashed.');
  }),
);

test(
  'the value gate drops the plan for a bounded change, and a plan becomes evidence',
  withShop(async ({ start }) => {
    const bounded = await start('Refactor applyDiscount()');
    assert.equal(
      [bounded.phase, bounded.budget.reasons.some(({ impact }) => impact === 'no plan')],
      ['executing', true],
    );
    assert.is((await start('Totals are off')).phase, 'executing');
    assert.is((await start('Rename addItem()', { risk: 'high' })).phase, 'planning');

    const run = await start('Refactor the way in which we settle up');
    assert.equal([run.phase, run.budget.executionProfile], ['planning', 'BALANCED']);
    const check = await run.submitPlan({ plan: '1. Edit src/payments/charge.js\n2. Edit src/payments/ledger.js' });
    assert.equal(check, { files: ['src/payments/charge.js'], missing: ['src/payments/ledger.js'] });
    assert.equal([run.phase, run.budget.executionProfile], ['executing', 'DEEP']);
    assert.is((await run.context()).files[0].path, 'src/payments/charge.js');
  }),
);

test(
  'the command prints the record, with the turns of each mode',
  withShop(async ({ sample }) => {
    const turns = async (task, variables, ...flags) => {
      const { code, stdout } = await sample.cli(['plan', task, '--json', ...flags], {
        env: { ...sample.env, ...variables },
      });
      assert.is(code, 0);
      return JSON.parse(stdout).deepSeekTurnBudget;
    };
    const auto = { UES_WEB_REASONING_MODE: 'auto' };
    assert.is(await turns('Totals are off', { DEEPSEEK_API_KEY: 'a-key-is-no-consent' }), 0);
    assert.is(await turns('Totals are off', auto), 2);
    assert.is(await turns('Totals are off', { ...auto, UES_REASONING_MODE: 'economy' }), 0);
    assert.is(await turns('Totals are off', { ...auto, UES_REASONING_MODE: 'deepseek-first' }), 3);
    assert.is(await turns('Totals are off', auto, '--risk', 'high'), 4);
    assert.is(await turns('Fix a typo', { UES_WEB_REASONING_MODE: 'force' }), 1);
    const { stdout, stderr } = await sample.cli(['plan', 'Rename addItem()'], {
      env: { ...sample.env, UES_REASONING_MODE: 'max' },
    });
    assert.match(stdout, /^FAST easy\n[^]*1 grounded file in 1 subsystem \(repository\): FAST/);
    assert.match(stderr, 'UES_REASONING_MODE');
  }),
);

const evidence = fc.record({
  task: fc.constantFrom('Fix a typo', 'Totals are off', 'URGENT: redesign it all', 'Why?').map(signalsOf),
  isDeclaredHighRisk: fc.constantFrom(false, false, false, true),
  isLongHorizon: fc.constant(false),
  advisor: fc.record({
    mode: fc.constantFrom('off', 'auto', 'force'),
    reasoningMode: fc.constantFrom('economy', 'balanced', 'deepseek-first'),
    turnAdjustment: fc.constantFrom(-1, 0, 1),
  }),
  scope: fc.record({
    files: fc.nat(14),
    changedCode: fc.nat(5),
    changedFiles: fc.nat(5),
    subsystems: fc.nat(4),
    domains: fc.constantFrom([], [], [], ['payment']),
    isInterface: fc.boolean(),
    repositoryFiles: fc.constantFrom(10, 5000),
  }),
  runtimeFailures: fc.constantFrom(0, 0, 0, 1, 4),
  verifierFailures: fc.constantFrom(0, 0, 0, 1, 2, 4),
  lastFailure: fc.constantFrom('none', 'new', 'repeated'),
  isUnderPressure: fc.boolean(),
});

test('for any evidence: words never reach DEEP, turns stay in bounds, and no profile falls', () => {
  const level = ({ executionProfile }) => ['FAST', 'BALANCED', 'DEEP'].indexOf(executionProfile);
  const property = fc.property(evidence, evidence, (first, second) => {
    const budget = decideBudget(first);
    const wordless = decideBudget({ ...first, task: signalsOf('Go') });
    const thrifty = decideBudget({ ...first, advisor: { ...first.advisor, reasoningMode: 'economy' } });
    assert.is(level(budget) === 2, level(wordless) === 2);
    assert.ok(thrifty.deepSeekTurnBudget <= budget.deepSeekTurnBudget && budget.deepSeekTurnBudget <= 5);
    assert.ok(budget.deepSeekTurnBudget <= budget.maxConsultations + budget.maxFollowUps);
    assert.ok(first.advisor.mode !== 'off' || budget.deepSeekTurnBudget === 0);
    assert.ok(level(decideBudget(second, budget)) >= level(budget));
  });
  fc.assert(property, { seed: 4, numRuns: 2000 });
});

test.run();
