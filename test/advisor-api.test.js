// The API and the host's function, through the public API, against a scripted server on loopback.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fc from 'fast-check';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { endpointOf } from '../actors/advisor/providers/api/endpoint.ts';
import { readCompletion } from '../actors/advisor/providers/api/read-completion.ts';
import { createSupervisor } from '../dist/index.js';
import { ADVICE, delta, event, replies, startAdvisorServer } from './support/advisor-server.js';
import { fullOnly } from './support/matrix.js';
import { MATH, withSample } from './support/sample.js';

const test = suite('advisor API');
const KEY = 'plain-words-that-open-doors';
const measured = (value) => ({ value, provenance: 'MEASURED' });
const NOT_MEASURED = { value: null, provenance: 'NOT_MEASURED' };

/** `ask` plays a script, and counts the requests that its question took. */
function withServer(name, body, { env = { DEEPSEEK_API_KEY: KEY }, ...options } = {}) {
  const run = async (sample) => {
    const server = await startAdvisorServer();
    const variables = { ...sample.write(MATH).env, ...server.env, ...env };
    const supervisor = await createSupervisor({ root: sample.root, env: variables, ...options });
    try {
      let questions = 0;
      const ask = async (...script) => {
        const before = server.questions.length;
        server.script(...(script.length > 0 ? script : [ADVICE]));
        const result = await supervisor.advisor.ask({ question: `Why is sum ${++questions} wrong?` });
        return { ...result, requests: server.questions.length - before };
      };
      await body({ ask, server, supervisor, sample });
    } finally {
      await supervisor.close();
      await server.close();
    }
  };
  test(name, withSample(run));
}

function assertAdvised(result, requests = 1) {
  assert.equal(
    [result.outcome, result.advice?.summary, result.requests],
    ['advised', ADVICE.summary, requests],
    result.reason,
  );
}

function assertFailed(result, state, cause, requests) {
  assert.equal([result.outcome, result.state, result.requests], ['failed', state, requests], result.reason);
  assert.match(result.reason, cause);
}

withServer(
  'a question is streamed in JSON mode, and the next one carries the conversation',
  async ({ ask, server }) => {
    assertAdvised(await ask());
    assertAdvised(await ask());
    const [{ url, headers, body }, next] = server.questions;
    assert.equal([url, headers.authorization], ['/v1/chat/completions', `Bearer ${KEY}`]);
    assert.equal([body.model, body.stream, body.response_format], ['deepseek-flash', true, { type: 'json_object' }]);
    assert.equal(next.body.messages.slice(0, -1), [
      ...body.messages,
      { role: 'assistant', content: JSON.stringify(ADVICE) },
    ]);
  },
);

fullOnly(withServer)('tokens are MEASURED only where the server reports them', async ({ ask }) => {
  const tokensOf = async (usage) => Object.values((await ask(replies.stream(ADVICE, { usage }))).turns[0].tokens);
  const usage = { prompt_tokens: 90, completion_tokens: 40, completion_tokens_details: { reasoning_tokens: 25 } };
  assert.equal(await tokensOf({ ...usage, prompt_cache_hit_tokens: 64 }), [90, 64, 40, 25].map(measured));
  assert.equal(
    await tokensOf({ ...usage, prompt_tokens_details: { cached_tokens: 0 } }),
    [90, 0, 40, 25].map(measured),
  );
  for (const junk of [undefined, { prompt_tokens: 'many', completion_tokens: -1 }]) {
    const tokens = await tokensOf(junk);
    assert.equal(
      tokens.filter(({ provenance }) => provenance === 'MEASURED'),
      [],
    );
    assert.equal(tokens[1], NOT_MEASURED);
  }
});

fullOnly(withServer)('keep-alives, thinking and plain JSON give the same advice', async ({ ask }) => {
  const whole = delta(JSON.stringify(ADVICE), 'stop');
  const thinking = event({ choices: [{ delta: { content: null, reasoning_content: 'Hmm' } }] });
  for (const step of [
    replies.stream(ADVICE, { before: `\n\n: keep-alive\n\n${thinking}` }),
    replies.json(ADVICE, { before: '\n\n: keep-alive\r\n\n' }),
    replies.json(`<think>{ "summary": 1 }</think>\n${JSON.stringify(ADVICE)}`),
    replies.raw(whole.trim()),
    replies.hang(`${whole}data: [DONE]\n\n`),
  ])
    assertAdvised(await ask(step));
});

withServer('a refusal that will not pass is not retried, and names the way out', async ({ ask }) => {
  assertFailed(
    await ask(replies.status(400, 'Too many words')),
    'unavailable',
    /400: "Too many words".*UES_ADVISOR_MODEL/,
    1,
  );
  assertFailed(await ask(replies.status(401)), 'needs-auth', /401.*DEEPSEEK_API_KEY/, 1);
  assertFailed(await ask(replies.status(402)), 'unavailable', /402.*balance/, 1);
  assertFailed(await ask(replies.raw('<h1>No</h1>', 404)), 'unavailable', /404.*UES_ADVISOR_BASE_URL/, 1);
  assertFailed(await ask(replies.status(422)), 'unavailable', /422/, 1);
});

withServer('what may pass is retried, three times at most', async ({ ask }) => {
  assertAdvised(await ask(replies.status(429), replies.status(500), ADVICE), 3);
  assertAdvised(await ask(replies.stream(''), replies.cut(), ADVICE), 3);
  assertAdvised(await ask(replies.stream('{', { finish: 'insufficient_system_resource' }), ADVICE), 2);
  assertFailed(await ask(replies.status(503)), 'degraded', /503.*try again later/, 3);
});

fullOnly(withServer)('a Retry-After that is too long ends the attempt', async ({ ask }) => {
  const busy = (after) => replies.status(429, 'Slow down', { 'retry-after': after });
  assertFailed(await ask(busy('60')), 'degraded', /429.*rate limit.* in 60 s/, 1);
  assertFailed(await ask(busy(new Date(Date.now() + 3_600_000).toUTCString())), 'degraded', / in 3\d{3} s/, 1);
  assertAdvised(await ask(busy('0'), ADVICE), 2);
});

fullOnly(withServer)('only a whole reply that stopped is advice', async ({ ask }) => {
  const unstopped = delta(JSON.stringify(ADVICE));
  assertFailed(await ask(replies.stream(ADVICE, { finish: 'length' })), 'degraded', /length limit/, 1);
  assertFailed(await ask(replies.json(ADVICE, { finish: 'content_filter' })), 'degraded', /content_filter/, 1);
  assertFailed(await ask(replies.raw(`${unstopped}data: [DONE]\n\n`)), 'degraded', /finish_reason was missing/, 1);
  assertFailed(await ask(replies.raw(unstopped)), 'degraded', /cut off/, 3);
  assertFailed(await ask(replies.raw('\n\n\n')), 'degraded', /empty/, 3);
  assertFailed(await ask(replies.raw(event({ error: { message: 'Out of memory' } }))), 'degraded', /Out of memory/, 1);
  for (const junk of ['<html>Welcome</html>', '{"choices":7}', '{}', 'null', 'data: {oops}\n\n'])
    assertFailed(await ask(replies.raw(junk)), 'degraded', /not a chat completion/, 1);
});

fullOnly(withServer)('a reply without end is refused at its limit', async ({ ask }) => {
  const flood = (piece) => async (response, request) => {
    while (!response.destroyed)
      if (!response.write(piece)) await Promise.race([once(response, 'drain'), request.closed]);
  };
  assertFailed(await ask(flood(delta('x'.repeat(50_000)))), 'degraded', /too long/, 1);
  assertFailed(await ask(flood('x'.repeat(1_000_000))), 'degraded', /too long/, 1);
});

fullOnly(withServer)(
  'the deadline covers the probe, the headers and the body, and drops the connection',
  async ({ ask, server }) => {
    const keepAlive = (response) => {
      const timer = setInterval(() => response.write(': keep-alive\n\n'), 50);
      response.on('close', () => clearInterval(timer));
    };
    for (const step of [replies.hang(), keepAlive]) {
      assertFailed(await ask(step), 'timeout', /UES_ADVISOR_TIMEOUT_MS/, 1);
      await server.questions.at(-1).closed;
    }
    server.models = replies.hang();
    assertFailed(await ask(), 'timeout', /UES_ADVISOR_TIMEOUT_MS/, 0);
  },
  { settings: { advisorTimeoutMs: 1500 } },
);

fullOnly(withServer)('an abort drops the connection', async ({ server, supervisor }) => {
  server.script(replies.hang(delta('{')));
  const call = new AbortController();
  const asking = supervisor.advisor.ask({ question: 'Why?', signal: call.signal }).catch((error) => error);
  const { closed } = await server.asked();
  call.abort(new Error('Enough'));
  assert.is((await asking).message, 'Enough');
  await closed;
});

withServer('a redirect is not followed', async ({ ask, server }) => {
  assertFailed(await ask(replies.raw('', 307, { location: `${server.url}/elsewhere` })), 'unavailable', /redirect/, 1);
  assert.not.match(server.received(), 'elsewhere');
});

withServer('a key that the server quotes is neither shown nor stored', async ({ ask, sample }) => {
  for (const [status, words] of [
    [401, `Your key ****${KEY.slice(-10)} is invalid`],
    [400, `${'x'.repeat(285)} ${KEY}`],
    [400, `\u001B[2J${KEY}`],
  ]) {
    const result = await ask(replies.status(status, words));
    assert.match(result.reason, `HTTP ${status}`);
    assert.not.match(JSON.stringify(result), /plain-wo|open-doors|u001b/i);
  }
  assert.throws(
    () => execFileSync('grep', ['-r', KEY, sample.home]),
    ({ status }) => status === 1,
  );
});

fullOnly(withServer)(
  'a key that is no header is named, and not quoted',
  async ({ ask }) => {
    const result = await ask();
    assertFailed(result, 'needs-auth', /DEEPSEEK_API_KEY holds/, 0);
    assert.not.match(result.reason, 'plain-words');
  },
  { env: { DEEPSEEK_API_KEY: `${KEY}\nmore` } },
);

fullOnly(withServer)(
  'a minimal server needs no key, no list of models and no JSON mode',
  async ({ ask, server }) => {
    for (const models of [replies.raw('', 404), replies.raw('', 501), replies.raw('<html>')]) {
      server.models = models;
      assertAdvised(await ask(replies.json()));
      // After a failure, the next question probes again.
      await ask(replies.status(400));
    }
    assertAdvised(await ask(replies.status(400, "'response_format.type' must be 'text'"), ADVICE), 2);
    assert.is(server.questions.at(-1).body.response_format, undefined);
    assert.not.match(server.received(), 'authorization');
  },
  { env: {} },
);

fullOnly(withServer)(
  'the probe finds a refused key, the context window and a server that is down',
  async ({ ask, server, supervisor }) => {
    server.models = replies.status(401);
    assertFailed(await ask(), 'needs-auth', /401/, 0);
    const data = [
      { id: 'other', context_length: 5000 },
      { id: 'deepseek-flash', max_model_len: 65_536 },
    ];
    server.models = replies.raw(JSON.stringify({ data }));
    const { state, contextTokens } = await supervisor.advisor.status();
    assert.equal([state, contextTokens], ['ready', measured(65_536)]);
    await server.close();
    assertFailed(await ask(), 'unavailable', /cannot be reached.*ECONNREFUSED/, 0);
  },
  { settings: { advisorMode: 'auto' } },
);

const host = { reply: undefined };
withServer(
  "the host's function takes the place of the API, and is held to the same rules",
  async ({ ask, server }) => {
    const answering = (reply) => ((host.reply = reply), ask());
    const text = JSON.stringify(ADVICE);
    let seen;
    assertAdvised(await answering((question) => ((seen = question), text)), 0);
    assert.match(seen.messages.at(-1).content, 'Why is sum 1 wrong?');
    const counted = await answering(async () => ({ text, usage: { promptTokens: 12 }, close() {} }));
    assert.equal(counted.turns[0].tokens.promptTokens, measured(12));

    assertFailed(await answering(() => Promise.reject(new Error('No quota'))), 'unavailable', /No quota/, 0);
    assertFailed(await answering(() => () => 7), 'degraded', /must return a string/, 0);
    assertFailed(await answering((question) => ((seen = question), new Promise(() => {}))), 'timeout', /1500 ms/, 0);
    if (!seen.signal.aborted) await once(seen.signal, 'abort');
    assert.equal(server.requests, []);
  },
  { advisor: (question) => host.reply(question), settings: { advisorTimeoutMs: 1500 } },
);

// These addresses must not be reached, so the rule is tested apart from any request.
test('a key goes in clear text only to this machine, and DeepSeek is not asked without one', () => {
  const carriesKey = (address) => 'authorization' in endpointOf(address, KEY).headers;
  const safe = ['https://a.example', 'http://localhost:1', 'http://127.1', 'http://[0:0::1]'];
  const exposed = ['http://a.example', 'http://192.0.2.1', 'http://127.0.0.1.a.example', 'http://localhost.a.example'];
  assert.equal([...safe, ...exposed].filter(carriesKey), safe);
  assert.is(endpointOf('https://api.deepseek.com/v1', '').state, 'needs-auth');
  assert.is(endpointOf('http://localhost/v1/chat/completions/', '').address, 'http://localhost/v1');
});

test('however a stream is split, it gives its text; cut short of its stop, it gives none', async () => {
  const read = (bytes, size) => {
    const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
    return readCompletion(new Response(ReadableStream.from(pieces)), String);
  };
  const words = fc.array(fc.string({ unit: 'grapheme' }), { maxLength: 5 });
  const property = fc.asyncProperty(
    words,
    fc.constantFrom('\n', '\r\n'),
    fc.integer({ min: 1, max: 60 }),
    fc.nat(),
    async (parts, newline, size, cut) => {
      const events = ['A', ...parts, 'Z'].map((part) => `: keep-alive\n\n${delta(part)}`).join('') + delta('', 'stop');
      const bytes = Buffer.from(events.replaceAll('\n', newline));
      assert.is((await read(bytes, size)).text, `A${parts.join('')}Z`);
      assert.is((await read(bytes.subarray(0, cut % bytes.lastIndexOf('}')), size)).state, 'degraded');
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 150 });
});

test.run();
