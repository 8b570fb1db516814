import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { createInterface } from 'node:readline';
import type { DriverMessage, DriverOptions, DriverOrder } from '../../../machines/contracts/driver.ts';
import { RECORDER_HANDLE, type RecorderHandle } from '../../../machines/contracts/recording.ts';

const CHANNEL = 3;

/** For a set-up that we cannot take apart: the project's command runs as one check. */
export const RUN_WHOLE: DriverMessage = {
  type: 'listed',
  units: [],
  globs: [],
  followUps: [{ kind: 'tests', args: [] }],
  maxWorkers: null,
  hasTeardown: false,
};

/** Undefined in a run that is not recorded. */
export function findRecorder(): RecorderHandle | undefined {
  return (process as unknown as Record<symbol, RecorderHandle | undefined>)[RECORDER_HANDLE];
}

/** A driver's line to the verifier. */
export class Channel {
  readonly options = JSON.parse(process.argv[2] ?? '') as DriverOptions;
  readonly #socket = new Socket({ fd: CHANNEL });
  #lines: AsyncIterator<string> | undefined;

  /** The main process's inputs are written out first: they belong to whatever this message reports. */
  send(message: DriverMessage): Promise<void> {
    findRecorder()?.flush();
    return new Promise((resolve) => this.#socket.write(`${JSON.stringify(message)}\n`, () => resolve()));
  }

  /** Call once the runner is loaded, before it reads its configuration. Until then a driver can be ended without a trace. */
  async begin(): Promise<void> {
    await this.send({ type: 'waiting' });
    await this.#nextLine();
  }

  async order(): Promise<DriverOrder> {
    for (;;) {
      const line = await this.#nextLine();
      if (line !== '') return JSON.parse(line) as DriverOrder;
      await this.send({ type: 'waiting' });
    }
  }

  /** Ends this process if the verifier has gone. */
  async #nextLine(): Promise<string> {
    this.#lines ??= createInterface({ input: this.#socket })[Symbol.asyncIterator]();
    this.#socket.ref();
    const line = await this.#lines.next();
    if (line.done) process.exit(1);
    this.#socket.unref();
    return line.value;
  }
}

/** For a driver's own use. Asking would otherwise make `TMPDIR` an input of every test. */
export function tempFolder(): string {
  return muted(tmpdir);
}

/** What the work reads is no input. */
export function muted<T>(work: () => T): T {
  const unmute = findRecorder()?.mute();
  try {
    return work();
  } finally {
    unmute?.();
  }
}
