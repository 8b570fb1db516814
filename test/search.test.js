// What a task grounds, and how files are ranked.
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { definitionsOf } from '../machines/policy/search/definitions.ts';
import { kindOf } from '../machines/policy/search/file-kinds.ts';
import { fullOnly } from './support/matrix.js';
import { filler, segmentsOf, withFiles } from './support/searching.js';

const PRICES = 'src/cart/prices.js';
const [PYTHON, JAVA, GO, RUST] = [
  'py/shop/tax.py',
  'src/main/java/com/shop/Ledger.java',
  'cmd/serve/handler.go',
  'crate/src/stock.rs',
];
const FILES = {
  [PRICES]: [
    ...Array.from({ length: 12 }, (_, row) => `// Note ${row}.`),
    'export const CURRENCY = 1;',
    'export function subtotal(items) {',
    ...Array.from({ length: 10 }, () => '  items = [...items];'),
    '  throw new Error(`The basket cannot hold ${items.length} of these at the same moment`);',
    '}',
    'export function log(line) {}',
    'export function ledger() {}',
    'export function applyCoupon(code) {}',
    '',
  ].join('\n'),
  'src/cart/index.js': 'export function openStore() {}\n',
  'src/mail/index.js': 'export function openStore() {}\n// 发送邮件通知\n',
  'src/user/index.js': 'export function openStore() {}\n// Überweisung prüfen\n',
  'src/app/[id]/order page.tsx': 'export const Page = () => null;\n',
  'test/prices.test.js': 'function applyCoupon() {}\napplyCoupon(); applyCoupon();\n',
  'docs/guide.md': '# Guide\n\nYou will recieve a letter.\n',
  [PYTHON]: 'class Levy:\n    def amount(self):\n        return 1\n',
  [JAVA]: 'public class Ledger {\n  void post() {\n  }\n}\n',
  'src/main/java/com/shop/List.java': 'class List {\n}\n',
  [GO]: 'func ServeOrders() {\n}\n',
  [RUST]: 'pub fn reserve_stock() {\n}\n',
};

const GROUNDS = {
  'See src/cart/prices.js.': [PRICES],
  'prices.js is wrong': [PRICES],
  '修复cart/prices.js中的错误': [PRICES],
  'C:\\Users\\me\\shop\\src\\cart\\prices.js': [PRICES],
  'file:///home/me/shop/src/app/[id]/order%20page.tsx': ['src/app/[id]/order page.tsx'],
  'https://github.com/o/shop/blob/main/src/cart/prices.js#L14': [PRICES],
  'py.shop.tax.sql is slow': [PYTHON],
  'see shop::tax': [PYTHON],
  'shop.tax is slow': [PYTHON],
  'Error\n    at openStore (/srv/src/cart/prices.js:14:3)\n    at x (/srv/node_modules/a/src/mail/index.js:1:1)': [
    PRICES,
  ],
  '  File "/v/lib/python3.12/site-packages/shop/tax.py", line 3, in amount': [PYTHON],
  '  File "/v/lib/python3.12/site-packages/other/tax.py", line 3, in amount': [],
  '\tat java.base/java.util.List.of(List.java:9)\n\tat com.shop.Ledger.post(Ledger.java:2)': [JAVA],
  'panic: nil\n\t/home/me/shop/cmd/serve/handler.go:1 +0x1d': [GO],
  "thread 'main' panicked at src/stock.rs:1:5:": [RUST],
  'applyCoupon ignores expiry': [PRICES],
  'reserve_stock and ServeOrders hang': [RUST, GO],
  'fix subtotal rounding': [PRICES],
  'a ledger may be empty': [],
  'fix the mail\nIt has no subtotal.': [],
  'Levy.amount is too high': [PYTHON],
  'the `log` is empty': [PRICES],
  'console.log() prints twice': [],
  'log more when things go badly': [],
  'openStore leaks': [],
  'openStore leaks in mail/index.js': ['src/mail/index.js'],
  'index.js is wrong': [],
  'other/prices.js is wrong': [],
  [`The subtotal is off. ${'It has been so for a while. '.repeat(12)}`]: [],
  [`The subtotal function is off. ${'It has been so for a while. '.repeat(12)}`]: [PRICES],
  [`${'INFO request served in 12 ms\n'.repeat(33_000)}    at f (/srv/src/cart/prices.js:14:3)`]: [PRICES],
};

fullOnly(test)(
  'a file is grounded by its path, a frame or a symbol, and by nothing less',
  withFiles(FILES, async (sample, open) => {
    const { grounded, pack } = await open();
    for (const [task, files] of Object.entries(GROUNDS)) assert.equal(await grounded(task), files, task.slice(-100));
    assert.equal(segmentsOf(sample), []);
    const { text } = await pack('openStore fails in src/gone.js and prices.js since 1.0');
    assert.not.match(text.replace(/GOAL.*/, ''), '1.0');
    assert.match(text, 'several files could be meant by openStore');
    assert.match(text.replace(/GOAL.*/, ''), 'src/gone.js');
  }),
);

fullOnly(test)(
  'in a repository too large to read, a small task stays LIGHT and a long one says what it missed',
  withFiles({ ...FILES, ...filler(320, 4) }, async (sample, open) => {
    sample.commit();
    const { pack, grounded } = await open();
    const tasks = {
      "Fix the typo 'recieve' in the docs": 'docs/guide.md',
      'Fix the typo recieve': 'docs/guide.md',
      'applyCoupon ignores expiry': PRICES,
      'Bump the version to 2.0.0': 'package.json',
    };
    for (const [task, file] of Object.entries(tasks)) {
      const { stage, files } = await pack(task);
      assert.equal([stage, files[0].path, files.length >= 10], ['LIGHT', file, true], task);
    }
    assert.equal(segmentsOf(sample), []);
    assert.equal(await grounded('fix subtotal rounding'), []);
    const { stage, because } = await pack(`applyCoupon ignores expiry\n${'It has been so for a while. '.repeat(12)}`);
    assert.is(stage, 'FULL');
    assert.match(because, /read \d+ of 334 files/);
    assert.is((await pack('Mail is lost\n```\napplyCoupon(1)\n```')).stage, 'FULL');
  }),
);

test(
  'a search gives the file, the function and the reason, in any language and however the file was saved',
  withFiles(FILES, async (sample, open) => {
    const { search, best } = await open();
    const task = 'Error: The basket cannot hold 7 of these at the same moment';
    const [found] = (await search(task)).files;
    assert.equal([found.path, found.ranges[0]], [PRICES, { start: 14, end: 26 }]);
    assert.match(found.reason, 'holds "at the same moment"');
    assert.is(await best('applying coupons'), PRICES);
    assert.is(await best('邮件没有发送'), 'src/mail/index.js');
    assert.is(await best('Die Überweisung schlägt fehl'), 'src/user/index.js');
    assert.is((await search('?!')).files.length, 14);

    const saved = `\uFEFF${FILES[PRICES].replaceAll('\n', '\r\n')}`;
    for (const encoding of ['utf8', 'utf16le']) {
      sample.write({ [PRICES]: Buffer.from(saved, encoding) });
      assert.equal((await search(task)).files[0], found);
    }
    sample.write({
      'src/a.js': `\0${task}`,
      'src/b.js': `${task};`.repeat(500),
      'src/c.js': `${task}\n`.repeat(80_000),
    });
    assert.equal((await search(task)).files[0], found);
  }),
);

test(
  "messages of HEAD's ancestors point to files, and those of other commits do not",
  withFiles({}, async (sample, open) => {
    const commit = (branch, message, file, number) =>
      `commit refs/heads/${branch}\ncommitter S <s@example.com> ${1e9 + number} +0000\ndata <<E\n${message}\nE\n` +
      `${branch === 'later' ? 'from refs/heads/main\n' : ''}M 644 inline src/${file}.js\ndata <<E\nexport default ${number};\nE\n`;
    const routine = Array.from({ length: 60 }, (_, number) =>
      commit('main', `Tidy part ${number}`, 'abc'[number % 3], number),
    );
    const input = [
      ...routine,
      commit('main', 'Stop the flicker', 'c', 70),
      commit('later', 'Stop the hiss', 'b', 99),
    ].join('');
    execFileSync('git', ['fast-import', '--quiet'], { cwd: sample.root, env: sample.env, input });
    sample.git('reset', '-q', '--hard');
    const { search } = await open();
    const cited = async (query) =>
      (await search(query)).files.filter(({ reason }) => reason.includes('commits')).map(({ path }) => path);
    assert.equal([await cited('it flickers'), await cited('it hisses')], [['src/c.js'], []]);
    sample.git('merge', '-q', '--ff-only', 'later');
    assert.equal([await cited('it hisses'), (await search('it hisses')).files[0].path], [['src/b.js'], 'src/b.js']);
    sample.git('reset', '-q', '--soft', 'HEAD~');
    assert.equal(await cited('it hisses'), []);
  }),
);

const DEFINITIONS = {
  'a.ts': [
    "const fs = require('fs');\nexport const MAX = 3;\nexport class Box {\n  async open(\n    a: A,\n  ): Promise<B> {\n    if (a) {\n      call(\n      );\n    }\n  }\n  #shut = () => 1;\n}\ntype T = 1;",
    'MAX 2-2, Box 3-13, open 4-11, shut 12-12, T 14-14',
  ],
  'a.vue': ['<script setup>\n  const count = ref(0);\n  function bump() {\n  }\n</script>', 'count 2-2, bump 3-4'],
  'a.py': [
    'class A:\n    def f(\n        self,\n    ):\n        """\ndef no():\n"""\n\nLIMIT = 1',
    'A 1-7, f 2-7, LIMIT 9-9',
  ],
  'a.go': ['type S struct {\n}\nfunc (s *S) Run() {\n\tx := 1\n}', 'S 1-2, Run 3-5'],
  'a.rs': ['pub struct S;\nimpl S {\n    pub(crate) async fn run() {\n    }\n}', 'S 1-1, run 3-4'],
  'A.java': [
    'public class A {\n  static final int MAX = 1;\n  public List<B> all() throws E {\n    return make(1);\n  }\n}',
    'A 1-6, MAX 2-2, all 3-5',
  ],
  'a.kt': ['data class A(val b: B)\nsuspend fun <T> List<T>.second(): T {\n}', 'A 1-1, second 2-3'],
  'a.scala': ['object A {\n  def run(b: B): C = b\n}', 'A 1-3, run 2-2'],
  'a.c': [
    '#define MAX 1\nint only(void);\nstatic char *\ncopy(char *a)\n{\n#if X\n  free(a);\n#endif\n}',
    'MAX 1-1, copy 4-9',
  ],
  'a.cpp': [
    'class A {\npublic:\n  int size() const { return 1; }\n};\nvoid A::grow(int n) {\n}',
    'A 1-4, size 3-3, grow 5-6',
  ],
  'A.cs': [
    'public class A\n{\n    public int Size { get; set; }\n    public async Task Run()\n    {\n    }\n}',
    'A 1-7, Size 3-3, Run 4-6',
  ],
  'a.rb': ['module M\n  def self.run(a)\n    1\n  rescue\n    2\n  end\nend', 'M 1-7, run 2-6'],
  'a.php': ['<?php\nfinal class A {\n  public static function run() {\n  }\n}', 'A 2-5, run 3-4'],
  'a.swift': ['struct A: B {\n  mutating func run() {\n  }\n}', 'A 1-4, run 2-3'],
  'a.dart': ['class A extends B {\n  Future<void> run() async {\n  }\n}', 'A 1-4, run 2-3'],
  'a.ex': ['defmodule Shop.Cart do\n  defp total(a) do\n  end\nend', 'Cart 1-4, total 2-3'],
  'a.sh': ['PORT=1\nstart_up() {\n  echo\n}', 'PORT 1-1, start_up 2-4'],
  'a.sql': ['CREATE TABLE IF NOT EXISTS shop."orders" (\n  id int\n);', 'orders 1-3'],
  'a.md': ['function no() {}', ''],
};

test('definitions have their names and lines in each language, with or without a BOM and CRLF', () => {
  for (const [path, [text, expected]] of Object.entries(DEFINITIONS)) {
    for (const saved of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`]) {
      assert.is(
        definitionsOf(path, saved)
          .map(({ name, start, end }) => `${name} ${start}-${end}`)
          .join(', '),
        expected,
        path,
      );
    }
  }
});

test('in any jumble of lines, definitions lie within the file and never overlap in part', () => {
  const lines = Object.values(DEFINITIONS).flatMap(([text]) => text.split('\n'));
  const property = fc.property(
    fc.constantFrom(...Object.keys(DEFINITIONS)),
    fc.array(fc.constantFrom(...lines), { size: 'medium' }),
    (path, rows) => {
      const found = definitionsOf(path, rows.join('\n'));
      return found.every(
        (a) =>
          a.start <= a.end &&
          a.end <= rows.length &&
          found.every((b) => b.start <= a.start || b.start >= a.end || b.end <= a.end),
      );
    },
  );
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test('a path tells the kind of a file', () => {
  const kinds = {
    source: [
      'src/a.ts',
      'src/build/plan.go',
      'src/main/java/com/example/A.java',
      'src/latest.py',
      'src/gallery/a.js',
      'a.css',
    ],
    test: ['a.test.js', 'pkg/a_test.go', 'tests/data.json', 'conftest.py', 'Shop.Tests/A.cs', 'spec/a_spec.rb'],
    prose: ['README.md', 'LICENSE', 'docs/a.rst'],
    config: ['package.json', '.github/workflows/ci.yml', 'vite.config.ts', 'Dockerfile', 'requirements.txt'],
    example: ['examples/a.js', 'src/A.stories.tsx', 'docs/conf.py', 'website/src/a.js'],
    generated: ['dist/a.js', 'a.min.js', 'package-lock.json', 'a.pb.go', 'vendor/a.go'],
    asset: ['logo.png', 'a.woff2'],
  };
  for (const [kind, paths] of Object.entries(kinds)) for (const path of paths) assert.is(kindOf(path), kind, path);
});

test.run();
