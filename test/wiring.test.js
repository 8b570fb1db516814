// What becomes of a host's wiring after `ues init`.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { initHost } from '../dist/index.js';
import { withSample } from './support/sample.js';

const CLAUDE = '.claude/settings.json';
const init = (sample, host, remove) => initHost({ root: sample.root, env: sample.env, host, remove });

test(
  '--remove keeps a file that was there before, however little it held',
  withSample(async (sample) => {
    for (const [host, file, text] of [
      ['claude', CLAUDE, '{}\n'],
      ['cursor', '.cursor/hooks.json', '{ "version": 1 }\n'],
    ]) {
      await init(sample.write({ [file]: text }), host);
      await init(sample, host, true);
      assert.is(sample.read(file), text);
    }
  }),
);

test(
  'doctor names wiring that a host would pass over in silence, and runs none of it',
  withSample(async (sample) => {
    async function found(env) {
      const { checkups } = await (await sample.supervisor()).doctor({ env: { ...sample.env, ...env } });
      return checkups
        .flatMap(({ topic, level, message }) => (topic === 'hosts' ? `${level} ${message}` : []))
        .join('\n');
    }
    const wire = (event, command, more) =>
      sample.write({ [CLAUDE]: JSON.stringify({ hooks: { [event]: [{ hooks: [{ command }] }] }, ...more }) });
    sample.write({ '.gemini/settings.json': '{', '.pi/settings.json': '{"packages":["git:host/ues-runtime"]}' });
    assert.match(await found(), /^ok No host is wired/);
    await init(sample, 'claude');
    assert.match(await found({ UES_DISABLE: '1' }), /^ok Claude Code is wired.*\nwarning UES_DISABLE/);

    wire('Stop', `node '${sample.home}/moved away/cli.cjs' hook claude`);
    sample.write({ '.pi/settings.json': '{"packages":["../node_modules/ues-runtime"]}' });
    assert.match(await found(), /^problem Pi .*Run ues init pi.\nproblem .*moved away\/cli.cjs does not exist/);
    wire('PreToolUse', 'ues hook claude', { disableAllHooks: true });
    assert.match(await found({ PATH: sample.home }), /not on the PATH[^]*no Stop hook[^]*switches all hooks off/);
    wire('Stop', `echo ran >> ${sample.runLog}; npx ues hook claude`);
    await found();
    assert.equal(sample.takeRunLog(), []);
  }),
);

test.run();
