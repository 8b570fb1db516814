// The only source of time and of order. One task runs, then all the promises that it has settled, then the next task.
import { setImmediate as drainPromises } from 'node:timers/promises';

export const EPOCH_MS = Date.UTC(2025, 0, 1);

/** Whatever runs on its own in a real system: a thread, a process, a person. */
export class Strand {
  isAlive = true;
  stalledUntilMs = 0;
  /** What the system takes back when it ends. */
  handles = new Set();

  constructor(name) {
    this.name = name;
  }

  end() {
    this.isAlive = false;
    for (const handle of this.handles) handle.close();
  }
}

export class Scheduler {
  nowMs = 0;
  trace = [];
  /** The strand whose task ran last. */
  current;
  /** The latest first. */
  #tasks = [];

  /** The result is shaped like a timer of Node's. */
  after(strand, delayMs, label, run) {
    const task = { strand, label, run, isCancelled: false, keepsAlive: true };
    this.#insert(task, this.nowMs + delayMs);
    return Object.assign(task, {
      ref: () => Object.assign(task, { keepsAlive: true }),
      unref: () => Object.assign(task, { keepsAlive: false }),
    });
  }

  sleep(strand, delayMs, label) {
    return new Promise((resolve) => this.after(strand, delayMs, label, resolve));
  }

  note(text) {
    this.trace.push(`${this.nowMs.toFixed(2).padStart(10)} ${text}`);
  }

  get pending() {
    return this.#tasks.filter(({ strand, isCancelled }) => strand.isAlive && !isCancelled);
  }

  /** Until `mayGoOn`, which is asked between tasks, says no, or nothing is left to happen. */
  async run(mayGoOn) {
    await drainPromises();
    while (mayGoOn() && this.#tasks.length > 0) {
      const task = this.#tasks.pop();
      const { strand } = task;
      if (task.isCancelled || !strand.isAlive) continue;
      if (strand.stalledUntilMs > task.atMs) {
        this.#insert(task, strand.stalledUntilMs);
        continue;
      }
      this.nowMs = Math.max(this.nowMs, task.atMs);
      this.current = strand;
      this.note(`${strand.name}: ${task.label}`);
      try {
        task.run();
      } catch (error) {
        void Promise.reject(error);
      }
      await drainPromises();
    }
  }

  #insert(task, atMs) {
    task.atMs = atMs;
    this.#tasks.splice(this.#tasks.findLastIndex((other) => other.atMs > atMs) + 1, 0, task);
  }
}
