import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Place } from '../shared/run-command.ts';

const STDERR_KEPT_CHARS = 3000;

/** A Node program that stays, and prints a line of JSON when it has something to say. */
export class WatcherProcess implements AsyncDisposable {
  readonly child: ChildProcess;
  readonly #lines: AsyncIterator<string>;
  readonly #closed: Promise<unknown>;
  readonly #kill = (): void => void this.child.kill();
  #stderr = '';

  constructor(args: string[], { cwd, env, node = process.execPath }: Place, channel: 'ipc' | 'ignore' = 'ignore') {
    const child = spawn(node, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe', channel] });
    this.child = child;
    this.#closed = once(child, 'exit');
    this.#lines = createInterface({ input: child.stdout as NodeJS.ReadableStream })[Symbol.asyncIterator]();
    child.stderr?.on(
      'data',
      (text: Buffer) => (this.#stderr = (this.#stderr + text.toString()).slice(-STDERR_KEPT_CHARS)),
    );
    process.once('exit', this.#kill);
  }

  /** What follows `prefix` on the next line that starts with it. */
  async next(prefix = ''): Promise<unknown> {
    for (;;) {
      const line = await this.#lines.next();
      if (line.done) throw new Error(`${this.child.spawnargs.join(' ')} ended early:\n${this.#stderr}`);
      if (line.value.startsWith(prefix)) return JSON.parse(line.value.slice(prefix.length));
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    process.off('exit', this.#kill);
    if (this.child.connected) this.child.disconnect();
    this.#kill();
    await this.#closed;
  }
}
