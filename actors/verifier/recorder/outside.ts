import dgram from 'node:dgram';
import net from 'node:net';
import { around, before } from './patch.ts';
import type { Recording } from './recording.ts';

/** Built-in modules that reach files natively, or start threads out of our sight. */
const NATIVE_READERS = ['sqlite', 'wasi', 'ffi', 'internal/webworker'];

/** A port, or the path of a socket. The host is left out: a run's own server answers to many names. */
function addressIn(args: unknown[]): string {
  const [first] = Array.isArray(args[0]) ? (args[0] as unknown[]) : args;
  if (typeof first !== 'object' || first === null) return String(first);
  const { path: socket, port } = first as { path?: string; port?: number };
  return socket || String(port);
}

/** Notes the servers that a run starts and reaches. */
export function recordOutside(recording: Recording): void {
  function note(type: 'listen' | 'connect', address: string): void {
    const { noted } = recording;
    if (noted.has(type + address)) return;
    noted.add(type + address);
    recording.send(type, address);
  }

  // oxlint-disable-next-line typescript/unbound-method -- called on a server below
  const { address } = net.Server.prototype;
  around(net.Server.prototype, '_listen2', (proceed, args, server) => {
    const result = proceed(args);
    recording.watch(() => note('listen', addressIn([address.call(server)])));
    return result;
  });
  const reached = new WeakMap<object, string>();
  before(net.Socket.prototype, 'connect', (args, socket) =>
    recording.watch(() => {
      reached.set(socket as object, addressIn(args));
      note('connect', addressIn(args));
    }),
  );
  // A connection that is kept alive may serve a later test file of the same thread.
  before(net.Socket.prototype, '_writeGeneric', (_args, socket) => {
    const peer = reached.get(socket as object);
    if (peer !== undefined) note('connect', peer);
  });
  before(dgram.Socket.prototype, 'send', () => note('connect', 'a datagram socket'));
}

export function noteNativeReaders(recording: Recording): void {
  const { moduleLoadList } = process as unknown as { moduleLoadList: string[] };
  for (const name of NATIVE_READERS) {
    if (moduleLoadList.includes(`NativeModule ${name}`)) recording.send('opaque', `it used node:${name}`, null);
  }
}
