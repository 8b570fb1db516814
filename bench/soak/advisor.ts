import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const ADVICE = JSON.stringify({
  summary: 'Each price repeats the same rule.',
  hypotheses: ['The rule was copied.'],
  recommendedApproach: ['Keep the fee in one place.'],
  risks: [],
  verificationSuggestions: ['Run the tests of the prices.'],
  confidence: 0.8,
});
const CHUNK = JSON.stringify({ choices: [{ delta: { content: ADVICE }, finish_reason: 'stop' }] });

/** An OpenAI-compatible server on loopback. It keeps nothing, since it shares the heap that is measured. */
export async function startAdvisor(): Promise<AsyncDisposable & { url: string }> {
  const server = createServer((request, response) => {
    const [type, body] =
      request.method === 'POST'
        ? ['text/event-stream', `data: ${CHUNK}\n\ndata: [DONE]\n\n`]
        : ['application/json', JSON.stringify({ data: [{ id: 'soak' }] })];
    // A connection that is kept alive would look like a leaked handle.
    request.resume().on('end', () => response.writeHead(200, { 'content-type': type, connection: 'close' }).end(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
