import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { FileHashes } from '../actors/workspace/file-hashes.ts';
import { Snapshot } from '../actors/workspace/snapshot.ts';
import { Summaries } from '../actors/workspace/summaries.ts';
import { globKey } from '../machines/contracts/inputs.ts';
import { fullOnly } from './support/matrix.js';
import { ADD, HALF, MATH, spec, withSample } from './support/sample.js';

const FILES = ['src/a.js', 'src/deep/b.js', 'src/package.json', 'links/c.js', '../out/d.js', '../spare/d.js'];
const LINKS = { 'links/one': '../../out/d.js', 'links/none': '../../out/e.js', 'links/all': '../../out' };
const glob = (cwd, more) => globKey({ cwd, include: ['**/*'], exclude: [], dot: false, ...more });
const KEYS = [
  ...['src/a.js', 'src/deep/b.js', 'src/a.ts', 'src/new/n.js', 'src/deep', 'links/one', 'links/none', 'links/all/d.js']
    .concat('../out/d.js')
    .flatMap((file) => [`file:${file}`, `path:${file}`, `stat:${file}`]),
  ...['src/a', 'src/deep/b', 'src/new/n', 'links/none', 'links/all/e'].map((stem) => `stem:${stem}`),
  ...['.', 'src/deep', 'src/new', 'links/all'].map((folder) => `dir:${folder}`),
  'manifest:src/package.json',
  'manifest:src/deep/package.json',
  'dotenv:src/deep/.env',
  'stamp:src/a.js',
  glob('src'),
  glob('src', { containing: 'two' }),
  glob('links'),
];

const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'ues-test-')));
test.after(() => fs.rmSync(home, { recursive: true }));

class Place {
  constructor() {
    const folder = fs.mkdtempSync(path.join(home, 'place-'));
    this.root = path.join(folder, 'root');
    this.store = path.join(folder, 'state', 'hashes');
    for (const file of FILES) this.write(file, file.includes('spare') ? 'two' : '{ }');
    for (const [link, target] of Object.entries(LINKS)) fs.symlinkSync(target, this.at(link));
  }

  at = (file) => path.join(this.root, file);
  move = (from, to) => fs.renameSync(this.at(from), this.at(to));

  write(file, text = 'two') {
    fs.mkdirSync(path.dirname(this.at(file)), { recursive: true });
    fs.writeFileSync(this.at(file), text);
  }

  /** As a new process would take it. */
  snapshot(hashes = new FileHashes(this.store)) {
    const { root, store } = this;
    return new Snapshot(1, { root, hashes, summaries: new Summaries(root, store) });
  }

  async digestOf(key, snapshot = this.snapshot()) {
    return (await snapshot.observe([key]))[0].digest;
  }

  /** A summary of one input. It is made again until its files are old enough to be marked. */
  async summarize(key) {
    const marks = () => fs.readdirSync(path.dirname(this.store)).filter((name) => name.endsWith('.marks')).length;
    fs.mkdirSync(path.dirname(this.store), { recursive: true });
    for (const before = marks(); ; await setImmediate()) {
      const snapshot = this.snapshot();
      const was = await this.digestOf(key, snapshot);
      const inputs = await new Summaries(this.root, this.store).keep(key, [key], [was], snapshot);
      const [[summary, holds]] = Object.entries(inputs);
      if (marks() > before) return { key, was, summary, holds };
    }
  }
}

const CHANGES = {
  nothing: () => {},
  'the same bytes': (place) => place.write('src/a.js', '{ }'),
  'other bytes under the old size and mtime'(place) {
    const { atime, mtime } = fs.statSync(place.at('src/a.js'));
    place.write('src/a.js');
    fs.utimesSync(place.at('src/a.js'), atime, mtime);
  },
  'a mode': (place) => fs.chmodSync(place.at('src/a.js'), 0o755),
  'a manifest': (place) => place.write('src/package.json', '{ "type": "module" }'),
  'a rival': (place) => place.write('src/a.ts'),
  'new settings': (place) => ['.env', 'package.json'].forEach((name) => place.write(`src/deep/${name}`, 'VITE_A=1')),
  'a new folder': (place) => place.write('src/new/n.js'),
  'a deletion': (place) => fs.rmSync(place.at('src/deep/b.js')),
  'a folder behind a new link'(place) {
    place.move('src', 'lib');
    fs.symlinkSync('lib', place.at('src'));
  },
  "a link's target": (place) => place.write('../out/d.js'),
  'a target for a dangling link': (place) => place.write('../out/e.js'),
  'no target for a link': (place) => fs.rmSync(place.at('../out/d.js')),
  'another folder behind a link'(place) {
    place.move('../out', '../gone');
    place.move('../spare', '../out');
  },
};

test('a summary holds just when its input is as it was, for each kind of input and of change', async () => {
  const places = Object.entries(CHANGES).map(([name, change]) => ({ name, change, place: new Place() }));
  const everChanged = new Set();
  for (const { name, change, place } of places) {
    const summaries = [];
    for (const key of KEYS) summaries.push(await place.summarize(key));
    change(place);
    for (const { key, was, summary, holds } of summaries) {
      const isSame = (await place.digestOf(key)) === was;
      if (!isSame) everChanged.add(key.split(':')[0]);
      assert.is((await place.digestOf(summary)) === holds, isSame, `${key}, after ${name}`);
    }
  }
  assert.equal(everChanged, new Set(KEYS.map((key) => key.split(':')[0])));
});

test('a remembered listing is that of the folder, after each kind of change', async () => {
  const keys = KEYS.filter((key) => key.startsWith('dir:'));
  const swap = (place) => {
    const { atime, mtime } = fs.statSync(place.at('src/deep'));
    fs.rmSync(place.at('src/deep/b.js'));
    fs.mkdirSync(place.at('src/deep/b.js'));
    fs.utimesSync(place.at('src/deep'), atime, mtime);
  };
  const changes = Object.entries({ ...CHANGES, 'a folder for a file, under the old mtime': swap });
  for (const [name, change, place] of changes.map((entry) => [...entry, new Place()])) {
    const hashes = new FileHashes(place.store);
    // Only a folder that is old enough is remembered.
    for (const key of keys) await place.summarize(key);
    await place.snapshot(hashes).observe(keys);
    change(place);
    assert.equal(await place.snapshot(hashes).observe(keys), await place.snapshot().observe(keys), name);
  }
});

test('a generation in which a summary held goes on seeing its inputs as listed, and is then not whole', async () => {
  const place = new Place();
  const { key, was, summary, holds } = await place.summarize('file:src/a.js');
  const snapshot = place.snapshot();
  assert.is(await place.digestOf(summary, snapshot), holds);
  place.write('src/a.js');
  assert.equal([await place.digestOf(key, snapshot), await snapshot.isWhole()], [was, false]);
});

fullOnly(test)(
  'without its list or its marks, a summary is a miss that runs nothing',
  withSample(async (sample) => {
    sample.write(MATH).commit();
    const verify = async () => JSON.parse((await sample.cli(['verify', '--json'])).stdout);
    await verify();
    const store = sample.path('.git/ues/v1/hashes');
    for (const ending of [/\.marks$/, /\.(?:marks|list)$/]) {
      for (const name of fs.readdirSync(store)) if (ending.test(name)) fs.truncateSync(path.join(store, name), 40);
      const { verdict, ran, reused } = await verify();
      assert.equal([verdict, ran, reused], ['PASS', [], [ADD, HALF]]);
    }
    sample.replace('src/math.js', 'a + b', 'a - b');
    assert.is((await verify()).verdict, 'FAIL');
  }),
);

test(
  "a failure under a valid receipt ends every work tree's summary",
  withSample(async (sample) => {
    // A file's time is no input, so this test can break under a valid receipt.
    const stamp = path.join(sample.home, 'stamp');
    fs.writeFileSync(stamp, '');
    sample.write({ 'test/time.test.js': spec('', `assert.ok(fs.statSync(${JSON.stringify(stamp)}).mtimeMs < 2e12);`) });
    sample.commit().git('worktree', 'add', '-q', '../second');
    const inSecond = async () => JSON.parse((await sample.cli(['verify', '--json'], { cwd: '../second' })).stdout);
    await sample.expect('PASS');
    assert.is((await inSecond()).verdict, 'PASS');
    fs.utimesSync(stamp, 3e9, 3e9);
    await sample.expect('FAIL', { release: true });
    assert.is((await inSecond()).verdict, 'FAIL');
  }),
);

test.run();
