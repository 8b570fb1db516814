import type { Page } from 'playwright-core';

/** Enough of the stream's end to hold a marker that two chunks share. */
const OVERLAP_CHARS = 4096;

export interface AnswerStream extends AsyncDisposable {
  readonly progress: 'unsent' | 'flowing' | 'finished' | 'cut';
  readonly status: number | undefined;
}

/** Listens to the page's own request for an answer. It makes no request, and changes none. */
export async function watchAnswerStream(
  page: Page,
  signs: { requestPath: string; marker: string },
): Promise<AnswerStream> {
  const [requestPath, marker] = [new RegExp(signs.requestPath), new RegExp(signs.marker)];
  const session = await page.context().newCDPSession(page);
  const stream = {
    progress: 'unsent' as AnswerStream['progress'],
    status: undefined as number | undefined,
    [Symbol.asyncDispose]: async () => void session.detach().catch(() => undefined),
  };
  let watched: string | undefined;
  let tail = '';
  /** Keeps chunks in order behind the one that has to be asked for. */
  let reading: Promise<void> = Promise.resolve();
  const inOrder = (requestId: string, step: () => void | Promise<void>): void => {
    if (requestId === watched) reading = reading.then(step).catch(() => undefined);
  };
  const read = (bytes: Buffer): void => {
    tail = tail.slice(-OVERLAP_CHARS) + bytes.toString();
    if (marker.test(tail)) stream.progress = 'finished';
  };
  const ended = ({ requestId }: { requestId: string }): void =>
    inOrder(requestId, async () => {
      if (stream.progress === 'finished') return;
      // A short response can end before it is listened to.
      const whole = await session.send('Network.getResponseBody', { requestId }).catch(() => undefined);
      stream.progress = 'cut';
      if (whole) read(Buffer.from(whole.body, whole.base64Encoded ? 'base64' : 'utf8'));
    });

  session.on('Network.requestWillBeSent', ({ requestId, request }) => {
    if (
      watched ||
      request.method === 'OPTIONS' ||
      !URL.canParse(request.url) ||
      !requestPath.test(new URL(request.url).pathname)
    )
      return;
    watched = requestId;
    stream.progress = 'flowing';
  });
  session.on('Network.responseReceived', ({ requestId, response }) =>
    inOrder(requestId, async () => {
      stream.status = response.status;
      const { bufferedData } = await session.send('Network.streamResourceContent', { requestId });
      read(Buffer.from(bufferedData, 'base64'));
    }),
  );
  session.on('Network.dataReceived', ({ requestId, data = '' }) =>
    inOrder(requestId, () => read(Buffer.from(data, 'base64'))),
  );
  session.on('Network.loadingFinished', ended).on('Network.loadingFailed', ended);
  await session.send('Network.enable');
  return stream;
}
