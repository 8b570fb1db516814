import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { initHost } from '../dist/index.js';
import { fullOnly, rounds } from './support/matrix.js';
import { CLI, MATH, withSample } from './support/sample.js';

const FILES = {
  pi: '.pi/settings.json',
  claude: '.claude/settings.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
  cursor: '.cursor/hooks.json',
};
const CLAUDE = FILES.claude;
const init = (sample, host, more) => initHost({ root: sample.root, env: sample.env, host, ...more });

function parsed(text) {
  const errors = [];
  const value = parse(text.replace(/^\uFEFF/, ''), errors, { allowTrailingComma: true });
  assert.equal(errors, [], text);
  return JSON.parse(JSON.stringify(value));
}

test(
  'each host is wired in its own format, once, and --remove leaves nothing',
  withSample(async (sample) => {
    sample.write(MATH).commit();
    const written = {};
    for (const [host, file] of Object.entries(FILES)) {
      assert.is((await init(sample, host)).change, 'added');
      const text = sample.read(file);
      written[host] = JSON.parse(text);
      assert.equal([(await init(sample, host)).change, sample.read(file)], ['kept', text]);
      assert.is((await init(sample, host, { remove: true })).change, 'removed');
      assert.is((await init(sample, host, { remove: true })).change, 'absent');
      assert.not.ok(fs.existsSync(path.dirname(sample.path(file))), host);
    }
    const command = (host) => `node ${CLI} hook ${host}`;
    assert.equal(written.pi, { packages: [path.resolve(CLI, '../..')] });
    for (const host of ['claude', 'codex'])
      assert.equal(written[host].hooks.Stop, [{ hooks: [{ type: 'command', command: command(host), timeout: 600 }] }]);
    assert.is(written.gemini.hooks.AfterAgent[0].hooks[0].timeout, 60_000);
    assert.equal(
      [written.cursor.version, written.cursor.hooks.stop],
      [1, [{ command: command('cursor'), timeout: 60 }]],
    );
  }),
);

test(
  'the command shows what runs in the background, and uses a ues that is on the PATH',
  withSample(async (sample) => {
    sample.write(MATH).scripts({ pretest: 'npm run build', build: 'tsc', test: 'node --test' });
    await init(sample, 'claude');
    sample.link('../bin/ues', CLI);
    sample.env.PATH += `:${sample.home}/bin`;
    const { code, stdout } = await sample.cli(['init', 'claude'], { cwd: 'src' });
    assert.is(code, 0);
    assert.match(stdout, /Tested: ues hook claude\n/);
    assert.match(stdout, /pretest +not in the background: it writes files\n.*test +in the background: only while/);
    assert.equal(
      JSON.parse(sample.read(CLAUDE)).hooks.Stop.flatMap(({ hooks }) => hooks.map((one) => one.command)),
      ['ues hook claude'],
    );
  }),
);

fullOnly(test)(
  'broken settings, an unknown host and wiring that does not work change nothing',
  withSample(async (sample) => {
    for (const [text, cause] of [
      ['{ "hooks": ', /settings.json.*Nothing was changed/],
      ['{ "hooks": [] }', /"hooks" must be an object/],
      ['{ "hooks": { "Stop": {} } }', /"hooks.Stop" must be an array/],
    ]) {
      sample.write({ [CLAUDE]: text });
      assert.match((await init(sample, 'claude').catch((error) => error)).message, cause);
      assert.is(sample.read(CLAUDE), text);
    }
    const unknown = await sample.cli(['init', 'nobody']);
    assert.equal([unknown.code, /The hosts are pi, claude/.test(unknown.stderr)], [3, true]);

    sample.write({ [CLAUDE]: '{ "model": "a" }', '../bin/node': '#!/bin/sh\necho too old >&2; exit 1' });
    fs.chmodSync(sample.path('../bin/node'), 0o755);
    const error = await init(sample, 'claude', { env: { PATH: `${sample.home}/bin` } }).catch((thrown) => thrown);
    assert.match(error.message, /does not work.*too old/);
    assert.is(sample.read(CLAUDE), '{ "model": "a" }');
  }),
);

fullOnly(test)(
  "a hook of the user's that shares an entry with ours stays",
  withSample(async (sample) => {
    const own = { type: 'command', command: 'notify' };
    const entry = (...hooks) => ({ hooks: { Stop: [{ hooks }] } });
    sample.write({ [CLAUDE]: JSON.stringify(entry({ type: 'command', command: 'npx ues hook claude' }, own)) });
    await init(sample, 'claude', { remove: true });
    assert.equal(JSON.parse(sample.read(CLAUDE)), entry(own));
  }),
);

fullOnly(test)(
  'comments, a byte-order mark, line endings and indentation are kept, and --remove restores every byte',
  withSample(async (sample) => {
    const mine = [{ hooks: [{ type: 'command', command: 'notify' }] }];
    const layouts = fc.record({
      value: fc.constantFrom({ model: 'a' }, { hooks: { Stop: mine }, env: {} }, { a: [1], hooks: { Other: mine } }),
      indent: fc.constantFrom('', '  ', '    ', '\t'),
      eol: fc.constantFrom('\n', '\r\n'),
      mark: fc.constantFrom('', '\uFEFF'),
      comment: fc.constantFrom('', ' // why, not ] }', ' /* why */'),
      hasTrailingCommas: fc.boolean(),
    });
    const holds = async ({ value, indent, eol, mark, comment, hasTrailingCommas }) => {
      const plain = JSON.stringify(value, null, indent).replaceAll(/(?<=[^,[{])(?=\n)/g, hasTrailingCommas ? ',' : '');
      const text = mark + `${plain}\n`.replaceAll('\n', comment + eol);
      sample.write({ [CLAUDE]: text });
      await init(sample, 'claude');
      const wired = sample.read(CLAUDE);
      assert.equal(parsed(wired).hooks.Stop.slice(0, -1), value.hooks?.Stop ?? []);
      assert.is(wired.split('why').length, text.split('why').length);
      assert.ok(wired.startsWith(`${mark}{`) && !wired.replaceAll(eol, '').includes('\n'));
      if (indent) assert.match(wired, `${eol}${indent.repeat(2)}"PreToolUse": [${eol}${indent.repeat(3)}{`);
      await init(sample, 'claude', { remove: true });
      assert.is(sample.read(CLAUDE), text);
    };
    await fc.assert(fc.asyncProperty(layouts, holds), { seed: 1, numRuns: rounds(6, 16) });
  }),
);

test.run();
