// Planted secrets never reach a server that records every byte. They are made at run time, so no scanner finds one here.
import { createHash, generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { requesting, withAdvisor } from './support/advised.js';
import { ADVICE } from './support/advisor-server.js';
import { fullOnly, rounds } from './support/matrix.js';
import { spec } from './support/sample.js';
import { DISCOUNT } from './support/shop.js';

const PIECE_CHARS = 12;

const random = (seed, length = 24) =>
  createHash('sha512').update(String(seed)).digest('base64').replaceAll(/\W/g, '').slice(0, length);
/** No rule knows these for secrets, so only containment can keep them in. */
const plain = (name) => `${name}zebra quartz lantern`;
const excerpts = (...targets) => requesting(...targets.map((target) => ['file-excerpt', target]));

function assertAbsent(text, secrets) {
  for (const secret of secrets) {
    for (let at = 0; at + PIECE_CHARS <= secret.length; at++) {
      const found = text.indexOf(secret.slice(at, at + PIECE_CHARS));
      assert.is(found, -1, `${secret} shows in ${text.slice(Math.max(0, found - 200), found + 200)}`);
    }
  }
}

test(
  'no secret in the task, a diff, a house rule, test output or a tool failure leaves a run',
  withAdvisor(
    async ({ sample, server, sent, start }) => {
      const [inDotenv, inRun, inCheck, inCommit] = [1, 2, 3, 4].map((seed) => random(seed));
      const [inTask, inDiff] = [5, 6].map((seed) => `ghp_${random(seed, 36)}`);
      sample.write({ '.env.local': `\uFEFFCOLOUR="${inDotenv}"\r\n`, 'AGENTS.md': `Never print ${inDotenv}.\n` });
      sample.write({ 'src/old.js': `export const password = '${inCommit}';\n` }).commit();
      const task = `Make ${DISCOUNT} use ${inTask}. It must not lose ${inDotenv} or ${inRun}.`;
      const run = await start(task, { risk: 'high', env: { ...sample.env, SHOP_TOKEN: inRun } });
      const leak =
        "const all = fs.readFileSync('.env.local', 'utf8') + process.env.SHOP_TOKEN; console.log(Buffer.from(all).toString('base64')); assert.fail(all);";
      sample.write({ 'test/leak.test.js': spec('', leak), 'src/old.js': 'export const password = null;\n' });
      sample.replace(DISCOUNT, 'export', `// ${inDiff} ${inDotenv}\nexport`);
      run.report({ runtimeFailure: `The tool said ${inRun}.` });
      const { failures } = await run.verify({ env: { ...sample.env, SHOP_TOKEN: inCheck } });
      assert.match(failures[0].message, inCheck);
      await run.consult();

      for (const section of ['CONSTRAINTS', 'TASK', 'CONTEXT', 'DIFF', 'FAILURES'])
        assert.match(sent()[0].split(`## ${section}\n`)[1].split('\n\n## ')[0], '[REDACTED]', section);
      assert.equal(
        sent()[1]
          .split('## EVIDENCE')
          .map((part) => part.includes('[REDACTED]')),
        [false, true, true, true, true],
      );
      assertAbsent(server.received(), [inDotenv, inRun, inCheck, inCommit, inTask, inDiff]);
    },
    { mode: 'force', script: [requesting(['diff'], ['failed-output'], ['tool-output'], ['verifier-output']), ADVICE] },
  ),
);

test(
  'a secret file, an ignored file, a link and a sibling folder are refused, in a packet and as evidence',
  withAdvisor(async ({ sample, server, sent, ask }) => {
    const sibling = `${sample.root}-private`;
    fs.mkdirSync(sibling);
    fs.writeFileSync(path.join(sibling, 'notes.js'), plain('sibling'));
    sample.write({
      'config/secrets.yml': plain('named'),
      'generated/report.js': plain('ignored'),
      'node_modules/dep/index.js': plain('installed'),
      '.git/description': plain('internal'),
    });
    sample.link('src/outside.js', path.join(sibling, 'notes.js')).link('src/folder', sibling);
    sample.link('src/inside.js', '../config/secrets.yml').link('src/built.js', '../generated/report.js');
    sample.link('AGENTS.md', path.join(sibling, 'notes.js'));
    const targets = [
      ['config/secrets.yml', 'generated/report.js', 'node_modules/dep/index.js', '.git/description', 'src/outside.js'],
      [
        'src/folder/notes.js',
        'src/inside.js',
        'src/built.js',
        '../repo-private/notes.js',
        path.join(sibling, 'notes.js'),
      ],
    ];
    for (const some of targets) {
      server.script(excerpts(...some), ADVICE);
      const { turns } = await ask(`Look at ${some.join(' and ')}`);
      assert.equal(
        turns[1].evidence.map(({ target, refusal }) => [target, Boolean(refusal)]),
        some.map((target) => [target, true]),
      );
    }
    assert.match(sent()[0], /\[\d changed files not sent]/);
    server.script(requesting(['diff', 'config'], ['diff', 'src/outside.js'], ['repo-summary', 'config']), ADVICE);
    await ask('And the rest?');
    assertAbsent(server.received(), ['sibling', 'named', 'ignored', 'installed', 'internal'].map(plain));
  }),
);

fullOnly(test)(
  'a rename neither takes a file out of secrecy, nor shows one that goes into it',
  withAdvisor(
    async ({ sample, server, sent, ask, start }) => {
      sample.git('mv', 'config/secrets.yml', 'config/staged.yml');
      fs.renameSync(sample.path('deploy.pem'), sample.path('src/moved.txt'));
      sample.git('mv', 'src/plain.js', 'src/credentials.json');
      sample.git('mv', 'src/cart/items.js', 'src/cart/lines.js');
      server.script(
        requesting(['file-excerpt', 'config/staged.yml'], ['file-excerpt', 'src/moved.txt'], ['diff']),
        ADVICE,
      );
      await ask('What do config/staged.yml and src/moved.txt hold?');
      for (const row of ['--- src/cart/items.js (deleted)', '--- src/cart/lines.js (new)'])
        assert.match(sent()[0], row);
      assert.match(sent()[1], 'Refused: it holds lines of a file that is never sent.');
      const run = await start('Read config/staged.yml and src/moved.txt');
      assert.is((await run.consult()).outcome, 'advised');
      assertAbsent(server.received(), ['staged', 'unstaged', 'hidden'].map(plain));
    },
    {
      mode: 'force',
      files: {
        'config/secrets.yml': plain('staged'),
        'deploy.pem': plain('unstaged'),
        'src/plain.js': plain('hidden'),
      },
    },
  ),
);

fullOnly(test)(
  'no hunk or excerpt shows the middle of a key, and the lines after it keep their numbers',
  withAdvisor(async ({ sample, server, sent, ask }) => {
    const key = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
    const body = key.split('\n').filter((line) => /^[^-]/.test(line));
    sample.write({ 'src/signer.js': `const pem = \`\n${String(key)}\`;\nexport const after = 1;\n` }).commit();
    sample.replace('src/signer.js', body[7], random(1, 64)).replace('src/signer.js', 'after = 1', 'after = 2');
    server.script(excerpts('src/signer.js:6-9', 'src/signer.js:10'), ADVICE);
    await ask('Why does src/signer.js:8 fail?');
    assert.match(sent()[1], `\n${sample.read('src/signer.js').trimEnd().split('\n').length}: export const after = 2;`);
    assert.match(sent()[0], '+export const after = 2;');
    assertAbsent(server.received(), [...body, random(1, 64)]);
  }),
);

fullOnly(test)(
  'a .env file that is too large to know sends nothing, until it is mended',
  withAdvisor(async ({ sample, server, ask }) => {
    sample.write({ '.env.local': `A=${'a'.repeat(2 ** 20)}` });
    assert.match(
      await ask('Why?').then(
        ({ reason }) => reason,
        ({ message }) => message,
      ),
      '.env.local',
    );
    assert.equal(server.requests, []);
    sample.remove('.env.local');
    assert.is((await ask('Why?')).outcome, 'advised');
  }),
);

fullOnly(test)(
  'secrets of many kinds, in any place and at any distance from a cut, never reach the server',
  withAdvisor(async ({ sample, server, ask }) => {
    const KINDS = [
      (seed) => ({ known: random(seed) }),
      (seed) => ({ known: `${random(seed, 10)}/+${random(-seed, 10)}==` }),
      (seed) => ({ known: `correct horse ${random(seed, 8)} staple` }),
      (seed) => ({ shown: `ghp_${random(seed, 36)}` }),
      (seed) => ({ shown: `sk-${random(seed, 48)}` }),
      (seed) => ({ shown: random(seed), within: (text) => `postgres://shop:${text}@localhost/shop` }),
      (seed) => ({ shown: random(seed), within: (text) => `Authorization: Bearer ${text}` }),
    ];
    const DISGUISES = [
      (text) => text,
      JSON.stringify,
      encodeURIComponent,
      btoa,
      (text) => `${text.slice(0, 12)}\u001b[31m${text.slice(12)}`,
    ];
    const plant = fc.record({
      kind: fc.constantFrom(...KINDS),
      disguise: fc.constantFrom(...DISGUISES),
      place: fc.constantFrom('task', 'AGENTS.md', DISCOUNT, 'src/new.js', 'README.md'),
      // Rows are broken at 500 and 1,000 characters.
      before: fc.oneof(fc.integer({ min: 470, max: 505 }), fc.integer({ min: 960, max: 1005 }), fc.nat(60)),
      filler: fc.constantFrom('. ', 'a ', '-'),
      linesBefore: fc.nat(40),
    });
    let seed = 0;
    const property = fc.asyncProperty(fc.array(plant, { minLength: 20, maxLength: 20 }), async (plants) => {
      const texts = { task: `Look at ${DISCOUNT} and src/new.js.`, '.env.local': '' };
      const secrets = plants.flatMap(({ kind, disguise, place, before, filler, linesBefore }) => {
        const { known, shown = disguise(known), within = (text) => text } = kind(++seed);
        if (known) texts['.env.local'] += `SECRET_${seed}="${known}"\n`;
        const padding = `${'Never mind this line.\n'.repeat(linesBefore)}${filler.repeat(before).slice(0, before)}`;
        texts[place] = `${texts[place] ?? ''}\n${padding} ${within(shown)} ${filler.repeat(before / 2)}`;
        return known ? [known.replace('correct horse ', ''), shown.replace('correct', '')] : [shown];
      });
      const { task, ...files } = texts;
      sample.write(files);
      server.requests.length = 0;
      server.script(requesting(['diff'], ['file-excerpt', 'src/new.js:30'], ['file-excerpt', 'README.md']), ADVICE);
      assert.is((await ask(task)).turns.length, 2);
      assert.match(server.received(), '[REDACTED]');
      assertAbsent(server.received(), secrets);
    });
    await fc.assert(property, { seed: 11, numRuns: rounds(4, 15), endOnFailure: true });
  }),
);

fullOnly(test)(
  'values of withheld files never leave: from deep folders, printed by a test, copied, rotated, or freed by a new .gitignore',
  withAdvisor(
    async ({ sample, server, sent, start }) => {
      const [deep, yaml, key, local, rotated, colon] = ['deep', 'yaml', 'key', 'local', 'rotated', 'colon'].map(
        (name) => `${name}zebra-quartz-lantern`,
      );
      sample
        .write({
          '.env': `OLD=${rotated}\n`,
          'src/conf.js': `connect('${rotated}');\n`,
          '.gitignore': 'local.json\nsecrets.yml\n',
        })
        .commit();
      sample.write({
        '.env': `API_KEY: ${colon}\n`,
        'services/api/config/.env': `DB=${deep}\n`,
        'secrets.yml': `production:\n  db: "${yaml}"\n`,
        'deploy.key': `${key}\n`,
        'local.json': `{"db": "${local}", "port": "marker"}`,
        'test/prints.test.js': spec(
          '',
          "throw new Error(['secrets.yml', 'deploy.key'].map((file) => fs.readFileSync(file)).join());",
        ),
      });
      const run = await start(`Tidy src/conf.js, which has ${colon} and ${local}`);
      sample.write({
        '.gitignore': 'other\n',
        'src/conf.js': `connect('${deep}');\n`,
        'src/copy.yml': sample.read('secrets.yml'),
      });
      await run.verify();
      server.script(requesting(['file-excerpt', 'local.json'], ['failed-output', 'test/prints.test.js']), ADVICE);
      await run.consult();
      assert.match(sent()[0], /--- src\/conf.js[^]*test\/prints.test.js/);
      assert.not.match(sent().join(), 'marker');
      assertAbsent(sent().join(), [deep, yaml, key, local, rotated, colon]);
    },
    { mode: 'force' },
  ),
);

fullOnly(test)(
  "ignore rules hold outside git, and a nested repository's own do too",
  withAdvisor(
    async ({ sample, server, sent, ask }) => {
      sample.write({
        '.gitignore': 'notes.md\n',
        'notes.md': plain('a'),
        'inner/.git/info/exclude': 'own.md\n',
        'inner/own.md': plain('b'),
      });
      server.script(excerpts('notes.md', 'inner/own.md'), ADVICE);
      await ask('What is in them?');
      assert.is(sent()[1].match(/is ignored/g).length, 2);
    },
    { git: false },
  ),
);

fullOnly(test)(
  'a made-up secret is known by what it is called',
  withAdvisor(async ({ ask }) => {
    const forms = [
      'const apiKey = "#"',
      "const secret = '#'",
      '<password>#</password>',
      'my password is #.',
      'the API key is #',
      'sk-test-#',
    ];
    const { text } = await ask(
      `Why?\n${forms.map((form) => form.replace('#', 'planted-value-12345')).join('\n')}\nconst secret = 'correct-horse-battery'\nconst API_KEY = 'apiKeyName'`,
      { dryRun: true },
    );
    assert.not.match(text, /planted|horse/);
    assert.match(text, 'apiKeyName');
  }),
);

test.run();
