import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';

// A shell costs a millisecond and no memory to speak of. Node starts only if there is something to reap.
const AWAIT_DEATH = 'while read -r line; do groups=$line; done; exec "$0" "$1" "$2" $groups';

/** Outlives a SIGKILL of this process just long enough to end the processes that it owned. */
export class Watchdog {
  readonly #argv: string[];
  #shell: ChildProcess | undefined;

  constructor(reaperScript: string, mark: string) {
    this.#argv = ['-c', AWAIT_DEATH, process.execPath, reaperScript, mark];
  }

  guard(groups: number[]): void {
    // On Windows, libuv's job object already ends children with their parent.
    if (process.platform === 'win32') return;
    if (!this.#shell) {
      this.#shell = spawn('/bin/sh', this.#argv, { detached: true, stdio: ['pipe', 'ignore', 'ignore'], env: {} });
      this.#shell.on('error', () => undefined).stdin?.on('error', () => undefined);
      // A host that exits with a warm service still open is cleaned up after like one that was killed.
      this.#shell.unref();
      (this.#shell.stdin as Socket | null)?.unref();
    }
    this.#shell.stdin?.write(`${groups.join(' ')}\n`);
  }

  async dismiss(): Promise<void> {
    const shell = this.#shell;
    this.#shell = undefined;
    shell?.ref();
    if (shell?.kill('SIGKILL')) await once(shell, 'exit');
  }
}
