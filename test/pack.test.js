import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { decideBudget } from '../machines/policy/budget/budget.ts';
import { signalsOf } from '../machines/policy/budget/task-signals.ts';
import { composePack } from '../machines/policy/pack/compose.ts';
import { fullOnly } from './support/matrix.js';
import { breakDiscount, DISCOUNT, DISCOUNT_TEST, storedFiles, touch, withShop } from './support/shop.js';

const DEEP = { risk: 'high' };
const part = (text, title) => text.split(/\n\n(?=## )/).find((section) => section.startsWith(`## ${title}`)) ?? '';
const skill = (name, description, body) => `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`;

/** Each numbered line of the code, as the file has it, under a heading that gives its range. */
function assertWholeLines(text, linesOf) {
  let lines, next, last;
  for (const row of part(text, 'Code').split('\n').slice(1)) {
    const heading = /^### (.+):(\d+)-(\d+)$/.exec(row);
    if (heading) {
      assert.ok(next === undefined || next === last + 1);
      [lines, next, last] = [linesOf(heading[1]), Number(heading[2]), Number(heading[3])];
    } else assert.is(row, `${next}: ${lines[next++ - 1]}`);
  }
}

test(
  'a grounded task gets a LIGHT pack with a capsule, reasons and whole lines, and the command prints the same',
  withShop(async ({ sample, start }) => {
    const run = await start('applyDiscount() rounds down');
    const pack = await run.context();
    assert.equal([pack.stage, pack.files[0].path, pack.files[0].isShown], ['LIGHT', DISCOUNT, true]);
    assert.ok(pack.files.length >= 10 && pack.files.every(({ reason }) => reason));
    assert.match(
      pack.text,
      /GOAL: applyDiscount\(\) rounds down\n[^]*CURRENT FAILURE: UNKNOWN\n[^]*DO NOT REPEAT: UNKNOWN/,
    );
    assert.not.match(pack.text, /undefined|null|\[object|## Folders/);
    assertWholeLines(pack.text, (file) => sample.read(file).split('\n'));
    assert.ok(run.record.discoveryOperations <= 5);
    assert.equal(JSON.parse((await sample.cli(['context', 'applyDiscount() rounds down', '--json'])).stdout), pack);
  }),
);

test(
  'a task with no ground moves to FULL at once, and says why',
  withShop(async ({ start }) => {
    const run = await start('The discount is rounded the wrong way round');
    const { stage, text } = await run.context();
    assert.equal([stage, run.record.movedUpBecause], ['FULL', 'discovery grounded no file']);
    assert.match(
      text,
      `- ${DISCOUNT} defines applyDiscount:3; imports src/pricing/rounding.js; imported by ${DISCOUNT_TEST}`,
    );
    assert.match(part(text, 'Folders'), '  - src/pricing/ (2 files)');
    assert.match(part(text, 'On this machine'), /Programs: git, .*node[^]*Scripts of package.json: test/);
  }),
);

const IMPORTS = {
  'py/app/views.py': [
    'from .helpers import tidy\nfrom app.store import rows\n',
    'py/app/helpers.py',
    'py/app/store/rows.py',
  ],
  'web/main.ts': [
    "import a from './user.service';\nimport b from './menu/index.js';\n",
    'web/user.service.ts',
    'web/menu/index.ts',
  ],
  'crate/src/lib.rs': ['mod lexer;\nuse crate::tree::Node;\n', 'crate/src/lexer.rs', 'crate/src/tree/mod.rs'],
  'jvm/org/shop/Till.java': ['import org.shop.money.Coin;\n', 'jvm/org/shop/money/Coin.java'],
  'c/main.c': ['#include <stdio.h>\n#include "queue.h"\n', 'c/queue.h'],
  'go/main.go': ['import (\n\t"example.com/shop/go/stock"\n)\n', 'go/stock/stock.go'],
};

test(
  'imports are followed in each language',
  withShop(
    async ({ context }) => {
      for (const [file, [, ...imported]] of Object.entries(IMPORTS))
        assert.match(
          part((await context(`Tidy ${file}`, DEEP)).text, 'Symbols'),
          new RegExp(`- ${file} .*imports ${imported.join(', ')}`),
        );
    },
    {
      files: Object.fromEntries(
        Object.entries(IMPORTS).flatMap(([file, [text, ...imported]]) => [
          [file, text],
          ...imported.map((one) => [one, '\n']),
        ]),
      ),
    },
  ),
);

test(
  'a pack names the tests that execute each file, and after a FAIL shows what the failing one ran',
  withShop(
    async ({ sample, start }) => {
      await sample.expect('PASS');
      const run = await start('Rename addItem()');
      const testsOf = (pack, file) => pack.files.find((one) => one.path === file).tests;
      const before = await (await start('Rename addItem() and roundCents()')).context();
      assert.equal(
        [testsOf(before, 'src/pricing/rounding.js'), testsOf(before, 'src/cart/items.js')],
        [[DISCOUNT_TEST], []],
      );
      assert.match(before.text, `Executed by ${DISCOUNT_TEST}`);

      breakDiscount(sample);
      await run.verify();
      const after = await run.context();
      assert.equal(
        after.files.slice(0, 3).map((file) => file.path),
        [DISCOUNT, 'src/pricing/rounding.js', DISCOUNT_TEST],
      );
      assert.match(after.text, '### src/pricing/rounding.js:601-');
    },
    {
      files: {
        'src/pricing/rounding.js': `${'// A long preface.\n'.repeat(600)}export function roundCents(cents) {\n  return Math.round(cents);\n}\n`,
      },
    },
  ),
);

fullOnly(test)(
  'the nearest instructions are in the pack, however they were saved',
  withShop(
    async ({ context }) => {
      const { text } = await context('applyDiscount() rounds down');
      assert.match(
        text,
        '## Instructions from src/pricing/CLAUDE.md:1\nPrices are cents.\nNo floats.\n\n## Instructions from AGENTS.md:1\nRule 0.',
      );
      assert.match(text, /\(\d+ more lines: read AGENTS.md\)/);
    },
    {
      files: {
        'src/pricing/CLAUDE.md': '\uFEFFPrices are cents.\r\nNo floats.\r\n',
        'AGENTS.md': Array.from({ length: 900 }, (_, index) => `Rule ${index}.\n`).join(''),
      },
    },
  ),
);

test(
  'skills are ranked for the task, and their constraints are never cut',
  withShop(
    async ({ sample, context }) => {
      const fast = await context('applyDiscount() has a rounding error in prices');
      assert.equal(fast.skills, ['money']);
      assert.match(fast.text, /Never:\n- use floats\n- round twice,\n {2}even for display\n/);
      assert.match(fast.text, 'You must keep the last rule.');
      assert.ok(part(fast.text, 'Skills').length <= 1200);

      const strict = await context('shippingRate() ignores parcel carriers');
      assert.match(part(strict.text, 'Skills'), /parcels\/SKILL.md\)\nRead it before you start/);
      assert.not.match(strict.text, 'Always weigh');

      fs.mkdirSync(path.join(sample.home, '.agents/skills/poems'), { recursive: true });
      fs.writeFileSync(
        path.join(sample.home, '.agents/skills/poems/SKILL.md'),
        skill('poems', 'Use when: writing sonnets', 'Rhyme.').replaceAll('\n', '\r\n'),
      );
      assert.equal((await context('Write sonnets')).skills, ['poems']);
      assert.equal((await context('Rename addItem()', DEEP)).skills, []);
    },
    {
      files: {
        '.claude/skills/money/SKILL.md': skill(
          'money',
          'Rounding prices and discounts',
          `Never:\n\n- use floats\n- round twice,\n  even for display\n\n${'Some background that may go.\n\n'.repeat(200)}You must keep the last rule.`,
        ),
        '.agents/skills/parcels/SKILL.md': skill(
          'parcels',
          'Carriers and shipping rates',
          '- Always weigh it again.\n'.repeat(200),
        ),
      },
    },
  ),
);

test(
  'a verified task is remembered, without its secrets, and a failed one is not',
  withShop(async ({ sample, start, context }) => {
    const secret = ['hunter2', 'hunter2', 'hunter2'].join('-');
    const passing = await start(`Parcels to the islands cost too little ${secret}`, {
      env: { ...sample.env, CARRIER_TOKEN: secret },
    });
    touch(sample, 'src/shipping/rates.js');
    await passing.verify();
    const failing = await start('Parcels to the islands are late');
    breakDiscount(sample);
    await failing.verify();
    const memory = part((await context('Islands parcels cost too much')).text, 'Verified tasks');
    assert.match(memory, /^.*\n- "Parcels to the islands cost too little .*" changed src\/shipping\/rates.js$/);
    for (const file of storedFiles(sample))
      assert.not.match(fs.readFileSync(sample.path(`.git/ues/v1/${file}`), 'latin1'), secret);
  }),
);

test(
  'no secret file enters a pack, however it is named, linked or changed',
  withShop(async ({ sample, start }) => {
    const secrets = {
      '.env': 'A=planted1',
      'config/.env.production': 'B=planted2',
      'deploy.pem': 'planted3',
      'credentials.json': '"planted4"',
    };
    fs.writeFileSync(path.join(sample.home, 'outside.js'), 'planted5');
    sample
      .write(secrets)
      .link('settings.js', '.env')
      .link('away.js', '../outside.js')
      .link('AGENTS.md', '.env')
      .commit();
    sample.link('.claude/skills/env/SKILL.md', '../../../.env');
    for (const options of [{}, DEEP]) {
      const run = await start(
        `Fix env in ${Object.keys(secrets).join(', ')}, settings.js, away.js, ../outside.js and addItem()`,
        options,
      );
      sample.write({ '.env': `A=planted1 ${run.id}`, 'new.key': 'planted6' });
      const pack = await run.context();
      assert.not.match(JSON.stringify(pack), /planted\d/);
      assert.equal(
        pack.files.filter((file) => /env|pem|credentials|key|settings|away/.test(file.path)),
        [],
      );
    }
  }),
);

fullOnly(test)(
  'a key under any name stays out, a line with a secret is left out whole, and so is a file with no match',
  withShop(async ({ sample, context }) => {
    const [mark, password] = [['PRIVATE', 'KEY-----'].join(' '), ['correct', 'horse', '99', 'staple'].join('-')];
    sample.write({
      'keys/deploy': `-----BEGIN OPENSSH ${mark}\n${'planted123'.repeat(7)}\n-----END OPENSSH ${mark}\n`,
      '.env.local': `DB_PASSWORD=${password}\n`,
      'src/database.js': `export const host = 'db';\nexport const password = '${password}';\n`,
    });
    const pack = await context('Move keys/deploy into src/database.js');
    assert.not.match(JSON.stringify(pack), /planted|horse/);
    assert.match(pack.text, "1: export const host = 'db';\n2: (secret)");
    assert.not.match(part((await context('Fix the typo "recieve"')).text, 'Code'), 'src/');
  }),
);

fullOnly(test)(
  'odd tasks and odd files give a useful pack or a clear message',
  withShop(
    async ({ sample, context }) => {
      const log = `${'GET /health 200\n'.repeat(66_000)}TypeError: x\n    at shippingRate (/srv/app/src/shipping/rates.js:2:10)\n`;
      for (const task of [log, 'shippingRate 函数的运费计算错误', 'Исправить shippingRate()']) {
        const { files, text } = await context(task);
        assert.ok(files[0].path === 'src/shipping/rates.js' && text.length <= 20_000, task.slice(0, 40));
      }
      const { text, files } = await context('Fix logo.png, app.min.js and dump.json');
      assert.ok(text.length <= 20_000 && files.length >= 10 && !text.includes('\0') && !text.includes('f();f();'));
      for (const file of ['logo.png', 'app.min.js', 'dump.json'])
        assert.match(text, `- ${file}: the task names it (not shown: `);
      assert.ok((await context('🙂 ?')).files.length >= 10);
      for (const task of ['', ' \n']) {
        const { code, stderr } = await sample.cli(['context', task]);
        assert.equal([code, stderr], [3, 'ues: The task is empty. Say what to do.\n']);
      }
      assert.match((await context('x'.repeat(9_000_000)).catch((error) => error)).message, 'Put the bulk in a file');
    },
    {
      files: {
        'logo.png': Buffer.alloc(5000),
        'app.min.js': 'f();'.repeat(100_000),
        'dump.json': '[1,\n'.repeat(3_000_000),
      },
    },
  ),
);

test(
  'an identical read or search is reused until what it came from changes',
  withShop(async ({ sample, supervisor }) => {
    const read = (more) => supervisor.read({ path: DISCOUNT, start: 3, end: 3, ...more });
    assert.equal(await read(), {
      text: '3: export function applyDiscount(cents, percent) {',
      isReused: false,
      evidence: undefined,
    });
    assert.equal(
      [await read(), await read({ end: 4 }), await read({ fresh: true })].map(({ isReused }) => isReused),
      [true, false, false],
    );
    const grep = () => supervisor.grep({ text: 'percent / 100', folder: 'src' });
    assert.match((await grep()).text, `${DISCOUNT}:4: `);

    const { mtime, atime } = fs.statSync(sample.path(DISCOUNT));
    breakDiscount(sample);
    fs.utimesSync(sample.path(DISCOUNT), atime, mtime);
    assert.is((await read()).isReused, false);
    assert.match((await grep()).text, '1 + percent');
    sample.write({ 'src/new.js': 'percent / 100\n', '.env': 'A=1' });
    assert.match((await grep()).text, 'src/new.js:1: ');

    const refusal = (more) => read(more).catch(({ message }) => message);
    assert.match(await refusal({ path: '.env' }), 'secrets');
    assert.match(await refusal({ path: '../ran.log' }), 'outside');
    assert.match(await refusal({ path: 'none.js' }), 'does not exist');
    assert.match(await refusal({ start: 90, end: 99 }), 'has lines 1 to 5');
  }),
);

fullOnly(test)(
  'a large result is spilled whole to the evidence store, and is a miss once that is gone',
  withShop(
    async ({ supervisor }) => {
      const read = () => supervisor.read({ path: 'big.txt' });
      const { text, evidence } = await read();
      assert.ok(text.length <= 32_000 && text.endsWith(`all are in ${evidence})`));
      assert.is(fs.readFileSync(evidence, 'utf8').split('\n').at(-1), '9000: a line');
      assert.is((await read()).isReused, true);
      fs.truncateSync(evidence, 10);
      assert.is((await read()).isReused, false);
      assert.is(fs.readFileSync(evidence, 'utf8').split('\n').length, 9000);
    },
    { files: { 'big.txt': 'a line\n'.repeat(9000) } },
  ),
);

test('whatever it is made of, a pack stays in its budget and holds whole lines', () => {
  const long = fc
    .tuple(fc.string({ unit: 'grapheme-ascii', maxLength: 12 }), fc.nat(70))
    .map(([text, times]) => text.repeat(times));
  const rows = fc
    .tuple(fc.array(long, { maxLength: 8 }), fc.nat(60))
    .map(([some, times]) => Array(times).fill(some).flat());
  const range = fc.tuple(fc.nat(300), fc.nat(200)).map(([start, size]) => ({ start, end: start + size }));
  const file = fc.record({
    reason: long,
    lines: rows,
    ranges: fc.array(range, { maxLength: 4 }),
    tests: fc.array(long, { maxLength: 4 }),
  });
  const failure = fc.record({
    gate: fc.constant('test'),
    test: long,
    message: rows.map((all) => all.join('\n')),
    rerun: long,
    log: long,
    status: fc.constant('new'),
  });
  const evidence = { task: signalsOf(''), advisor: { mode: 'off' }, runtimeFailures: 0, verifierFailures: 0 };
  const property = fc.property(
    fc.array(file, { maxLength: 12 }),
    rows,
    fc.array(failure, { maxLength: 9 }),
    long,
    fc.boolean(),
    (some, many, failures, task, isDeep) => {
      const budget = decideBudget({ ...evidence, isDeclaredHighRisk: isDeep });
      const files = some.map((one, index) => ({ ...one, path: `src/${index}.js` }));
      const setbacks = [{ failures, reasons: [], changed: many }];
      const request = {
        task,
        stage: isDeep ? 'FULL' : 'LIGHT',
        budget,
        grounded: files,
        missing: many,
        ambiguous: many,
        changed: many,
        setbacks,
      };
      const surroundings = { relations: many, memory: many, outline: many, capabilities: many };
      const { text } = composePack(request, {
        files,
        instructions: [{ path: 'AGENTS.md', lines: many }],
        skills: { names: [], rows: [] },
        surroundings,
      });
      assert.ok(text.length <= budget.contextBudget);
      assertWholeLines(text, (name) => files.find((one) => one.path === name).lines);
    },
  );
  fc.assert(property, { seed: 4, numRuns: 200 });
});

test.run();
