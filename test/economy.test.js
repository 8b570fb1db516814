// Output economy: tables and seeded properties for its policy, and the saved copy through the public API.
import fs from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { lossesOf } from '../bench/hosts/economy.ts';
import { planCompaction } from '../machines/policy/economy/economy.ts';
import { lossIn } from '../machines/policy/economy/proof.ts';
import { withShop } from './support/shop.js';

const many = (lineOf, length = 120) => Array.from({ length }, (_, index) => lineOf(index)).join('');
const passing = (index) => `  ✓ adds up order ${index} (3 ms)\n`;
const PASSING = many(passing);
const shown = (text, more, mode = 'auto') => planCompaction({ text, ...more }, mode).body ?? text;

const NOISE = {
  npm: (n) => `npm http fetch GET 200 http://127.0.0.1:4873/part-${n} 12ms (cache miss)\n`,
  pip: (n) => `Requirement already satisfied: part${n} in ./venv/lib (1.0)\n`,
  'go modules': (n) => `go: downloading example.com/part${n} v1.0.0\n`,
  apt: (n) => `Setting up libpart${n} (1.0-1) ...\n`,
  cargo: (n) => `\u001b[1m\u001b[32m   Compiling\u001b[0m part${n} v1.0.0\n`,
  'progress frames': (n) => `Receiving objects: ${n % 100}% (${n}/120)\r`,
  repeats: () => 'waiting for the server to start\n',
  CRLF: (n) => `test sums::order_${n} ... ok\r\n`,
  TAP: (n) => `# Subtest: order ${n}\nok ${n} - order ${n}\n  ---\n  duration_ms: 0.5\n  ...\n`,
  go: (n) => `=== RUN   TestOrder${n}\n--- PASS: TestOrder${n} (0.00s)\n`,
  pytest: (n) => `tests/test_sums.py::test_order_${n} PASSED      [ 10%]\n`,
};

const EVIDENCE = [
  'npm warn deprecated left@1.0.0: use right\nnpm warn deprecated up@2.0.0: use down\n',
  'npm http fetch GET 503 http://127.0.0.1:4873/part 12ms\n',
  '3 high severity vulnerabilities\n',
  "src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.\n",
  '  ✓ points at src/cart.js:12\n',
  '  ✓ reports_an_error_for_a_gap\n',
  'ok 7 - later # SKIP\n',
  'test sums::slow ... ignored\n',
  'Command exited with code 2\n',
  '=== RUN   TestLogs\n    sums_test.go:9: got 3\n',
  `✖ prints its report\n${many((n) => `    ✓ quoted ${n}\n`, 6)}`,
  `@@ -1,7 +1,7 @@\n${many((n) => ` ✓ context ${n}\n`, 6)}-old\n+new\n`,
  'a line that nobody knows\n',
];

test('each family of noise goes, and all evidence in its midst stays whole', () => {
  for (const [family, lineOf] of Object.entries(NOISE)) {
    for (const evidence of EVIDENCE) {
      const raw = `${many(lineOf)}start\n${evidence}end\n${many(lineOf)}`;
      const text = shown(raw);
      assert.ok(text.length < raw.length / 5, `${family} was not shortened`);
      assert.ok(text.includes(`start\n${evidence}end\n`), `${family} lost ${evidence}`);
    }
  }
});

test('distinct deprecations are never merged, and a repeated error keeps one copy and its count', () => {
  const warnings = many((n) => `npm warn deprecated part-${n}@1.0.0: no longer supported\n`);
  assert.ok(shown(warnings + PASSING + PASSING).startsWith(warnings));
  assert.is(
    shown(many(() => 'connect: connection refused\n')),
    '[ues: lines 1-119 left out: the same as the next]\nconnect: connection refused\n',
  );
});

test('it refuses with a reason', () => {
  const cases = [
    [{ text: PASSING }, 'off', /is off/],
    [{ text: many(passing, 30) }, 'auto', /short/],
    [{ text: many((n) => `something else, number ${n}\n`) }, 'on', /no known noise/],
    [{ text: `${PASSING}\0` }, 'on', /binary/],
    [{ text: PASSING.repeat(3000) }, 'on', /too large/],
    [{ text: '\n'.repeat(400_000) }, 'on', /too large/],
    [{ text: 'x'.repeat(3000), command: `git ${'-a '.repeat(200)}x` }, 'auto', /no known noise/],
    [{ text: PASSING, exitCode: 1 }, 'on', /no line says why/],
    [{ text: `failures:\n${PASSING}` }, 'on', /no known noise/],
    [{ text: many(passing, 9) + many((n) => `something else, number ${n}\n`) }, 'auto', /too little/],
    [{ text: `[ues: lines 1-9 left out: installs]\n${PASSING}` }, 'on', /the proof failed/],
    ...['cat a.log', 'cd a && git --no-pager show HEAD', 'npm test | grep order', '/bin/tail a'].map((command) => [
      { text: PASSING, command },
      'auto',
      /shows a file/,
    ]),
  ];
  for (const [output, mode, reason] of cases) assert.match(planCompaction(output, mode).refusal ?? 'compacted', reason);
  assert.is.not(shown(PASSING, { command: 'cd a && npm test 2>&1 | tail -n 500' }), PASSING);
  assert.is.not(shown(many(passing, 30), { command: 'cat a.log' }, 'on'), many(passing, 30));
});

test('the proof rejects each way to lose something', () => {
  const raw = 'one\ntwo\nsrc/a.js:3\nthree\nfour\n';
  const mark = (start, end) => `[ues: lines ${start}-${end} left out: noise]\n`;
  assert.is(lossIn(raw, `${mark(1, 2)}src/a.js:3\nthree\nfour\n`), undefined);
  const broken = [
    [`${mark(1, 3)}three\nfour\n`, /line 3 is evidence/],
    ['one\nsrc/a.js:3\nthree\nfour\n', /line 2 is missing/],
    ['one two\nsrc/a.js:3\nthree\nfour\n', /line 1 is missing or altered/],
    ['one\ntwo\nsrc/a.js:3\n', /line 4 is missing/],
    [`${raw}five\n`, /line 6/],
    [`one\n${mark(1, 2)}src/a.js:3\nthree\nfour\n`, /out of place/],
  ];
  for (const [text, loss] of broken) assert.match(lossIn(raw, text) ?? 'nothing', loss);
  assert.equal(lossesOf(raw, 'one\n', ['two']).lost, ['src/a.js:3', 'two']);
});

test('any mix of noise and evidence can be rebuilt from its marks, and passes an independent check', () => {
  const noise = fc
    .tuple(fc.constantFrom(...Object.values(NOISE)), fc.nat(30))
    .map(([lineOf, length]) => `${many(lineOf, length)}\n`);
  const pieces = fc.array(
    fc.oneof(
      noise,
      fc.constantFrom(...EVIDENCE),
      fc.string().map((text) => `${text}\n`),
    ),
    { minLength: 3 },
  );
  let shortened = 0;
  const property = fc.property(pieces, (parts) => {
    const raw = parts.join('');
    const text = shown(raw, {}, 'on');
    shortened += Number(text !== raw);
    const lines = raw.split(/(?<=\n|\r(?!\n))/);
    const rebuilt = text.replaceAll(/\[ues: lines (\d+)-(\d+) left out: .*\]\n/g, (_, start, end) =>
      lines.slice(start - 1, end).join(''),
    );
    assert.is(rebuilt, raw);
    assert.equal(lossesOf(raw, text, []).lost, []);
  });
  fc.assert(property, { seed: 8, numRuns: 300 });
  assert.ok(shortened > 100);
});

test(
  'the whole is saved first, redacted, and read back by the numbers in the marks',
  withShop(async ({ sample, supervisor, start }) => {
    const secret = 'orchard-9f8e7d6c5b4a-lantern';
    const run = await start('Fix applyDiscount', { env: { ...sample.env, PARTNER_TOKEN: secret } });
    const raw = `${many(NOISE['progress frames'])}using ${secret}\n${PASSING}Command exited with code 0`;
    const { text, isCompacted, evidence, savedChars, savedTokens } = await run.compact({
      text: raw,
      command: 'npm test',
    });
    assert.ok(isCompacted && text.includes(evidence) && text.endsWith('Command exited with code 0'));
    assert.match(text, '[ues: lines 122-240 left out: passing tests]');
    assert.is(
      (await supervisor.evidence({ path: evidence, start: 122, end: 122 })).text,
      `122: ${passing(0).trimEnd()}`,
    );
    assert.not.match(fs.readFileSync(evidence, 'utf8'), secret);
    assert.equal(savedChars, { value: raw.length - text.length, provenance: 'DERIVED' });
    assert.is(savedTokens.provenance, 'ESTIMATED');

    const long = await supervisor.compact({ text: many(passing, 3000) });
    const first = await supervisor.evidence({ path: long.evidence });
    const [, last, next] = /(\d+): .*\n\(\d+ more lines; go on from line (\d+)\)$/.exec(first.text);
    assert.ok(first.text.length <= 32_000 && Number(next) === Number(last) + 1);

    const forged = `[ues: lines 1-9 left out: installs]\n${PASSING}`;
    assert.is((await supervisor.compact({ text: forged })).text, forged);
    const folder = sample.path('.git/ues/v1/evidence');
    fs.symlinkSync(sample.path('README.md'), `${folder}/link.txt`);
    assert.match(await supervisor.evidence({ path: 'link.txt' }).catch(({ message }) => message), 'is no saved output');
    fs.rmSync(folder, { recursive: true });
    fs.writeFileSync(folder, '');
    const unsaved = await supervisor.compact({ text: PASSING });
    assert.equal([unsaved.text, unsaved.reason], [PASSING, 'no copy of the whole could be saved']);
  }),
);

test.run();
