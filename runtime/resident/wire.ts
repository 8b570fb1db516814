import type { Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import {
  createMessageConnection,
  StreamMessageReader,
  StreamMessageWriter,
  type MessageConnection,
} from 'vscode-jsonrpc/node';

/** JSON-RPC over a socket. Anything that is no message closes the socket. */
export function speak(socket: Socket): MessageConnection {
  const reader = new StreamMessageReader(socket);
  // Its timer would keep the process alive.
  reader.partialMessageTimeout = 0;
  // The library turns a failed write into a rejection that nobody can handle. This stream never fails.
  const outgoing = new PassThrough();
  outgoing.pipe(socket);
  const connection = createMessageConnection(reader, new StreamMessageWriter(outgoing));
  connection.onError(() => socket.destroy());
  socket.on('error', () => undefined);
  connection.listen();
  return connection;
}
