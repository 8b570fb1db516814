// `node:worker_threads`. Each thread evaluates the program afresh, and shares nothing with the others but cloned messages.
import { EventEmitter } from 'node:events';
import path from 'node:path';
import { outsideOf } from './modules.js';
import { Strand } from './scheduler.js';

function labelOf(message) {
  const call = message?.argumentList?.[1]?.value;
  if (call?.method) return `${call.to}.${call.method}`;
  return message?.path?.[0] ?? (message?.traced ? 'journal entries' : 'reply');
}

/** Delivers in order, each message after a delay of its own, and holds them until somebody listens. */
function lineTo(world, strand, port) {
  const waiting = [];
  let isBusy = false;
  function pump() {
    if (isBusy || waiting.length === 0) return;
    isBusy = true;
    const { label, type, value, atMs } = waiting[0];
    world.scheduler.after(strand, Math.max(0, atMs - world.scheduler.nowMs), label, () => {
      isBusy = false;
      if (type === 'message' && port.listenerCount(type) === 0) return;
      waiting.shift();
      pump();
      port.emit(type, value);
    });
  }
  port.on('newListener', pump);
  return (type, value, label = type) => {
    waiting.push({ label, type, value, atMs: world.scheduler.nowMs + world.latency('message') });
    pump();
  };
}

export class Thread extends Strand {
  /** Ends it as an uncaught error would. */
  crash = () => this.end();

  constructor(world, name, host, workerThreads) {
    super(name);
    this.host = host ?? this;
    this.id = world.threads.push(this);
    this.workerThreads = { ...workerThreads, threadId: this.id, isMainThread: !host, Worker: workerClass(world, this) };
    this.Pool = poolClass(world, this);
    this.load = () => (this.program = world.program(outsideOf(world, this)));
  }
}

const workerClass = (world, parent) =>
  class Worker extends EventEmitter {
    #thread;
    #toWorker;
    #exited = new Promise((resolve) => this.once('exit', resolve));

    constructor(_file, { workerData }) {
      super();
      const parentPort = new EventEmitter();
      const given = { parentPort, workerData: structuredClone(workerData) };
      const thread = (this.#thread = new Thread(world, `${parent.name}/${workerData.name}`, parent, given));
      const toParent = lineTo(world, parent, this);
      this.#toWorker = lineTo(world, thread, parentPort);
      parentPort.postMessage = (message) =>
        thread.isAlive && toParent('message', structuredClone(message), `${labelOf(message)} from ${workerData.name}`);
      thread.crash = (error) => {
        if (!thread.isAlive) return;
        thread.end();
        if (error) toParent('error', error);
        toParent('exit', 1);
      };
      world.scheduler.after(thread, world.latency('start'), 'starts', () => void thread.load().worker());
    }

    postMessage(message) {
      this.#toWorker('message', structuredClone(message), labelOf(message));
    }

    /** The thread goes on for a moment. */
    terminate() {
      world.scheduler.after(parent, world.latency('message'), `ends ${this.#thread.name}`, () => this.#thread.crash());
      return this.#exited;
    }

    ref() {}

    unref() {}
  };

/** piscina's tasks are stateless, so only their delay matters. */
const poolClass = ({ scheduler, latency }, thread) =>
  class Piscina {
    #load;

    constructor({ filename }) {
      this.#load = thread.program.pools[path.basename(filename)];
    }

    async run(input, { name, signal }) {
      const cloned = structuredClone(input);
      await scheduler.sleep(thread, latency('start'), `${name} begins`);
      const result = await (await this.#load())[name](cloned);
      await scheduler.sleep(thread, latency('message'), `${name} ends`);
      signal?.throwIfAborted();
      return structuredClone(result);
    }

    async destroy() {}
  };
