// The real pytest, go and cargo: a proof, its reuse, and a failure that can be found and rerun alone.
import { spawnSync } from 'node:child_process';
import { statSync, utimesSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { fullOnly } from './support/matrix.js';
import { installed, missingProgram, testUnless } from './support/runners.js';
import { MATH, withSample } from './support/sample.js';

const test = suite('toolchains');

// Version managers find their toolchains through the real home folder.
const ENV = {
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? path.join(os.homedir(), '.rustup'),
  GOCACHE: process.env.GOCACHE ?? path.join(os.tmpdir(), 'ues-test-go-cache'),
  GOPROXY: 'off',
  GOTOOLCHAIN: 'local',
  CGO_ENABLED: '0',
};

const TOOLCHAINS = {
  pytest: {
    source: 'calc.py',
    files: {
      'pytest.ini': '[pytest]\npythonpath = .\n',
      'calc.py': 'def add(a, b):\n    return a + b\n',
      'tests/test_calc.py':
        'import pytest\nfrom calc import add\nclass TestAdd:\n    @pytest.mark.parametrize("b", [0, 2.5])\n    def test_add(self, b):\n        assert add(1, b) == 1 + b\n',
    },
    failure: ['TestAdd.test_add[2.5]', 'tests/test_calc.py', 6],
    alone: /\b1 failed in /,
  },
  go: {
    source: 'calc/calc.go',
    files: {
      'go.mod': 'module example.com/calc\n\ngo 1.18\n',
      'calc/calc.go': 'package calc\nfunc Add(a, b int) int { return a + b }\n',
      'calc/calc_test.go':
        'package calc\nimport "testing"\nfunc TestOther(t *testing.T) { println("other") }\nfunc TestAdd(t *testing.T) {\nt.Run("1 + 2", func(t *testing.T) { if Add(1, 2) != 3 { t.Error("no") } })\n}\n',
    },
    failure: ['TestAdd/1_+_2', 'calc/calc_test.go', 5],
    alone: /^--- FAIL: TestAdd /,
  },
  cargo: {
    source: 'src/lib.rs',
    files: {
      'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs':
        'pub fn add(a: i32, b: i32) -> i32 { a + b }\n#[test] fn other() {}\n#[test] fn sums() { assert_eq!(add(1, 2), 3); }\n',
    },
    failure: ['sums', 'src/lib.rs', 3],
    alone: /0 passed; 1 failed/,
  },
};

for (const [program, { source, files, failure, alone }] of Object.entries(TOOLCHAINS)) {
  const body = async (sample) => {
    Object.assign(sample.env, ENV);
    await sample.remove('package.json').write(files).expect('PASS');
    assert.equal((await sample.expect('PASS')).ran, []);
    const { failures } = await sample.replace(source, 'a + b', 'a - b').expect('FAIL');
    assert.equal(
      failures.map(({ test: name, location }) => [name, location.file, location.line]),
      [failure],
    );
    const rerun = spawnSync(failures[0].rerun, { shell: true, cwd: sample.root, env: sample.env, encoding: 'utf8' });
    assert.match(rerun.stdout, alone);
  };
  testUnless(missingProgram(program), test, `${program} is proven, reused, and rerun by test`, withSample(body));
}

testUnless(
  missingProgram('python3'),
  test,
  'Python does not run the bytecode of an earlier edit in the same second',
  withSample(async (sample) => {
    const source = path.join(sample.root, 'calc.py');
    sample.write({ 'calc.py': 'two = 1 + 1\n', 'check.py': 'import calc\nassert calc.two == 2\n' });
    await sample.scripts({ test: 'python3 check.py' }).expect('PASS');
    assert.ok(statSync(path.join(sample.root, '__pycache__')));
    const { atime, mtime } = statSync(source);
    sample.replace('calc.py', '+', '-');
    utimesSync(source, atime, mtime);
    await sample.expect('FAIL');
  }),
);

fullOnly(testUnless)(
  missingProgram('make'),
  test,
  'what make built from an edit does not make a failure look old',
  withSample(async (sample) => {
    const Makefile = 'test: generated\n\tsh generated\ngenerated: check.sh\n\tcp check.sh generated\n';
    sample.remove('package.json').write({ Makefile, 'check.sh': 'true\n' }).commit();
    const { failures } = await sample.write({ 'check.sh': 'echo broken; false\n' }).expect('FAIL');
    assert.equal([failures[0].status, failures[0].message], ['new', 'broken\nError 1']);
  }),
);

fullOnly(testUnless)(
  missingProgram('make'),
  test,
  'a pass of an old build, which make keeps for a file put back with an old mtime, is no proof',
  withSample(async (sample) => {
    const Makefile = 'test: generated\n\tsh generated\ngenerated: check.sh\n\tcp check.sh generated\n';
    const stamp = (time) => utimesSync(sample.path('check.sh'), time, time);
    await sample.remove('package.json').write({ Makefile, 'check.sh': 'true\n' }).expect('PASS');
    sample.write({ 'check.sh': 'false\n' });
    stamp(new Date(0));
    for (const release of [false, true]) {
      const { reasons } = await sample.expect('UNVERIFIED', { release });
      assert.match(reasons[0].message, 'make may have tested an old build: check.sh changed');
    }
    stamp(new Date());
    await sample.expect('FAIL');
  }),
);

fullOnly(test)(
  'installed Python packages that git does not ignore are not reported as edits',
  withSample(async (sample) => {
    sample.write(MATH).commit().write({ '.venv/lib/python3/site-packages/a.py': 'a = 1  # type: ignore\n' });
    assert.equal((await sample.expect('PASS')).notes, []);
  }),
);

fullOnly(test)(
  'a cache that a first run creates does not discard that run',
  withSample(async (sample) => {
    sample.write({ 'check.sh': 'mkdir -p src/__pycache__\n', 'src/a.py': '' }).scripts({ test: 'sh check.sh' });
    const { code, stderr } = await sample.commit().cli(['verify']);
    assert.equal([code, stderr.includes('discarded')], [0, false]);
  }),
);

test(
  'a failure of a whole Node command is placed by a path from the root, and names its cause',
  withSample(async (sample) => {
    sample.install('uvu', installed('uvu')).scripts({ test: 'uvu test' });
    sample.write({
      'test/a.js': "import { test } from 'uvu';\ntest('a', () => { throw new Error('no'); });\ntest.run();",
    });
    assert.is((await sample.expect('FAIL')).failures[0].location.file, 'test/a.js');

    sample.write({ 'check.sh': 'node --test --test-reporter=spec test/a.js', 'test/a.js': "import './gone.js';" });
    const [{ test: name, message }] = (await sample.scripts({ test: 'sh check.sh' }).expect('FAIL')).failures;
    assert.equal([name, /Cannot find module/.test(message)], ['test/a.js', true]);
  }),
);

test(
  'a crash is shown without the code of Node or of the recorder',
  withSample(async (sample) => {
    sample.write({ 'check.cjs': "require('./gone.cjs');" }).scripts({ test: 'node check.cjs' });
    const [{ message }] = (await sample.expect('FAIL')).failures;
    assert.match(message, /^Error: Cannot find module '.\/gone.cjs'/);
    assert.not.match(message, 'recorder');
  }),
);

test.run();
