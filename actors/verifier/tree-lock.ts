import { once } from 'node:events';
import { rmSync } from 'node:fs';
import net from 'node:net';
import { LIMITS } from '../../machines/policy/limits.ts';
import { digest } from '../shared/digest.ts';
import { isStartedByCheckOf } from '../shared/lineage.ts';

// The lock is a listening socket. Unlike a lock file, the system frees it the moment that its holder dies,
// and those who wait learn of that from an event.

function addressFor(root: string): string {
  const name = `ues-${digest(`${process.getuid?.()} ${root}`)}`;
  if (process.platform === 'linux') return `\0${name}`;
  // Not TMPDIR, which differs between a terminal and a host's hook, and may be too long for a socket.
  return process.platform === 'win32' ? `\\\\.\\pipe\\${name}` : `/tmp/${name}.sock`;
}

export async function isListenedOn(address: string): Promise<boolean> {
  const socket = net.connect({ path: address });
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    // A stopped listener's queue of connections fills up.
    return (error as NodeJS.ErrnoException).code === 'EAGAIN';
  } finally {
    socket.destroy();
  }
}

export function isTreeLocked(root: string): Promise<boolean> {
  return isListenedOn(addressFor(root));
}

/** False where the holder gives no sign of life: it is stopped, and may stay so for good. */
async function holderLeaves(address: string, signal: AbortSignal): Promise<boolean> {
  const socket = net.connect({ path: address }).resume();
  let isSilent = false;
  socket.setTimeout(LIMITS.lockSilenceMs, () => {
    isSilent = true;
    socket.destroy();
  });
  try {
    await once(socket, 'close', { signal });
  } catch (error) {
    signal.throwIfAborted();
    // Only a socket in the file system outlives its holder.
    if ((error as NodeJS.ErrnoException).code === 'ECONNREFUSED' && address.endsWith('.sock'))
      rmSync(address, { force: true });
  } finally {
    socket.destroy();
  }
  return !isSilent;
}

/** Lets one process at a time run checks in a work tree. Without sockets, or past a stopped holder, work is only repeated. */
export async function lockTree(root: string, signal: AbortSignal, onWait: () => void): Promise<Disposable> {
  const address = addressFor(root);
  for (;;) {
    const waiters = new Set<net.Socket>();
    const server = net.createServer((waiter) => waiters.add(waiter.on('error', () => undefined)));
    const refusal = await once(server.listen({ path: address }), 'listening').then(
      () => undefined,
      (error: NodeJS.ErrnoException) => error.code,
    );
    if (refusal !== 'EADDRINUSE') {
      const pulse = setInterval(() => waiters.forEach((waiter) => waiter.write('.')), LIMITS.residentPulseMs);
      return {
        [Symbol.dispose]() {
          clearInterval(pulse);
          server.close();
          for (const waiter of waiters) waiter.destroy();
        },
      };
    }
    if (await isStartedByCheckOf(root))
      throw new Error('One of the checks of this work tree started this command, and would have to wait for itself.');
    onWait();
    if (!(await holderLeaves(address, signal))) return { [Symbol.dispose]: () => undefined };
  }
}
