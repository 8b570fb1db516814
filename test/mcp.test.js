// The official client drives `ues mcp` over stdio. One server serves most cases, in the order of a working session.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { SHOP } from '../bench/eval/shop.ts';
import { startAdvisorServer } from './support/advisor-server.js';
import { fullOnly } from './support/matrix.js';
import { CLI, Sample, withSample } from './support/sample.js';
import { breakDiscount, DISCOUNT, DISCOUNT_TEST, mendDiscount } from './support/shop.js';

const test = suite('mcp');
const NAMES = ['ues_code', 'ues_verify', 'ues_advise', 'ues_evidence', 'ues_tool_search', 'ues_delegate'];
const SECRET = 'orchard-9f8e7d6c5b4a-lantern';
const UNGROUNDED = 'Totals are sometimes off by a cent';

async function connect(sample, env) {
  const client = new Client({ name: 'test', version: '1.0.0' });
  const { NODE_V8_COVERAGE = '' } = process.env;
  const launch = { command: process.execPath, args: [CLI, 'mcp'], cwd: sample.path('src'), stderr: 'ignore' };
  await client.connect(new StdioClientTransport({ ...launch, env: { ...sample.env, NODE_V8_COVERAGE, ...env } }));
  // From now on the client holds each answer to its tool's output schema.
  const { tools } = await client.listTools();
  async function call(name, input = {}, options = {}) {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: input }, options);
    return { ...structuredContent, said: content[0].text, isError };
  }
  return { client, tools, call, code: (action, input) => call('ues_code', { action, ...input }) };
}

/** Makes a test that holds a connection open for as long as its process lives. */
async function addHangingTest(sample) {
  const latch = net.createServer().listen(0, '127.0.0.1');
  await once(latch, 'listening');
  const hang = `test('hangs', () => new Promise(() => net.connect(${latch.address().port}, '127.0.0.1')));`;
  sample.write({ 'test/hang.test.js': `import net from 'node:net';\nimport { test } from 'node:test';\n${hang}\n` });
  const started = once(latch, 'connection').then(([socket]) => ({
    ended: new Promise((resolve) =>
      socket
        .on('error', () => {})
        .resume()
        .on('close', resolve),
    ),
  }));
  return { started, remove: () => (latch.close(), sample.remove('test/hang.test.js')) };
}

test.before(async (context) => {
  const sample = (context.sample = new Sample());
  sample.write({ ...SHOP, 'src/keys.js': `export const partner = '${SECRET}';\nexport const open = 1;\n` }).commit();
  sample.write({ '.env.local': `PARTNER_TOKEN=${SECRET}\n` });
  context.advisor = await startAdvisorServer();
  Object.assign(sample.env, context.advisor.env, { UES_BACKGROUND_PROOF: 'false' });
  Object.assign(context, await connect(sample));
});

test.after(async ({ client, advisor, sample }) => {
  await client.close();
  await advisor.close();
  await sample.dispose();
});

test('it lists six tools with both schemas, and is the resident', async ({ tools, sample }) => {
  assert.equal(
    tools.map(({ name }) => name),
    NAMES,
  );
  for (const { inputSchema, outputSchema } of tools)
    assert.equal([inputSchema.type, outputSchema.type], ['object', 'object']);
  assert.equal(
    tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name),
    ['ues_code', 'ues_evidence', 'ues_tool_search'],
  );
  assert.is(JSON.parse((await sample.cli(['status', '--json'])).stdout).resident.state, 'serving');
});

test('ues_code answers every action', async ({ code }) => {
  assert.is((await code('search', { query: 'shipping rate by weight' })).files[0].path, 'src/shipping/rates.js');
  assert.match((await code('search', { text: 'Math.round' })).said, /^src\/pricing\/rounding\.js:2: /);
  assert.is(
    (await code('read', { path: DISCOUNT, start: 3, end: 3 })).said,
    '3: export function applyDiscount(cents, percent) {',
  );
  assert.equal((await code('symbols', { path: DISCOUNT })).symbols, [{ name: 'applyDiscount', start: 3, end: 5 }]);
  const at = ({ places }) => places.map((place) => `${place.path}:${place.line}:${place.column}`);
  assert.equal(at(await code('definition', { symbol: 'roundCents' })), ['src/pricing/rounding.js:1:17']);
  assert.equal(at(await code('references', { symbol: 'roundCents()' })), [
    `${DISCOUNT}:1:10`,
    `${DISCOUNT}:4:10`,
    'src/pricing/rounding.js:1:17',
  ]);
  assert.match((await code('diagnostics', { path: DISCOUNT })).said, 'types were not checked');
  assert.match((await code('diagnostics', { path: 'Dockerfile' })).said, 'Nothing was checked');
  assert.match((await code('verification_plan')).said, '1 to run, 0 reused');
});

test('no tool shows a secret, or a file outside the project', async ({ call, code, sample }) => {
  assert.is((await code('read', { path: 'src/keys.js' })).said, '1: (secret)\n2: export const open = 1;');
  for (const answer of [await code('search', { text: 'partner' }), await code('references', { symbol: 'partner' })]) {
    assert.match(answer.said, /^src\/keys\.js:1:.* \(secret\)$/m);
    assert.not.match(JSON.stringify(answer), SECRET);
  }
  const outside = path.join(sample.home, 'notes.js');
  fs.writeFileSync(outside, 'export const mine = 1;\n');
  for (const file of ['.env.local', '../notes.js', outside]) {
    for (const action of ['read', 'symbols', 'diagnostics']) assert.ok((await code(action, { path: file })).isError);
  }
  for (const file of [sample.path('.env.local'), '../../../../.env.local', outside])
    assert.match((await call('ues_evidence', { path: file })).said, 'is no saved output or log');
});

test('bad input is an error that names its cause, and the server goes on', async ({ client, call }) => {
  const cases = [
    ['ues_code', {}, /action/],
    ['ues_code', { action: 'read' }, /needs "path"/],
    ['ues_code', { action: 'read', path: 'gone.js' }, /gone\.js does not exist/],
    ['ues_code', { action: 'read', path: DISCOUNT, start: 0 }, /start/],
    ['ues_code', { action: 'definition', symbol: '+' }, /not the name of a symbol/],
    ['ues_code', { action: 'definition', symbol: 'roundCents', path: DISCOUNT, line: 2 }, /It is on line 1/],
    ['ues_code', { action: 'definition', symbol: 'roundCents', line: 2 }, /"line" needs "path"/],
    ['ues_code', { action: 'context', task: ' ' }, /task is empty/],
    ['ues_verify', { acceptTestChanges: true }, /acceptTestChanges/],
    ['ues_verify', { timeoutSeconds: -1 }, /timeoutSeconds/],
    ['ues_tool_search', { query: 7 }, /query/],
    ['ues_delegate', { tasks: [{ task: 'Look', agent: ['true'] }] }, /agent/],
    ['ues_advise', {}, /First call ues_code/],
  ];
  for (const [name, input, cause] of cases) {
    const { isError, said } = await call(name, input);
    assert.ok(isError, said);
    assert.match(said, cause);
  }
  assert.match(await client.callTool({ name: 'ues_none', arguments: {} }).catch(({ message }) => message), 'ues_none');
});

test('ues_verify reports progress, fails with a log that ues_evidence reads, and passes once mended', async (context) => {
  const { call, code, sample } = context;
  const events = [];
  const first = await call('ues_verify', {}, { onprogress: (event) => events.push(event) });
  assert.equal([first.verdict, first.ran, first.isError], ['PASS', 3, false]);
  assert.equal(
    events.map(({ progress }) => progress),
    events.map((_, index) => index + 1),
  );
  assert.ok(events.some(({ message }) => message.startsWith(`passed ${DISCOUNT_TEST}`)));

  assert.match((await code('context', { task: 'Round applyDiscount down' })).said, DISCOUNT);
  breakDiscount(sample);
  const [gate] = (await code('verification_plan')).plan.gates;
  assert.equal([gate.toRun.map(({ name }) => name), gate.reused], [[DISCOUNT_TEST], 2]);
  const { verdict, failures, said, isError } = await call('ues_verify');
  assert.equal([verdict, isError, failures[0].file, failures[0].status], ['FAIL', false, DISCOUNT_TEST, 'new']);
  assert.match(said, failures[0].rerun);
  assert.match((await code('context')).said, 'Current failure');
  assert.match((await call('ues_evidence', { path: failures[0].log, text: '1099' })).said, /^\d+: .*1099/);
  mendDiscount(sample);
  sample.write({ 'test/more.test.js': sample.read('test/rates.test.js') });
  assert.match((await code('verification_plan')).said, /2 to run, 2 reused\n.*will be listed/);
  assert.is((await call('ues_verify')).verdict, 'PASS');
});

test('naming a new task does not hide a weakened test', async ({ call, code, sample }) => {
  sample.replace(DISCOUNT_TEST, "test('", "test.skip('");
  await code('context', { task: UNGROUNDED });
  const { verdict, reasons, said } = await call('ues_verify');
  assert.match(said, 'Only the user may accept');
  assert.equal([verdict, reasons.map((reason) => reason.code)], ['UNVERIFIED', ['WEAKENED_TESTS']]);
  sample.git('checkout', DISCOUNT_TEST);
});

fullOnly(test)('ues_advise and ues_delegate do nothing that the user has not set up', async ({ call, advisor }) => {
  assert.is((await call('ues_advise', { question: 'Where is the cent lost?' })).outcome, 'skipped');
  assert.equal(advisor.questions, []);
  const { handOffs, said } = await call('ues_delegate', { tasks: [{ task: 'Look at rounding' }] });
  assert.is(handOffs[0].outcome, 'refused');
  assert.match(said, 'UES_CHILD_AGENT');
  assert.equal((await call('ues_tool_search', { query: 'a second opinion' })).found[0].name, 'ues_advise');
});

fullOnly(test)('cancelling a verification ends its tests', async ({ call, sample }) => {
  const hanging = await addHangingTest(sample);
  const cancel = new AbortController();
  const answer = call('ues_verify', {}, { signal: cancel.signal }).catch(() => 'cancelled');
  const { ended } = await hanging.started;
  cancel.abort();
  assert.is(await answer, 'cancelled');
  await ended;
  hanging.remove();
  assert.is((await call('ues_verify')).verdict, 'PASS');
});

test("with the user's settings, it advises, delegates and shortens its descriptions", async ({
  sample,
  advisor,
  tools,
}) => {
  const other = await connect(sample, {
    UES_WEB_REASONING_MODE: 'auto',
    UES_TOOL_DESCRIPTION_PROFILE: 'minimal',
    UES_CHILD_AGENT: JSON.stringify([process.execPath, '-p', "'The cent goes in roundCents.'"]),
  });
  try {
    const shorter = other.tools.filter(({ description }, at) => description.length < tools[at].description.length);
    assert.equal(
      shorter.map(({ name }) => name),
      NAMES.filter((name) => name !== 'ues_tool_search'),
    );
    await other.code('context', { task: UNGROUNDED });
    assert.is((await other.call('ues_advise', { question: 'Is banker rounding at fault?' })).outcome, 'advised');
    assert.match(advisor.questions[0].body.messages.at(-1).content, 'Is banker rounding at fault?');
    const { handOffs, said } = await other.call('ues_delegate', { tasks: [{ task: 'Look at rounding' }] });
    assert.is(handOffs[0].outcome, 'finished');
    assert.match(said, 'The cent goes in roundCents.');
  } finally {
    await other.client.close();
  }
});

fullOnly(test)(
  'when its input closes under a verification, it exits by itself and leaves no process',
  async ({ sample }) => {
    const hanging = await addHangingTest(sample);
    const { child, done } = sample.start(['mcp']);
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const clientInfo = { name: 'test', version: '1.0.0' };
    child.stdin.write('not JSON\n');
    send({ id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } });
    send({ method: 'notifications/initialized' });
    send({ id: 2, method: 'tools/call', params: { name: 'ues_verify', arguments: {} } });
    const { ended } = await hanging.started;
    child.stdin.end();
    const [{ code, signal, stdout }] = await Promise.all([done, ended]);
    assert.equal([code, signal], [0, null]);
    assert.equal(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).id),
      [1],
    );
    hanging.remove();
  },
);

fullOnly(test)(
  'after an edit it starts the tests unasked, and they end with it',
  withSample(async (sample) => {
    sample.write(SHOP).commit();
    const hanging = await addHangingTest(sample);
    const { client } = await connect(sample);
    // Nothing tells a client when the watch has begun, so the edit is made until it is seen.
    const editing = setInterval(() => sample.write({ 'src/note.js': `// ${performance.now()}\n` }), 1500);
    const { ended } = await hanging.started.finally(() => clearInterval(editing));
    await Promise.all([client.close(), ended]);
    hanging.remove();
  }),
);

fullOnly(test)('a message that is too large ends it, though its input stays open', async ({ sample }) => {
  const { child, done } = sample.start(['mcp']);
  child.stdin.on('error', () => {}).write('x'.repeat(11 * 1024 * 1024));
  assert.match((await done).stderr, /maximum size/);
});

fullOnly(test)('it offers nothing when disabled, and will not serve a home folder', async ({ sample }) => {
  const { client, tools } = await connect(sample, { UES_DISABLE: '1' });
  await client.close();
  assert.equal(tools, []);
  const { code, stderr } = await sample.cli(['mcp'], { cwd: '..' });
  assert.is(code, 3);
  assert.match(stderr, '--root');
});

test('no other command carries the MCP library', () => {
  const holdsIt = (name) =>
    fs.readFileSync(path.join(path.dirname(CLI), name), 'utf8').includes('notifications/progress');
  assert.equal(['mcp.cjs', 'cli.bundle.cjs', 'worker.bundle.cjs'].map(holdsIt), [true, false, false]);
});

fullOnly(test)(
  'code that has changed beside the project keeps it from passing, whether or not a task was named',
  withSample(async (sample) => {
    const manifest = '{"type":"module","scripts":{"test":"node --test"}}';
    const check = "import { test } from 'node:test';\ntest('holds', () => {});\n";
    sample.write({ 'src/package.json': manifest, 'src/test/a.test.js': check }).commit();
    const { client, call, code } = await connect(sample, { UES_BACKGROUND_PROOF: 'false' });
    try {
      assert.is((await call('ues_verify')).verdict, 'PASS');
      sample.write({ 'api/main.js': 'broken(' });
      assert.match((await call('ues_verify')).said, /UNVERIFIED[^]*\.\.\/api\/main.js/);
      assert.not.ok((await code('context', { task: UNGROUNDED })).isError);
      assert.is((await call('ues_verify')).reasons[0].code, 'OUTSIDE_PROJECT');
    } finally {
      await client.close();
    }
  }),
);

test.run();
