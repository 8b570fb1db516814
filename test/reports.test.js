import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { readReport } from '../machines/policy/reports.ts';

const test = suite('reports');

// Each sample is cut from the tool's real output: name, output, tests run, and the finding's test, message and place.
const FAILURES = [
  [
    'pytest',
    '=== FAILURES ===\n____ TestA.test_bad ____\n\n>     assert 1 + 1 == 3\nE     assert (1 + 1) == 3\n\ntest_a.py:5: AssertionError\n=== short test summary info ===\nFAILED test_a.py::TestA::test_bad - assert (1 + 1) == 3\n=== 1 failed, 1 passed in 2.66s ===\n',
    2,
    'TestA.test_bad',
    'assert (1 + 1) == 3',
    'test_a.py:5',
  ],
  [
    'go',
    '--- FAIL: TestBad (0.00s)\n    --- FAIL: TestBad/sub (0.00s)\n        a_test.go:3: got 1, want 2\nFAIL\nFAIL\tm/a\t0.003s\n?   \tm/b\t[no test files]\nFAIL\n',
    undefined,
    'TestBad/sub',
    'got 1, want 2',
    'm/a/a_test.go:3',
  ],
  [
    'go, after a panic',
    '--- FAIL: TestBad (0.00s)\npanic: boom\n\ngoroutine 7 [running]:\ntesting.tRunner()\n\t/go/src/testing/testing.go:9 +0x2\nm/a.Add(...)\n\t/p/a/a.go:2\nFAIL\tm/a\t0.003s\nFAIL\n',
    undefined,
    'TestBad',
    'panic: boom',
    '/p/a/a.go:2',
  ],
  [
    'cargo',
    "---- bad stdout ----\n\nthread 'bad' (8429) panicked at src/lib.rs:2:19:\nassertion failed\n\nfailures:\n    bad\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored\n\nerror: test failed, to rerun pass `--lib`\n",
    2,
    'bad',
    'assertion failed',
    'src/lib.rs:2:19',
  ],
  [
    'mocha',
    '  sum\n    1) bad\n\n  1 passing (7ms)\n  1 failing\n\n  1) sum\n       bad:\n\n      AssertionError: 1 == 2\n      at Context.<anonymous> (m.js:1:79)\n',
    2,
    'sum bad',
    'AssertionError: 1 == 2',
    'm.js:1:79',
  ],
  [
    'AVA',
    '  ✔ bad\n  ✘ [fail]: bad sum Error thrown in test\n  ─\n\n  bad sum\n\n  test.js:26\n\n   26:   t.true(no);\n\n  Value is not `true`:\n\n  false\n\n  › file://test.js:26:8\n\n  ─\n\n  1 test failed\n  1 test skipped\n',
    1,
    'bad sum',
    'Value is not `true`:\nfalse',
    'test.js:26',
  ],
  [
    'uvu',
    '  \x1b[41m FAIL \x1b[49m "bad"\n    Expected equal\n    at assert (/p/node_modules/uvu/assert/index.js:33:8)\n    at Object.handler (/p/u.js:1:89)\n\n  Total:     2\n  Passed:    1\n  Skipped:   0\n  Duration:  3.38ms\n',
    2,
    'bad',
    'Expected equal',
    '/p/u.js:1:89',
  ],
  [
    'tape',
    '# sums\nok 1 good\nnot ok 2 bad\n  ---\n    operator: equal\n    at: Test.<anonymous> (/p/t.js:1:37)\n  ...\n\n1..2\n# tests 2\n# pass  1\n# fail  1\n',
    2,
    'sums: bad',
    'operator: equal',
    '/p/t.js:1:37',
  ],
  [
    'node:test TAP',
    "not ok 1 - bad\n  ---\n  location: '/p/n.js:1:102'\n  error: '1 == 2'\n  ...\nnot ok 2 - later # TODO\n1..2\n# tests 2\n# pass 0\n# fail 1\n# todo 1\n",
    1,
    'bad',
    '1 == 2',
    '/p/n.js:1:102',
  ],
  [
    'node:test spec',
    '✖ bad (1.1ms)\nℹ tests 1\nℹ pass 0\nℹ fail 1\n\n✖ failing tests:\n\ntest at n.js:1:102\n✖ bad (1.1ms)\n  Error: no\n      at TestContext.<anonymous> (/p/n.js:1:120)\n',
    1,
    'bad',
    'Error: no',
    '/p/n.js:1:120',
  ],
  [
    'vitest',
    ' FAIL  v.spec.mjs > bad\nAssertionError: expected 1 to be 2\n ❯ v.spec.mjs:1:125\n⎯⎯[1/1]⎯\n\n Test Files  1 failed (1)\n      Tests  1 failed | 1 passed (2)\n   Duration  430ms\n',
    2,
    'v.spec.mjs > bad',
    'AssertionError: expected 1 to be 2',
    'v.spec.mjs:1:125',
  ],
  [
    'jest',
    '  ● sum › bad\r\n\r\n    Expected: 2\r\n\r\n    > 1 | code\r\n      at Object.toBe (j.test.js:1:65)\r\n\r\nTest Suites: 1 failed, 1 total\r\nTests:       1 failed, 1 passed, 2 total\r\nTime:        0.45 s\r\n',
    2,
    'sum › bad',
    'Expected: 2',
    'j.test.js:1:65',
  ],
  [
    'tsc',
    'e.ts:1:7 - error TS2322: Not a number.\n\nFound 1 error in e.ts:1\n',
    undefined,
    'TS2322',
    'Not a number.',
    'e.ts:1:7',
  ],
  [
    'eslint',
    '/p/l.js\n  1:1  error    Unexpected debugger  no-debugger\n  2:5  warning  Unused    no-unused-vars\n\n✖ 2 problems (1 error, 1 warning)\n',
    undefined,
    'no-debugger',
    'Unexpected debugger',
    '/p/l.js:1:1',
  ],
  [
    'oxlint',
    '  x eslint(no-debugger): Not allowed\n   ,-[l.js:1:1]\n\nFound 0 warnings and 1 error.\nFinished in 33ms\n',
    undefined,
    'eslint(no-debugger)',
    'Not allowed',
    'l.js:1:1',
  ],
];
for (const [tool, output, testCount, ...finding] of FAILURES) {
  test(`reads a failure of ${tool}`, () => {
    const report = readReport(output);
    const findings = report.findings.map((one) => [one.test, one.message, Object.values(one.location).join(':')]);
    assert.equal({ ...report, findings }, { findings: [finding], testCount, missingTool: undefined, failed: true });
  });

  test(`does not fail a passing run that prints a failure of ${tool}`, () => {
    for (const ending of ['# tests 4\n# pass 4\n# fail 0\n', 'all fine\n', '  4 tests passed\n']) {
      assert.is(readReport(`${output}\n${ending}`).failed, false);
    }
  });
}

// These tools print no summary that counts as a report: their exit status alone says that they failed.
const WITHOUT_SUMMARY = [
  [
    '\n  a.js:3:7\n  ⚠   1:1  Later.    no-todo\n  ✖  13:7  No == here.  eqeqeq\n\n  1 warning\n  1 error\n',
    { test: 'eqeqeq', message: 'No == here.', location: { file: 'a.js', line: 13, column: 7 } },
  ],
  [
    'a.ts:1:1 lint/style/useConst ━━━\n\n  ! Only a warning.\n\na.ts:5:1 lint/suspicious/noDebugger  FIXABLE  ━━━\n\n  × No debugger.\n\nlint ━━━\n\n  × Some errors were emitted.\n',
    { test: 'lint/suspicious/noDebugger', message: 'No debugger.', location: { file: 'a.ts', line: 5, column: 1 } },
  ],
  [
    '[warn] src/z.ts\n[warn] Code style issues found in the above file. Run Prettier with --write to fix.\n',
    {
      test: 'format',
      message: 'It is not formatted. Run prettier --write on src/z.ts.',
      location: { file: 'src/z.ts' },
    },
  ],
  [
    'ERROR: Coverage for lines (50%) does not meet global threshold (90%)\n',
    { test: 'coverage of lines', message: 'Coverage for lines (50%) does not meet global threshold (90%)' },
  ],
  [
    './t\nt: Assertion failed.\nmake: *** [Makefile:2: test] Aborted\n',
    { test: 'make test', message: 't: Assertion failed.\nAborted', location: { file: 'Makefile', line: 2 } },
  ],
];
for (const [output, finding] of WITHOUT_SUMMARY) {
  test(`reads the failure "${finding.test}"`, () => assert.equal(readReport(output).findings, [finding]));
}

const COUNTS = [
  ['=== no tests ran in 0.01s ===', 0],
  ['2 deselected in 2.56s', 0],
  ['3 passed, 1 skipped, 2 warnings in 0.1s', 3],
  ['?   \tm/b\t[no test files]\nok  \tm/a\t0.002s [no tests to run]\n', 0],
  ['ok  \tm/a\t0.002s\n?   \tm/b\t[no test files]\n', undefined],
  [
    'test result: ok. 2 passed; 0 failed; 1 ignored\ntest result: ok. 3 passed; 0 failed;\ntest result: ok. 0 passed; 0 failed;',
    5,
  ],
  ['  ─\n\n  2 tests passed\n  1 known failure\n', 3],
  ['  ─\n\n  2 tests skipped\n', 0],
  ['  0 passing (1ms)\n', 0],
  ['  0 passing (1ms)\nother output\n', undefined],
  ["make: Nothing to be done for 'test'.", 0],
  ['No tests found, exiting with code 0', 0],
  ['✖ 1 problem (0 errors, 1 warning)', undefined],
  ['', undefined],
];
for (const [output, testCount] of COUNTS) {
  test(`counts ${JSON.stringify(output)}`, () => {
    assert.equal(readReport(output), { findings: [], testCount, missingTool: undefined, failed: false });
  });
}

const MISSING = [
  ['sh: 1: foo: not found', 'foo'],
  ['/bin/bash: line 1: foo: command not found', 'foo'],
  ['/usr/bin/python3: No module named pytest', 'pytest'],
  ['make: foo: No such file or directory\nmake: *** [Makefile:4: test] Error 127', 'foo'],
  ["E   ModuleNotFoundError: No module named 'app'", undefined],
  ['sh: 1: foo: not found\n  0 passing (1ms)\n  1 failing\n', undefined],
];
for (const [output, tool] of MISSING) {
  test(`finds the missing tool in ${JSON.stringify(output)}`, () => assert.is(readReport(output).missingTool, tool));
}

test.run();
