import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile, realpath } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { openRedactor } from '../../actors/shared/redactor.ts';
import { openStateFolder } from '../../actors/shared/state-folder.ts';
import { Fault, messageOf } from '../../machines/contracts/fault.ts';
import { checkRoot } from '../options.ts';
import { admit, HEADERS, type Refusal } from './admission.ts';
import { feed, type Source } from './feed.ts';
import type { Visualizer, VisualizerOptions } from './open-visualizer.ts';

const LOOPBACK = '127.0.0.1';
const TOKEN_BYTES = 24;

function assets(): Map<string, { file: string; type: string }> {
  const built = (name: string): string => path.join(import.meta.dirname, 'visualizer', name);
  const layouter = createRequire(import.meta.url).resolve('elkjs/lib/elk-worker.min.js');
  return new Map([
    ['/', { file: built('index.html'), type: 'text/html' }],
    ['/main.js', { file: built('main.js'), type: 'text/javascript' }],
    ['/style.css', { file: built('style.css'), type: 'text/css' }],
    ['/icon.svg', { file: built('icon.svg'), type: 'image/svg+xml' }],
    ['/charts.json', { file: built('charts.json'), type: 'application/json' }],
    ['/elk-worker.js', { file: layouter, type: 'text/javascript' }],
  ]);
}

function begin(response: ServerResponse, status: number, type: string): ServerResponse {
  return response.writeHead(status, { ...HEADERS, 'Content-Type': `${type}; charset=utf-8` });
}

function refuse(response: ServerResponse, { status, cause }: Refusal): void {
  if (response.headersSent) response.destroy();
  else begin(response, status, 'text/plain').end(`${cause}\n`);
}

function handlerOf(source: Source, token: string): (request: IncomingMessage, response: ServerResponse) => void {
  const files = assets();
  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const address = admit(request, token);
    if (!(address instanceof URL)) return refuse(response, address);
    if (address.pathname === '/feed') {
      const gone = new AbortController();
      response.on('close', () => gone.abort());
      const news = feed(source, address.searchParams.get('journal'), gone.signal);
      return await pipeline(news, begin(response, 200, 'text/event-stream'));
    }
    const asset = files.get(address.pathname);
    if (!asset) return refuse(response, { status: 404, cause: 'There is no such page.' });
    const text = await readFile(asset.file, 'utf8');
    begin(response, 200, asset.type).end(asset.type === 'text/html' ? text.replaceAll('TOKEN', token) : text);
  }
  return (request, response) =>
    void answer(request, response).catch((error: unknown) =>
      refuse(response, { status: 500, cause: messageOf(error) }),
    );
}

export async function serveVisualizer(options: VisualizerOptions): Promise<Visualizer> {
  const { port = 0, journal, env, signal } = options;
  checkRoot(options.root);
  const root = await realpath(options.root);
  const [state, redactor] = await Promise.all([openStateFolder(root), openRedactor(root, env)]);
  // A `.env` file that cannot be searched is refused now, by name, and not behind the page.
  redactor.scan('');
  signal?.throwIfAborted();

  const token = randomBytes(TOKEN_BYTES).toString('hex');
  const server = createServer(handlerOf({ stateFolder: state.path, root, redactor }, token));
  await once(server.listen(port, LOOPBACK), 'listening').catch((error: unknown) => {
    throw new Fault('BAD_OPTION', `Port ${port} cannot be used (${messageOf(error)}). Name another, or none.`);
  });
  const url = new URL(`http://${LOOPBACK}:${(server.address() as AddressInfo).port}/?token=${token}`);
  if (journal !== undefined) url.searchParams.set('journal', journal);

  const closed = once(server, 'close').then(() => state.close());
  const close = (): Promise<void> => {
    server.close().closeAllConnections();
    return closed;
  };
  return { url: url.href, notes: state.notes, close, [Symbol.asyncDispose]: close };
}
