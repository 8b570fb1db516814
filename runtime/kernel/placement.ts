import { Worker } from 'node:worker_threads';
import type { RunningActor } from '../../actors/shared/actor.ts';
import { link, type Post } from '../../actors/shared/link.ts';
import type { Traced } from '../../actors/shared/trace.ts';
import { messageOf } from '../../machines/contracts/fault.ts';
import type { Send } from '../../machines/contracts/service.ts';

export interface PlacedActor {
  post: Post;
  stop(): Promise<void>;
}

/** Starts an actor somewhere. `died` may be called more than once, and after `stop`. */
export type Placement = (send: Send, died: (cause: string) => void) => PlacedActor;

/** The method that every placed actor answers once it has loaded. */
export const PING = '$ping';

export function answeringPings(receive: Send): Send {
  return (message, signal) => (message.method === PING ? Promise.resolve() : receive(message, signal));
}

export function postTo(receive: Send): Post {
  return (message) => {
    const controller = new AbortController();
    return { reply: receive(message, controller.signal), cancel: (reason) => controller.abort(reason) };
  };
}

export function inWorker(entry: string, name: string, workerData: unknown, take: (traced: Traced) => void): Placement {
  return (send, died) => {
    // The host's flags and preloads are not meant for our threads.
    const worker = new Worker(entry, { name, workerData, execArgv: [], env: { ...process.env, NODE_OPTIONS: '' } });
    worker.on('error', (error) => died(messageOf(error)));
    worker.on('exit', (code) => died(`its thread exited with code ${code}`));
    // They share the link's port, which keeps them in order with its calls.
    worker.on('message', ({ traced = [] }: { traced?: Traced[] }) => traced.forEach(take));
    const { post } = link(worker, send);
    // The deadline of a pending call keeps the process alive; an idle worker must not.
    worker.unref();
    return { post, stop: () => worker.terminate().then(() => undefined) };
  };
}

export function inThisThread(load: (send: Send) => Promise<RunningActor>): Placement {
  return (send) => {
    const loading = load(send);
    return {
      post: postTo(async (message, signal) => answeringPings((await loading).receive)(message, signal)),
      stop: async () => (await loading).stop(),
    };
  };
}
