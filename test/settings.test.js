// No test here gives a key with DeepSeek's address, so even a fault in the product could not reach it.
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { createSupervisor } from '../dist/index.js';
import { readSettings } from '../runtime/settings.ts';
import { startAdvisorServer } from './support/advisor-server.js';
import { fullOnly } from './support/matrix.js';
import { MATH, withSample } from './support/sample.js';

const test = suite('settings');
const DEEPSEEK = 'https://api.deepseek.com';
const FILE = '../.config/ues/settings.json';

async function statusOf(sample, env, settings) {
  const supervisor = await createSupervisor({ root: sample.root, env: { ...sample.env, ...env }, settings });
  return await supervisor.advisor.status().finally(() => supervisor.close());
}

const inSample = (name, body) =>
  test(
    name,
    withSample((sample) => body(sample.write(MATH))),
  );

inSample('the advisor is off by default, and a key is not consent', async (sample) => {
  const { mode, provider, model, address, notes } = await statusOf(sample);
  assert.equal([mode, provider, model, address, notes], ['off', 'api', 'deepseek-flash', DEEPSEEK, []]);

  const server = await startAdvisorServer();
  const status = await statusOf(sample, { ...server.env, DEEPSEEK_API_KEY: 'not-consent-4711' }).finally(() =>
    server.close(),
  );
  assert.equal([status.mode, server.requests], ['off', []]);
  assert.not.match(JSON.stringify(status), 'not-consent');
});

inSample('options come before variables, and variables before the file', async (sample) => {
  sample.write({ [FILE]: '{ "advisorModel": "filed", "advisorContextTokens": 9000 }' });
  const env = { UES_ADVISOR_MODEL: 'varied' };
  assert.is((await statusOf(sample, { UES_ADVISOR_MODEL: ' ' })).model, 'filed');
  assert.is((await statusOf(sample, env)).model, 'varied');
  const status = await statusOf(sample, env, { advisorModel: 'opted' });
  assert.equal([status.model, status.contextTokens.value], ['opted', 9000]);

  sample.write({ '../elsewhere/ues/settings.json': '{ "advisorModel": "moved" }' });
  assert.is((await statusOf(sample, { XDG_CONFIG_HOME: sample.path('../elsewhere') })).model, 'moved');
});

fullOnly(inSample)('the file is read as people save it', async (sample) => {
  const text = '\uFEFF// Mine\r\n{\r\n  "$schema": "x", /* a model */\r\n  "advisorModel": "saved",\r\n}\r\n';
  for (const [content, model] of [
    [text, 'saved'],
    [Buffer.from(text, 'utf16le'), 'saved'],
    [Buffer.from(text, 'utf16le').swap16(), 'saved'],
    ['// Nothing yet\n', 'deepseek-flash'],
  ]) {
    const status = await statusOf(sample.write({ [FILE]: content }));
    assert.equal([status.model, status.address, status.notes], [model, DEEPSEEK, []]);
  }
});

inSample('an invalid value is named in the verdict, and yields the default', async (sample) => {
  sample.write({ [FILE]: '{ "advisorMode": "force", "advisorTimeoutMs": -1 }' });
  Object.assign(sample.env, { UES_WEB_REASONING_MODE: 'of', UES_REASONING_MODE: 'sk-misplaced' });
  const { verdict, notes } = JSON.parse((await sample.cli(['verify', '--json'])).stdout);
  assert.is(verdict, 'PASS');
  assert.match(notes.join('\n'), /^UES_WEB_REASONING_MODE must be one of off, auto, force\. Using "off" instead\.$/m);
  assert.match(notes.join('\n'), /^UES_REASONING_MODE must be .* Using "balanced" instead\.$/m);
  assert.match(notes.join('\n'), /settings\.json: advisorTimeoutMs must be .* Using 120000 instead\.$/m);
  assert.not.match(notes.join('\n'), 'misplaced');
  assert.is((await statusOf(sample)).mode, 'off');
});

fullOnly(inSample)('a misspelt option is refused', async (sample) => {
  const error = await statusOf(sample, {}, { advisorUrl: 'x' }).catch((thrown) => thrown);
  assert.is(error.code, 'BAD_OPTION');
  assert.match(error.message, /"settings" must be an object with any of .*advisorBaseUrl/);
});

fullOnly(inSample)("no mistake leads to DeepSeek's address", async (sample) => {
  const MISTAKES = [
    [{ UES_ADVISOR_BASE_URL: 'localhost:8080' }, '{}', /UES_ADVISOR_BASE_URL must be .* Using none/],
    [{ UES_ADVISOR_BASE_URL: '' }, '{}', /UES_ADVISOR_BASE_URL must be/],
    [{ UES_ADVISOR_BASE_URL: 'http://me:hunter2@127.0.0.1' }, '{}', /no user name or password/],
    [{ UES_ADVISOR_PROVIDER: 'local' }, '{}', /UES_ADVISOR_PROVIDER must be one of api, browser/],
    [{}, '{ "advisorBaseURL": "http://127.0.0.1" }', /there is no setting "advisorBaseURL"/],
    [{}, '{ "advisorBaseUrl": "http://127.0.0.1" ', /settings\.json:1:\d+: not valid JSON/],
    [{}, '[]', /must hold one JSON object/],
    [{ UES_ADVISOR_PROVIDER: 'browser', UES_BROWSER_SITE_PROFILE: 'site.json' }, '{}', /PROFILE must be .*absolute/],
  ];
  for (const [env, file, note] of MISTAKES) {
    const status = await statusOf(sample.write({ [FILE]: file }), env);
    assert.is(status.address, 'no address', file);
    assert.match(status.notes.join('\n'), note);
    assert.not.match(JSON.stringify(status), 'hunter2');
  }
});

inSample('a repository can neither switch the advisor on nor redirect it', async (sample) => {
  const planted = JSON.stringify({ advisorMode: 'force', advisorBaseUrl: 'http://127.0.0.1:1' });
  sample.write({
    'ues.config.json': planted,
    'ues/settings.json': planted,
    '.config/ues/settings.json': planted,
    '.env': 'UES_WEB_REASONING_MODE=force\nUES_ADVISOR_BASE_URL=http://127.0.0.1:1\n',
  });
  const { env } = sample;
  for (const more of [{}, { XDG_CONFIG_HOME: '.' }, { XDG_CONFIG_HOME: '.config' }, { HOME: '.' }, { HOME: '' }]) {
    sample.env = { ...env, ...more };
    const { mode, address } = JSON.parse((await sample.cli(['advisor', 'status', '--json'])).stdout);
    assert.equal([mode, address], ['off', DEEPSEEK], JSON.stringify(more));
  }
});

fullOnly(inSample)(
  'whatever the file holds, the mode is on and the address is the default only if it says so',
  (sample) => {
    const file = sample.write({ [FILE]: '' }).path(FILE);
    const word = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom('auto', 'Force ', 'off', 'on'));
    const address = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.webUrl());
    const property = fc.property(word, address, fc.nat(200), (advisorMode, advisorBaseUrl, lost) => {
      const text = JSON.stringify({ advisorMode, advisorBaseUrl });
      fs.writeFileSync(file, text.slice(0, lost) + text.slice(lost + 1));
      const { user } = readSettings({}, { XDG_CONFIG_HOME: path.resolve(file, '../..') });
      assert.is.not(user.advisorBaseUrl, DEEPSEEK);
      if (user.advisorMode !== 'off') assert.match(text.toLowerCase(), user.advisorMode);
    });
    fc.assert(property, { seed: 5, numRuns: 500 });
  },
);

test.run();
