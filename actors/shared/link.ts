import type { MessagePort, Worker } from 'node:worker_threads';
import { expose, wrap, type Endpoint } from 'comlink';
import { Fault, type FaultCode } from '../../machines/contracts/fault.ts';
import type { Message, Send } from '../../machines/contracts/service.ts';
import { onAbort } from './abort.ts';

/** A message on its way. */
export interface Delivery {
  reply: Promise<unknown>;
  cancel: (reason?: unknown) => void;
}

/** As `Send`, for the kernel, which would otherwise make a signal for every message. */
export type Post = (message: Message) => Delivery;

type Reply = { value: unknown } | { code: FaultCode; message: string };

interface Peer {
  call: (id: number, message: Message) => Promise<Reply>;
  cancel: (id: number) => void;
}

/** The id of a call whose sender has no signal. A signal costs more than the rest of a small call. */
const NEVER_CANCELLED = 0;

/** Comlink would take each message apart on both sides, so each side hears only its own. */
function asEndpoint(port: MessagePort | Worker, hears: 'calls' | 'replies'): Endpoint {
  return {
    postMessage: (message) => port.postMessage(message),
    addEventListener: (_type, listener) => {
      port.on('message', (data: object) => {
        if ('path' in data === (hears === 'calls')) (listener as (event: { data: unknown }) => void)({ data });
      });
    },
    // A link lasts as long as its thread.
    removeEventListener: () => undefined,
  };
}

/**
 * Joins two threads, in both directions, and carries aborts across.
 * A call to a dead thread never settles here: the kernel races each one against death and deadline.
 */
export function link(port: MessagePort | Worker, receive: Send): { send: Send; post: Post } {
  const incoming = new Map<number, AbortController>();
  const local: Peer = {
    async call(id, message) {
      const controller = id === NEVER_CANCELLED ? undefined : new AbortController();
      if (controller) incoming.set(id, controller);
      try {
        return { value: await receive(message, controller?.signal) };
      } catch (error) {
        const fault = Fault.from(error);
        return { code: fault.code, message: fault.message };
      } finally {
        incoming.delete(id);
      }
    },
    cancel: (id) => incoming.get(id)?.abort(),
  };
  expose(local, asEndpoint(port, 'calls'));

  // Each look at a property would make a new proxy.
  const { call, cancel: cancelCall } = wrap<Peer>(asEndpoint(port, 'replies'));
  let lastId = 0;
  const begin = (id: number, message: Message): Delivery => ({
    reply: call(id, message).then(valueOf),
    cancel: () => void cancelCall(id),
  });
  return {
    post: (message) => begin(++lastId, message),
    async send(message, signal) {
      if (!signal) return await begin(NEVER_CANCELLED, message).reply;
      signal.throwIfAborted();
      const { reply, cancel } = begin(++lastId, message);
      using _cancellation = onAbort(signal, cancel);
      return await reply.catch((error: unknown) => {
        signal.throwIfAborted();
        throw error;
      });
    },
  };
}

function valueOf(reply: Reply): unknown {
  if ('value' in reply) return reply.value;
  throw new Fault(reply.code, reply.message);
}
