// An OpenAI-compatible server on loopback, which records every request and answers from a script.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export const ADVICE = {
  summary: 'The sum drops its second term.',
  hypotheses: ['The operator was changed.'],
  recommendedApproach: ['Restore the addition.'],
  risks: [],
  verificationSuggestions: ['Run the tests of the sum.'],
  confidence: 0.8,
};

export const event = (chunk) => `data: ${JSON.stringify(chunk)}\n\n`;
export const delta = (content, finish = null) => event({ choices: [{ delta: { content }, finish_reason: finish }] });
const asText = (content) => (typeof content === 'string' ? content : JSON.stringify(content));

/** Each gives a step of a script: a function of the response and the recorded request. */
export const replies = {
  /** Streamed if that was asked for. `content` is text, or an object to send as JSON. */
  advice:
    (content = ADVICE, options) =>
    (response, request) =>
      (request.body?.stream ? replies.stream : replies.json)(content, options)(response),
  json: (content = ADVICE, { finish = 'stop', usage, before = '' } = {}) => {
    const choices = [{ message: { role: 'assistant', content: asText(content) }, finish_reason: finish }];
    return replies.raw(before + JSON.stringify({ choices, usage }));
  },
  stream: (content = ADVICE, { finish = 'stop', usage, before = '' } = {}) => {
    const pieces = asText(content).match(/.{1,40}/gsu) ?? [];
    const tail = [delta('', finish), usage ? event({ choices: [], usage }) : '', 'data: [DONE]\n\n'];
    const body = [before, ...pieces.map((piece) => delta(piece)), ...tail].join('');
    return replies.raw(body, 200, { 'content-type': 'text/event-stream' });
  },
  status: (status, message = 'Scripted failure', headers = {}) =>
    replies.raw(JSON.stringify({ error: { message } }), status, headers),
  raw:
    (body, status = 200, headers = {}) =>
    (response) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body),
  /** Never ends. With `start`, the headers and that much of the body are sent. */
  hang: (start) => (response) => start !== undefined && response.writeHead(200).write(start),
  /** Drops the connection after `start`. */
  cut:
    (start = delta('{"summary":')) =>
    (response) =>
      response.writeHead(200).write(start, () => response.destroy()),
};

/**
 * Each question takes the next step of the script, and the last step repeats. A step is one of `replies`, or the
 * content of a good reply. `models` answers everything else.
 */
export async function startAdvisorServer(script = [ADVICE], { models } = {}) {
  const news = new EventEmitter();
  let steps = [...script];
  const advisor = {
    /** `{ method, url, headers, text, body, closed }` for every request, probes included. */
    requests: [],
    /** Those that asked for a completion. */
    questions: [],
    models: models ?? replies.raw(JSON.stringify({ data: [{ id: 'scripted' }] })),
    script: (...next) => void (steps = next),
    /** Everything that reached the server, as one text. */
    received: () => advisor.requests.map(({ url, headers, text }) => url + JSON.stringify(headers) + text).join('\n'),
    async asked(count = 1) {
      while (advisor.questions.length < count) await once(news, 'question');
      return advisor.questions[count - 1];
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const closed = new Promise((resolve) => response.on('close', resolve));
    const request = { method, url, headers, closed, text: await text(incoming).catch(() => '') };
    advisor.requests.push(request);
    if (method !== 'POST' || !request.text) return advisor.models(response, request);
    request.body = JSON.parse(request.text);
    advisor.questions.push(request);
    news.emit('question');
    const step = steps.length > 1 ? steps.shift() : steps[0];
    return (typeof step === 'function' ? step : replies.advice(step))(response, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  advisor.url = `http://127.0.0.1:${server.address().port}/v1`;
  /** The variables that point `ues` here. They do not switch the advisor on. */
  advisor.env = { UES_ADVISOR_BASE_URL: advisor.url };
  return advisor;
}
