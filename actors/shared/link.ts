import type { MessagePort, Worker } from 'node:worker_threads';
import { expose, wrap, type Endpoint } from 'comlink';
import { Fault, type FaultCode } from '../../machines/contracts/fault.ts';
import type { Message, Send } from '../../machines/contracts/service.ts';

type Reply = { value: unknown } | { code: FaultCode; message: string };

interface Peer {
  call(id: number, message: Message): Promise<Reply>;
  cancel(id: number): void;
}

function asEndpoint(port: MessagePort | Worker): Endpoint {
  return {
    postMessage: (message) => port.postMessage(message),
    addEventListener: (_type, listener) => {
      port.on('message', (data: unknown) => (listener as (event: { data: unknown }) => void)({ data }));
    },
    // A link lasts as long as its thread.
    removeEventListener: () => undefined,
  };
}

/**
 * Joins two threads, in both directions, and carries aborts across.
 * A call to a dead thread never settles here: the kernel races each one against death and deadline.
 */
export function link(port: MessagePort | Worker, receive: Send): Send {
  const endpoint = asEndpoint(port);
  const incoming = new Map<number, AbortController>();
  const local: Peer = {
    async call(id, message) {
      const controller = new AbortController();
      incoming.set(id, controller);
      try {
        return { value: await receive(message, controller.signal) };
      } catch (error) {
        const fault = Fault.from(error);
        return { code: fault.code, message: fault.message };
      } finally {
        incoming.delete(id);
      }
    },
    cancel: (id) => incoming.get(id)?.abort(),
  };
  expose(local, endpoint);

  const remote = wrap<Peer>(endpoint);
  let lastId = 0;
  return async (message, signal) => {
    signal?.throwIfAborted();
    const id = ++lastId;
    const cancel = (): void => void remote.cancel(id);
    signal?.addEventListener('abort', cancel, { once: true });
    try {
      const reply = await remote.call(id, message);
      if ('value' in reply) return reply.value;
      signal?.throwIfAborted();
      throw new Fault(reply.code, reply.message);
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  };
}
