import { once } from 'node:events';
import { Socket } from 'node:net';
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

  /** The main process's inputs are written out first: they belong to whatever this message reports. */
  send(message: DriverMessage): Promise<void> {
    findRecorder()?.flush();
    return new Promise((resolve) => this.#socket.write(`${JSON.stringify(message)}\n`, () => resolve()));
  }

  async order(): Promise<DriverOrder> {
    const [line] = (await once(createInterface({ input: this.#socket }), 'line')) as [string];
    this.#socket.unref();
    return JSON.parse(line) as DriverOrder;
  }
}
