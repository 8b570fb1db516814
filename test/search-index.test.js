// What is listed, and how the index follows the work tree.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { stemTerm } from '../machines/policy/search/terms.ts';
import { fullOnly } from './support/matrix.js';
import { filler, segmentsOf, withFiles } from './support/searching.js';

const FILES = {
  'src/cart.js': 'export function addItem(cart, item) {\n  return [...cart, item];\n}\n',
  'src/walrus.js': 'export const tusks = 2;\n',
};
const LISTED = ['.gitignore', 'package.json', 'src/cart.js', 'src/walrus.js'];

/** A listing is only kept once the file system's clock has ticked past the last change. */
async function keepListing(finder) {
  await setTimeout(30);
  await finder.listed();
}

for (const git of [true, false]) {
  test(
    `ignored, secret, special and escaping files are never listed ${git ? 'before the first commit' : 'without git'}`,
    withFiles(
      {
        ...FILES,
        'generated/out.js': 'x',
        'src/.gitignore': '*.tmp\n!kept.tmp\n',
        'src/a.tmp': 'x',
        'src/kept.tmp': 'x',
      },
      async (sample, open) => {
        const odd = ['app/[id]/a b.js', 'src/-rf "x"\n.js', 'src/数据.js'];
        sample.write({ '.env': 'KEY=quokka', 'keys/site.pem': 'quokka', '../outside/o.js': 'quokka' });
        sample.write(Object.fromEntries(odd.map((file) => [file, 'export const odd = 1;\n'])));
        sample.link('to-secret.js', '.env').link('to-outside.js', '../outside/o.js').link('out', '../outside');
        sample.link('to-ignored.js', 'generated/out.js').link('loop.js', 'loop.js').link('alias.js', 'src/cart.js');
        execFileSync('mkfifo', [sample.path('src/pipe.js')]);
        const expected = [...LISTED, ...odd, 'alias.js', 'src/.gitignore', 'src/kept.tmp'];
        assert.equal(
          await (await open()).listed(),
          expected.sort((a, b) => (a < b ? -1 : 1)),
        );
        if (!git) return;
        const holds = (word) =>
          segmentsOf(sample).some((file) =>
            fs.readFileSync(file).includes(Buffer.from(Uint32Array.of(stemTerm(word)).buffer)),
          );
        assert.equal([holds('tusks'), holds('quokka')], [true, false]);
      },
      { git },
    ),
  );
}

fullOnly(test)(
  'submodules are listed; deleted files, linked work trees and a folder that became a link are not',
  withFiles(
    { ...FILES, 'lib/o.js': 'x', 'old.js': 'x', '../outside/o.js': 'quokka', '../inner/inner.js': 'x' },
    async (sample, open) => {
      for (const args of [
        ['init', '-q'],
        ['add', '-A'],
        ['commit', '-qm', 'Start'],
      ])
        sample.git('-C', '../inner', ...args);
      sample.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', '../inner', 'inner');
      sample.commit().remove('old.js').remove('lib').link('lib', '../outside').write({ 'inner/new.js': 'x' });
      sample.git('worktree', 'add', '-q', '--detach', 'copy');
      const expected = ['.gitignore', '.gitmodules', 'inner/inner.js', 'inner/new.js', ...LISTED.slice(1)];
      assert.equal(await (await open()).listed(), expected);
    },
  ),
);

fullOnly(test)(
  'a project in a subfolder, or in a folder that the repository ignores, lists its own files',
  withFiles(
    { ...FILES, 'app/package.json': '{}', 'app/a.js': 'x', 'generated/package.json': '{}', 'generated/b.js': 'x' },
    async (sample, open) => {
      sample.commit();
      assert.equal(await (await open('app')).listed(), ['a.js', 'package.json']);
      assert.equal(await (await open('generated')).listed(), ['b.js', 'package.json']);
    },
  ),
);

fullOnly(test)(
  'a resident listing follows new files, empty folders, ignore rules and the staging area',
  withFiles({ ...FILES, 'generated/out.js': 'x' }, async (sample, open) => {
    fs.mkdirSync(sample.commit().path('empty/deep'), { recursive: true });
    const finder = await open();
    const changes = [
      ['empty/deep/new.js', true, () => sample.write({ 'empty/deep/new.js': 'x' })],
      ['empty/deep/new.js', false, () => fs.appendFileSync(sample.path('.gitignore'), 'new.js\n')],
      ['src/more.js', true, () => sample.write({ 'src/more.js': 'x' })],
      ['src/more.js', false, () => sample.write({ '.git/info/exclude': 'more.js\n' })],
      ['generated/out.js', true, () => sample.git('add', '-f', 'generated/out.js')],
      ['src/cart.js', false, () => sample.remove('src/cart.js')],
    ];
    for (const [file, isListed, change] of changes) {
      await keepListing(finder);
      change();
      assert.is((await finder.listed()).includes(file), isListed, String(change));
    }
  }),
);

test(
  'one edit indexes one file and leaves the rest in place, even when size and mtime stay',
  withFiles({ ...FILES, ...filler(40, 90) }, async (sample, open) => {
    const [first, second] = [await open(), await open()];
    assert.is((await first.search('tusks')).indexed, 44);
    assert.is((await second.search('tusks')).indexed, 0);
    const before = segmentsOf(sample);
    const file = sample.path('src/walrus.js');
    for (const word of ['flaps', 'whisk', 'blubs']) {
      fs.writeFileSync(file, `export const ${word} = 2;\n`);
      fs.utimesSync(file, 1e9, 1e9);
      const { indexed, files } = await first.search(word);
      assert.equal([indexed, files[0].path, files[0].reason], [1, 'src/walrus.js', `defines ${word}; matches ${word}`]);
      assert.is((await second.search(word)).indexed, 0);
    }
    assert.equal(
      segmentsOf(sample).filter((name) => before.includes(name)),
      before,
    );
    assert.is(segmentsOf(sample).length, before.length + 1);
  }),
);

fullOnly(test)(
  'a damaged index is rebuilt, and processes may build it at once',
  withFiles(FILES, async (sample, open) => {
    const runs = await Promise.all([1, 2].map(() => sample.cli(['context', 'the tusks', '--risk', 'high', '--json'])));
    for (const { stdout } of runs) assert.is(JSON.parse(stdout).files[0].path, 'src/walrus.js');
    const damages = [(bytes) => bytes.subarray(0, 40), (bytes) => bytes.fill(7, bytes.length - 4), () => ''];
    for (const damage of damages) {
      for (const file of segmentsOf(sample)) fs.writeFileSync(file, damage(fs.readFileSync(file)));
      const { indexed, files } = await (await open()).search('tusks');
      assert.equal([indexed, files[0].path, segmentsOf(sample).length], [4, 'src/walrus.js', 1]);
    }
  }),
);

fullOnly(test)(
  'after any edits, the index answers as a new one does, and stays in few pieces',
  withFiles(FILES, async (sample, open) => {
    const words = fc.array(fc.constantFrom('otter', 'heron', 'badger', 'parseStoat', '\n', '海狸'), { maxLength: 30 });
    const edits = fc.sample(fc.tuple(fc.nat(13), fc.option(words)), { seed: 7, numRuns: 40 });
    const query = 'otter heron parseStoat 海狸';
    const resident = await open();
    await resident.search(query);
    for (const [number, text] of edits) {
      const file = `src/f${number}.js`;
      if (text) sample.write({ [file]: text.join(' ') });
      else fs.rmSync(sample.path(file), { force: true });
      assert.is((await resident.search(query)).indexed, text ? 1 : 0);
    }
    assert.ok(segmentsOf(sample).length <= 9);
    const { files } = await resident.search(query);
    fs.rmSync(path.dirname(segmentsOf(sample)[0]), { recursive: true });
    assert.equal((await (await open()).search(query)).files, files);
  }),
);

test.run();
