import { EventEmitter, on, once } from 'node:events';
import { Session } from 'node:inspector/promises';
import type { Worker } from 'node:worker_threads';

interface Attached {
  sessionId: string;
  workerInfo: { title: string };
}

interface Reply {
  id: number;
  result?: { result?: { value?: number } };
}

/** Compiled code and its metadata are left out: they come and go as V8 optimises. Counting them also ends the sweeping. */
const LIVE_BYTES = `((v8, code = v8.getHeapCodeStatistics()) =>
  v8.getHeapStatistics().used_heap_size + process.memoryUsage().arrayBuffers
    - code.code_and_metadata_size - code.bytecode_and_metadata_size)(process.getBuiltinModule('v8'))`;

/** The threads that this process starts, seen from outside ues. The inspector is used in-process, and opens no port. */
export class Threads implements Disposable {
  readonly #alive = new Map<string, Worker>();
  #deaths = 0;

  readonly #started = (worker: Worker): void => {
    const id = String(worker.threadId);
    this.#alive.set(id, worker);
    worker.once('exit', () => {
      this.#alive.delete(id);
      this.#deaths++;
    });
  };

  constructor() {
    process.on('worker', this.#started);
  }

  get deaths(): number {
    return this.#deaths;
  }

  /** By actor. Call it while no thread starts or ends. */
  async byName(): Promise<Map<string, Worker>> {
    using inspector = await this.#attach();
    return new Map([...inspector.actors].map(([name, { worker }]) => [name, worker]));
  }

  /** What each thread still holds after a full collection, in bytes. Likewise. */
  async liveBytes(): Promise<Record<string, number>> {
    using inspector = await this.#attach();
    const { session, actors, signal } = inspector;
    const replies = new EventEmitter();
    session.on('NodeWorker.receivedMessageFromWorker', ({ params }) => {
      const reply = JSON.parse(params.message) as Reply;
      replies.emit(String(reply.id), reply);
    });
    let lastId = 0;
    async function ask(sessionId: string, method: string, params?: object): Promise<Reply> {
      const id = ++lastId;
      const reply = once(replies, String(id), { signal }) as Promise<[Reply]>;
      await session.post('NodeWorker.sendMessageToWorker', {
        sessionId,
        message: JSON.stringify({ id, method, params }),
      });
      return (await reply)[0];
    }
    const bytes: Record<string, number> = {};
    for (const [name, { sessionId }] of actors) {
      await ask(sessionId, 'HeapProfiler.collectGarbage');
      const value = (await ask(sessionId, 'Runtime.evaluate', { expression: LIVE_BYTES })).result?.result?.value;
      if (value === undefined) throw new Error(`The heap of the ${name} could not be measured.`);
      bytes[name] = value;
    }
    await session.post('HeapProfiler.collectGarbage');
    const { result } = await session.post('Runtime.evaluate', { expression: LIVE_BYTES });
    return { ...bytes, host: result.value as number };
  }

  [Symbol.dispose](): void {
    process.off('worker', this.#started);
  }

  async #attach(): Promise<
    Disposable & { session: Session; signal: AbortSignal; actors: Map<string, { sessionId: string; worker: Worker }> }
  > {
    const session = new Session();
    session.connect();
    const patience = new AbortController();
    // Nothing else holds the process while an idle thread is asked.
    const timer = setTimeout(() => patience.abort(), 60_000);
    const arrivals = on(session, 'NodeWorker.attachedToWorker', { signal: patience.signal });
    await session.post('NodeWorker.enable', { waitForDebuggerOnStart: false });
    const actors = new Map<string, { sessionId: string; worker: Worker }>();
    while (actors.size < this.#alive.size) {
      const [{ params }] = (await arrivals.next()).value as [{ params: Attached }];
      const [, threadId = '', name = ''] = /^\[worker (\d+)\] ues (.+)/.exec(params.workerInfo.title) ?? [];
      const worker = this.#alive.get(threadId);
      if (worker) actors.set(name, { sessionId: params.sessionId, worker });
    }
    await arrivals.return?.();
    return {
      session,
      actors,
      signal: patience.signal,
      [Symbol.dispose]() {
        clearTimeout(timer);
        session.disconnect();
      },
    };
  }
}
