import { spawn, type ChildProcess } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { Exit, SpawnRequest } from '../../machines/contracts/processes.ts';
import { withoutTeam } from '../../machines/policy/environment.ts';

/** A descendant that inherited the channel may hold it open after the process has gone. */
const DRAIN_MS = 1000;

const STANDARD_ERROR = 2;

function open(file: string | undefined, flags: 'r' | 'a'): (Disposable & { descriptor: number }) | undefined {
  if (file === undefined) return undefined;
  const descriptor = openSync(file, flags);
  return { descriptor, [Symbol.dispose]: () => closeSync(descriptor) };
}

/** One child process, leading a group of its own. */
export class OwnedProcess {
  readonly pid: number | undefined;
  readonly exited: Promise<Exit>;
  readonly #child: ChildProcess;
  readonly #toServer: Socket | null | undefined;
  readonly #fromServer: Socket | null | undefined;
  readonly #output: AsyncIterator<Uint8Array, undefined> | undefined;
  readonly #news = new EventEmitter();
  readonly #channel: Socket | undefined;
  #lines: string[] = [];
  #exit: Exit | undefined;

  constructor({
    argv: [program = '', ...args],
    shell,
    cwd,
    env,
    log,
    errorLog,
    input,
    isShown,
    channel,
    isServer,
    isBackground,
    usesSidePipes,
  }: SpawnRequest) {
    using source = open(input, 'r');
    using sink = open(log, 'a');
    using errorSink = open(errorLog, 'a');
    const shown = isShown ? STANDARD_ERROR : undefined;
    const output = sink?.descriptor ?? shown ?? 'ignore';
    const child = spawn(program, args, {
      cwd,
      shell,
      // Node would otherwise pass on the host's own coverage setting.
      env: { NODE_V8_COVERAGE: undefined, ...withoutTeam(env) },
      detached: process.platform !== 'win32',
      // A resident has no console, so each child would open one.
      windowsHide: !isShown,
      stdio: usesSidePipes
        ? ['ignore', output, output, 'pipe', 'pipe']
        : [
            isServer ? 'pipe' : (source?.descriptor ?? 'ignore'),
            isServer ? 'pipe' : output,
            errorSink?.descriptor ?? shown ?? output,
            // On Windows a waiting read would hold up every write to a plain pipe.
            channel ? 'overlapped' : 'ignore',
          ],
    });
    this.pid = child.pid;
    this.#child = child;
    // Where no descriptor was left to start it with, it has none.
    const pipes = (child.stdio as unknown as (Socket | null)[] | undefined) ?? [];
    [this.#toServer, this.#fromServer] = pipes.slice(usesSidePipes ? 3 : 0);
    // Output is taken only as it is asked for, so a server that floods is held back by its pipe.
    this.#output = this.#fromServer?.[Symbol.asyncIterator]();
    for (const pipe of [this.#toServer, this.#fromServer]) pipe?.on('error', () => undefined);
    if (isServer) for (const handle of [child, this.#toServer, this.#fromServer]) handle?.unref();
    this.#channel = (channel && pipes[3]) || undefined;
    if (isBackground) for (const handle of [child, pipes[3]]) handle?.unref();
    if (this.#channel) {
      const lines = createInterface({ input: this.#channel });
      lines.on('error', () => undefined);
      this.#channel.on('error', () => undefined);
      lines.on('line', (line) => {
        this.#lines.push(line);
        this.#news.emit('news');
      });
      child.on('exit', () => setTimeout(() => this.#channel?.destroy(), DRAIN_MS).unref());
    }
    this.exited = new Promise<Exit>((resolve) => {
      child.on('error', (error) => resolve({ code: null, signal: null, spawnError: error.message }));
      // A server's unread output must not put off its end.
      child.on(isServer ? 'exit' : 'close', (code: number | null, signal: string | null) => resolve({ code, signal }));
    }).then((exit) => {
      this.#exit = exit;
      this.#news.emit('news');
      return exit;
    });
  }

  async next(signal: AbortSignal): Promise<{ lines: string[]; exit: Exit | undefined }> {
    if (this.#lines.length === 0 && !this.#exit) await once(this.#news, 'news', { signal });
    const lines = this.#lines;
    this.#lines = [];
    return { lines, exit: this.#exit };
  }

  async read(): Promise<Uint8Array | null> {
    return (await this.#output?.next().catch(() => undefined))?.value ?? null;
  }

  feed(bytes: Uint8Array): void {
    this.#toServer?.write(bytes);
  }

  /** For a process that has been killed. Even a server keeps this one alive until it has gone. */
  async ended(): Promise<void> {
    for (const handle of [this.#child, this.#channel]) handle?.ref();
    await this.exited;
    for (const pipe of [this.#toServer, this.#fromServer]) pipe?.destroy();
  }

  write(line: string): void {
    this.#channel?.write(`${line}\n`);
  }
}
