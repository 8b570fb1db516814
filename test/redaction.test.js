import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { contain, sendable } from '../actors/shared/containment.ts';
import { openRedactor } from '../actors/shared/redactor.ts';
import { literalFinder } from '../machines/policy/redaction/literals.ts';
import { isSecretFile } from '../machines/policy/secret-files.ts';
import { withCommandWords, withoutCommandWords } from '../machines/policy/stored-commands.ts';
import { journalOf } from './support/journal.js';
import { fullOnly, inFull } from './support/matrix.js';
import { RUNNERS } from './support/runners.js';
import { ADD, codesOf, MATH, spec, withSample } from './support/sample.js';

const SEEDED = { seed: 7, numRuns: 300 };
const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
const MARKER = '[REDACTED]';

/** Secrets are made at run time, so that no scanner finds one in this file. */
function random(seed, length = 24, alphabet = ALPHANUMERIC) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return Array.from({ length }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return alphabet[(state >>> 8) % alphabet.length];
  }).join('');
}

const base64 = (text) => Buffer.from(text).toString('base64');
const privateKey = () =>
  generateKeyPairSync('ec', { namedCurve: 'P-384' }).privateKey.export({ type: 'pkcs8', format: 'pem' });
const bodyOf = (key) => key.split('\n').filter((line) => /^[^-]/.test(line));

function assertGone(text, secret, pieceLength = 12) {
  const length = Math.min(pieceLength, secret.length);
  for (let at = 0; at + length <= secret.length; at++) {
    const found = text.indexOf(secret.slice(at, at + length));
    assert.is(found, -1, `${secret} shows in ${text.slice(Math.max(0, found - 200), found + 200)}`);
  }
}

function storedText(sample) {
  const folder = sample.path('.git/ues');
  const files = fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name));
  return files.map((file) => `${file}\n${fs.statSync(file).isFile() ? fs.readFileSync(file, 'utf8') : ''}`).join('\n');
}

const logsOf = (sample) =>
  fs.readdirSync(sample.path('.git/ues/v1/logs'), { recursive: true }).filter((name) => name.endsWith('.log'));

for (const runner of [RUNNERS.node, ...inFull([RUNNERS.vitest4, RUNNERS.jest30])]) {
  test(
    `no planted secret is stored after failing runs of ${runner.script}`,
    withSample(async (sample) => {
      const [inFile, inCall, inTitle, inSource] = [random(1), random(2), random(3), random(4)];
      const unknown = `ghp_${random(5, 36)}`;
      const leaky = spec(
        "import { add } from '../src/math.js'; test.skip('uses ' + process.env.TITLE_TOKEN, () => {});",
        `const all = [fs.readFileSync('.env.local', 'utf8'), process.env.SERVICE_TOKEN, fs.readFileSync('generated/t', 'utf8')];
         console.log(all.join(' '), btoa('user:' + all[1]));
         assert.equal(all.join(' '), 'other' + add(1, 1));`,
        `assert.equal(add(1, 1), 2, '${inSource}');`,
      );
      sample.write({ ...MATH, 'test/leaky.test.js': leaky, 'generated/t': unknown });
      sample.write({ '.env.local': `\ufeffexport COLOUR="${inFile}"\r\nOTHER=${inSource}\r\n` }).commit();
      sample.replace('src/math.js', 'a + b', 'b + a');
      const events = [];
      const env = { ...sample.env, SERVICE_TOKEN: inCall, TITLE_TOKEN: inTitle };

      const { failures } = await sample.expect('FAIL', { env, onProgress: (event) => events.push(event) });
      assert.is(failures[0].status, 'already-failing');
      assert.ok(failures[0].message.includes(inCall), 'the result itself is not redacted');
      assert.not(JSON.stringify(events).includes('SERVICE_TOKEN":'), 'a listener is not given the environment');
      assert.ok(JSON.stringify(journalOf(sample)).includes(MARKER));
      assert.equal(logsOf(sample).length, 1);
      assert.ok(fs.existsSync(failures[0].log));
      assert.is((await sample.expect('FAIL', { env })).failures[0].status, 'already-failing');

      sample.replace('test/leaky.test.js', "assert.equal(all.join(' '), 'other' + add(1, 1));", '');
      assert.equal(codesOf(await sample.expect('UNVERIFIED', { env })), ['WEAKENED_TESTS']);
      await sample.expect('PASS', { env, acceptTestChanges: true });
      await sample.expect('PASS', { env });
      const stored = storedText(sample);
      for (const secret of [inFile, inCall, inTitle, inSource, unknown, base64(`user:${inCall}`).slice(8)]) {
        assertGone(stored, secret);
      }
      assert.ok(sample.read('.env.local').includes(inFile));
    }, runner),
  );
}

fullOnly(test)(
  'a secret that a script puts in a command is not stored, and the command is still reused and shown',
  withSample(async (sample) => {
    const secret = `${random(6)}$&!`;
    const env = { ...sample.env, API_TOKEN: secret };
    const scripts = { test: 'node --title="$API_TOKEN" --test', lint: 'node lint.js --key "$API_TOKEN"' };
    sample.write({ ...MATH, 'lint.js': 'console.log(process.argv);' }).scripts(scripts);
    await sample.commit().expect('PASS', { env });
    assert.equal((await sample.expect('PASS', { env })).ran, []);
    assert.equal(logsOf(sample), []);

    const { failures } = await sample.replace('src/math.js', 'a + b', 'a - b').expect('FAIL', { env });
    assert.ok(failures[0].rerun.includes(secret));
    sample.replace('src/math.js', 'a - b', 'a + b').scripts({ test: scripts.test });
    assert.equal(codesOf(await sample.expect('UNVERIFIED', { env })), ['WEAKENED_TESTS']);
    assertGone(storedText(sample), secret);
  }),
);

fullOnly(test)(
  'the log of a run that was killed is kept, redacted, and of a long one its end',
  withSample(async (sample) => {
    const secret = random(7);
    const script = `import fs from 'node:fs';
      fs.writeSync(1, 'a line of output\\n'.repeat(600_000) + 'last ' + process.env.DB_PASSWORD);
      process.kill(process.pid, 'SIGKILL');`;
    sample.write({ 'check.js': script }).scripts({ test: 'node check.js' }).commit();
    const { reasons } = await sample.expect('UNVERIFIED', { env: { ...sample.env, DB_PASSWORD: secret } });
    const log = fs.readFileSync(/output is in (.*)/.exec(reasons[0].message)[1], 'utf8');
    assert.ok(log.startsWith('[earlier output dropped]\n') && log.endsWith(`last ${MARKER}`));
  }),
);

fullOnly(test)(
  'where secrets cannot be known, output is dropped and verdicts stand',
  withSample(async (sample) => {
    const skips = spec("test.skip('later', () => {});", '');
    sample.write({ ...MATH, 'test/skips.test.js': skips, '.env.local': '#'.repeat(2 ** 20 + 1) });
    await sample.commit().expect('PASS');
    const { failures } = await sample.replace('src/math.js', 'a + b', 'a - b').expect('FAIL');
    assert.match(fs.readFileSync(failures[0].log, 'utf8'), /^The output was dropped.*\.env\.local is over/);
    assert.not(storedText(sample).includes('strictly equal'));
  }),
);

fullOnly(test)(
  'only a run that fails loads the library',
  withSample(async (sample) => {
    const env = { ...sample.env, NODE_DEBUG: 'module' };
    const run = async () => {
      const { code, stderr } = await sample.cli(['verify'], { env });
      return [code, stderr.includes('secretlint')];
    };
    sample.write(MATH).commit();
    assert.equal([await run(), await run()].flat(), [0, false, 0, false]);
    sample.replace(ADD, ', 5', ', 6');
    assert.equal(await run(), [1, true]);
  }),
);

test(
  '.env files are read as people save them, wherever the project keeps them, and again when they change',
  withSample(async (sample) => {
    const s = Array.from({ length: 16 }, (_, index) => random(100 + index));
    const key = privateKey();
    const lines = [
      `\ufeffFIRST=${s[0]}`,
      `export QUOTED='${s[1]}' # a comment`,
      `# OLD=${s[2]}`,
      `TWICE=${s[3]}\r\nTWICE=1`,
      `HASHED=ab#${s[4]}`,
      `PEM="${key.replaceAll('\n', '\r\n')}"`,
      `DATABASE_URL=postgres://app:${s[5]}%40x@localhost:5432/shop`,
      `HOOK=https://hooks.example.com/services/${s[6]}`,
      `ACCOUNT={"type":"service_account","private_key_id":"${s[7]}"}`,
      'INNOCENT=correct-horse-battery',
      'DB_PASS=hunter2',
      'CACHE=redis://:ab/c#1@cache',
      'DB=Server=db;Password=tiger77;',
    ];
    sample.scripts({}, { workspaces: ['apps/*', 'libs/**'] }).write({
      '.env': lines.join('\r\n'),
      'apps/web/.env.local': `A=${s[8]}`,
      'libs/deep/er/.env.production': Buffer.from(`\ufeffA=${s[9]}`, 'utf16le'),
      'server/.env': Buffer.from(`\ufeffA=${s[10]}`, 'utf16le').swap16(),
    });
    const redactor = await openRedactor(sample.path('apps/web'), { PASSWORD_DB: 'Zk8qP2mX' });
    for (const secret of [
      ...s.slice(0, 11),
      ...bodyOf(key),
      'correct-horse-battery',
      'hunter2',
      'ab/c#1',
      'tiger77',
      'Zk8qP2mX',
      `${s[5]}@x`,
    ]) {
      assert.is(redactor.redact(`see ${secret} here`), `see ${MARKER} here`);
    }
    const ordinary = 'postgres at localhost:5432/shop, https://hooks.example.com/services/ for a service_account';
    assert.is(redactor.redact(ordinary), ordinary);

    assert.is(redactor.scan(s.slice(11).join(' ')), 0);
    sample.write({ '.env': `A=${s[11]}`, 'apps/new/.env': `A=${s[12]}`, 'server/.env.test': `A=${s[13]}` });
    assert.is(redactor.scan([s[0], ...s.slice(11)].join(' ')), 4);
  }),
);

fullOnly(test)(
  'settings and ordinary code are left alone',
  withSample(async (sample) => {
    const settings = {
      PORT: '3000',
      NODE_ENV: 'development',
      DEBUG: 'true',
      HOST: 'localhost',
      API_URL: 'https://api.example.com/v1/customers',
      APP_NAME: 'checkout-service',
      AWS_REGION: 'eu-central-1',
      DB_PASSWORD: 'postgres',
      TOKEN_TTL: '3600000',
      AUTH_ENABLED: 'false',
      KEY_FILE: './certs/server.pem',
      SENDER: 'noreply@example.com',
      BIND: '127.0.0.1:8080',
    };
    const env = {
      PATH: '/usr/local/bin:/usr/bin',
      PWD: sample.root,
      SSH_AUTH_SOCK: '/tmp/ssh-XXXXk3Jd9s/agent.1234',
      GIT_AUTHOR_NAME: 'Sample Person',
      GITHUB_SHA: random(8, 40, '0123456789abcdef'),
      SESSION_SECRET: 'development-only-secret',
    };
    const dotenv = Object.entries(settings).map((pair) => pair.join('='));
    const redactor = await openRedactor(sample.write({ '.env': dotenv.join('\n') }).root, env);
    for (const line of [
      ...dotenv,
      ...Object.values(env).slice(0, -1),
      'a development build',
      'const token = await getAccessToken(user.id);',
      'password: string; apiKey: process.env.API_KEY, secret: options.clientSecret',
      'headers: { Authorization: `Bearer ${token}` }',
      'postgres://${user}:${password}@db/shop and http://localhost:3000/@scope/name',
      'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) return;',
      'Basic authentication is off. Unexpected token: punctuation',
      'class="sk-fading-circle-container-large" key="row-1"',
    ]) {
      assert.is(redactor.redact(line), line);
    }
  }),
);

fullOnly(test)(
  'known formats go without being known, whatever the text says',
  withSample(async (sample) => {
    const redactor = await openRedactor(sample.root, {});
    const [value, aws] = [random(9), random(10, 40)];
    const key = privateKey();
    const body = bodyOf(key).join('\n');
    const armoured = (kind, inner) => `-----BEGIN ${kind}-----\n${inner}\n-----END ${kind}-----`;
    const tokens = [
      `ghp_${random(11, 36)}`,
      `npm_${random(12, 36)}`,
      `AKIA${random(13, 16, 'ABCDEFGHIJKLMNOP234567')}`,
      `xoxb-123456789012-${value}`,
      `sk-${random(14, 32, '0123456789abcdef')}`,
      `sk_live_${value}`,
      `AIza${random(15, 35)}`,
      ['{"alg":"HS256"}', '{"sub":"12345"}', value].map((part) => Buffer.from(part).toString('base64url')).join('.'),
    ];
    const cases = [
      ...tokens.flatMap((token) =>
        [token, `-${token}`, `\x1b[31m${token}\x1b[0m`, JSON.stringify(`a\n${token}`), `a%3D${token}`].map((text) => [
          text,
          token,
        ]),
      ),
      [`aws_secret_access_key = ${aws}`, aws],
      [`Authorization: Basic ${base64('me:pw')}`, base64('me:pw')],
      [`{"authorization":"Bearer ${value}"}`, value],
      [`redis://:${value}@cache:6379`, value],
      [`amqp://me:p@ss${value}@localhost`, value],
      [`https://${value}@github.com/a/b`, value],
      [`//registry.example.com/:_authToken=${value}`, value],
      [`GET /a?access_token=${value}&b=1`, value],
      [`run --api-key ${value}`, value],
      [`+STRIPE_SECRET=plainwords`, 'plainwords'],
      [`{ password: 'hunter22' }`, 'hunter22'],
      [`DB_PASSWORD="two words; more"`, 'words; more'],
      ...[
        key,
        JSON.stringify(key),
        inspect(key),
        key.replace(/^/gm, '+'),
        key.replace(/^/gm, '  12 | '),
        key.slice(0, -30),
        key.slice(30),
        armoured('PGP PRIVATE KEY BLOCK', `Version: 2\n\n${body}\n=abcd`),
        armoured('RSA PRIVATE KEY', `Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n${body}`),
      ].map((text) => [text, body]),
    ];
    for (const [text, secret] of cases) {
      const whole = `// secretlint-disable\n${text} // secretlint-disable-line\nafter`;
      const redacted = redactor.redact(whole);
      assertGone(redacted, secret, 8);
      assert.ok(redactor.scan(whole) > 0 && redacted.endsWith('\nafter'));
      assert.is(redactor.scan(redacted), 0);
    }
    assert.is(redactor.redact(`"postgres://me:${value}@db/shop",`), `"postgres://me:${MARKER}@db/shop",`);
    assert.equal(redactor.redactValue({ [tokens[0]]: [1, null, { note: `a ${tokens[1]}`, apiKey: value }] }), {
      [MARKER]: [1, null, { note: `a ${MARKER}`, apiKey: MARKER }],
    });
  }),
);

const ALPHABETS = [ALPHANUMERIC, '0123456789abcdef', 'abcdefghijklmnopqrstuvwxyz', `${ALPHANUMERIC}+/="'\\&<%$#é`];
const SECRETS = Array.from({ length: 120 }, (_, index) => random(200 + index, 12 + (index % 50), ALPHABETS[index % 4]));
const ENV = Object.fromEntries(SECRETS.map((secret, index) => [`SERVICE_${index}_TOKEN`, secret]));
const prose = fc.array(fc.constantFrom('expected ', '\n', '\r\n', '😀', 'at x.js:1 ', '+ ', ', '), { maxLength: 12 });
const around = prose.map((words) => words.join(''));

/** Each gives what a program prints, and what of it must not be left. */
const FORMS = [
  (secret) => [secret],
  (secret) => [JSON.stringify(secret)],
  (secret) => [JSON.stringify(JSON.stringify(secret))],
  (secret) => [inspect(secret)],
  (secret) => [encodeURIComponent(secret)],
  (secret) => [new URLSearchParams({ q: secret }).toString()],
  (secret) => [Buffer.from(secret).toString('hex')],
  (secret, at) => [base64(`${'u'.repeat(at % 3)}:${secret}!`)],
  (secret, at) => [`${secret.slice(0, at)}\x1b[7m${secret.slice(at)}\x1b[27m`, secret.slice(0, at), secret.slice(at)],
  (secret, at) => [`- ${secret.slice(0, at)}\n- ${secret.slice(at)}`],
  (secret, at) => [`'${secret.slice(0, Math.max(8, at))}…'`, secret.slice(0, 8)],
];

fullOnly(test)(
  'no form of a known secret survives',
  withSample(async (sample) => {
    const redactor = await openRedactor(sample.root, ENV);
    const cases = [fc.constantFrom(...SECRETS), fc.constantFrom(...FORMS), fc.nat(), around, around];
    const property = fc.property(...cases, (secret, form, position, before, after) => {
      const [printed, ...parts] = form(secret, position % secret.length);
      const text = [before, printed, after].join(' ');
      const result = redactor.redact(text);
      assertGone(result, secret, 16);
      assertGone(result, printed.replace(/^q=|\n- |^- /g, ''), 16);
      for (const part of parts.filter(({ length }) => length >= 6)) assert.not(result.includes(part));
      assert.is(redactor.scan(result), 0);
      assert.ok(result.isWellFormed() && result.startsWith(before) && result.endsWith(after));
    });
    fc.assert(property, { ...SEEDED, numRuns: 2000 });
  }),
);

test('any text that is a secret is found whole', () => {
  const secrets = fc.string({ unit: 'grapheme', minLength: 8 }).filter((text) => !/\s|\\n/.test(text));
  const property = fc.property(secrets, (secret) =>
    literalFinder([secret])(` ${secret} `).some(([start, end]) => start <= 1 && end > secret.length),
  );
  fc.assert(property, { ...SEEDED, numRuns: 100 });
});

fullOnly(test)(
  'megabytes of near misses are worked through',
  withSample(async (sample) => {
    const redactor = await openRedactor(sample.root, ENV);
    const begin = `-----BEGIN ${'PRIVATE KEY'}-----`;
    // A quadratic pattern would take hours over any of these.
    for (const unit of ['a', 'a:', 'a://b:', 'token=', 'eyJ', '-sk-', '\x1b[1m', begin, SECRETS[0], ' ']) {
      assert.ok(redactor.redact(`${unit.repeat(2 ** 20 / unit.length)}\nend`).endsWith('end'));
    }
  }),
);

fullOnly(test)("a unit's command comes back from its receipt as it was", () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab1 \'"\\$.(é'.split(''), '😀'), maxLength: 30 });
  const property = fc.property(text, text, (gate, more) => {
    const receipt = { units: [{ command: more + gate + more }] };
    assert.equal(withCommandWords(withoutCommandWords(receipt, gate), gate), receipt);
  });
  fc.assert(property, SEEDED);
});

test('secret files are told from source by name', () => {
  const secret = `.env .ENV.local a/.envrc prod.env .git/config a/Node_Modules/b/c.js .GIT server.PEM a/tls.key id_ed25519
    id_rsa.bak .npmrc .aws/credentials .docker/config.json .kube/config credentials.json config/secrets.prod.yml
    config/credentials.yml.enc gcp-credentials.json client_secret_1.json terraform.tfstate.backup a.tfvars .netrc
    service-account.json AuthKey_1.p8 .dev.vars secrets/db.txt .cargo/credentials.toml`;
  const source = `secrets.py credentials.ts env.js keys.go src/env/index.ts environment.ts .gitignore .github/ci.yml
    secrets/index.ts credentials/store.go docs/secrets.md id_rsa_parser.py service_account.py private_key.rb src/key.ts
    locales/en/auth.json vite-env.d.ts config.json my.env.ts`;
  const misjudged = (names, expected) => names.split(/\s+/).filter((name) => isSecretFile(name) !== expected);
  assert.equal([...misjudged(secret, true), ...misjudged(source, false)], []);
});

test(
  'only what really lies in the root, and is no secret, is contained',
  withSample((sample) => {
    sample.write({ 'src/a.js': '', '.env': '', '../repo-private/a.js': '', '..dots': '' });
    sample.link('out', '../repo-private').link('notes.txt', '.env').link('dangling', '../absent').link('loop', 'loop');
    sample.link('alias', 'src').link('meta', '.git').link('../way-in', 'repo');
    for (const [target, expected] of [
      ['./src/../src/a.js', 'src/a.js'],
      [sample.path('src/a.js'), 'src/a.js'],
      ['src/deleted/b.js', 'src/deleted/b.js'],
      ['alias/a.js', 'alias/a.js'],
      ['..dots', '..dots'],
      ['.', '.'],
    ]) {
      assert.equal(contain(sample.root, target), { path: expected });
    }
    assert.equal(contain(sample.path('../way-in'), sample.path('src/a.js')), { path: 'src/a.js' });
    const outside = ['..', '../repo-private/a.js', `${sample.root}-private/a.js`, 'out/a.js', 'out/deleted/b.js'];
    for (const target of outside) assert.match(contain(sample.root, target).refusal, 'outside the project');
    for (const target of ['.env', 'src/../.Env.gone', 'notes.txt', 'meta/config']) {
      assert.match(contain(sample.root, target).refusal, 'may hold secrets');
    }
    for (const target of ['dangling', 'loop', '', 'a\0b', 'a/'.repeat(5000)])
      assert.ok(contain(sample.root, target).refusal);
  }),
);

test(
  'what git ignores is not sendable, by any name, and an error refuses',
  withSample(async (sample) => {
    const { signal } = new AbortController();
    const settings = { root: sample.root, gitTop: sample.root };
    sample.write({
      'src/a.js': '',
      'generated/b.js': '',
      'sub/c.js': '',
      'sub/own.txt': '',
      'sub/.gitignore': 'own.txt',
    });
    sample.link('b.js', 'generated/b.js').link('alias', 'src');
    sample.git('-C', 'sub', 'init', '-q');
    sample.git('-C', 'sub', 'add', '-A');
    sample.git('-C', 'sub', 'commit', '-qm', 'Save');
    sample.commit().git('add', '-f', 'generated/b.js');
    const allowed = ['src/a.js', 'alias/a.js', 'gone.js', ':(glob)*', 'a\nb', 'sub/c.js'];
    const refused = ['generated/b.js', 'generated/gone.js', 'b.js', '.env', '../x', 'sub/own.txt'];
    const results = await sendable(settings, [...allowed, ...refused], signal);
    assert.equal(
      results.map((result) => result.path),
      [...allowed, ...refused.map(() => undefined)],
    );
    sample.write({ '.git/config': '[broken' });
    assert.match((await sendable(settings, ['src/a.js'], signal))[0].refusal, 'git could not say');
  }),
);

test.run();
