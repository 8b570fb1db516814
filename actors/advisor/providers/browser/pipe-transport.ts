import type { ConnectOverCDPTransport } from 'playwright-core';
import type { ServerStreams } from '../../../shared/server-process.ts';

/** Chromium's protocol on a pipe: JSON texts, each ended by a zero byte. */
export function pipeTransport({ input, output }: ServerStreams): ConnectOverCDPTransport {
  const transport: ConnectOverCDPTransport = {
    send: (message) => void input.write(`${JSON.stringify(message)}\0`),
    close: () => void output.destroy(),
  };
  const listen = async (): Promise<void> => {
    let partial = '';
    for await (const piece of output.setEncoding('utf8') as AsyncIterable<string>) {
      const [first = '', ...rest] = piece.split('\0');
      const texts = [partial + first, ...rest];
      partial = texts.pop() ?? '';
      for (const text of texts) {
        // Playwright expects what one message sets off to have settled before the next arrives.
        await new Promise(setImmediate);
        transport.onmessage?.(JSON.parse(text) as object);
      }
    }
  };
  const closed = (): void => transport.onclose?.();
  void listen().then(closed, closed);
  return transport;
}
