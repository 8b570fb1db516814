import { openSync, writeSync } from 'node:fs';
import type { RecordedEvent, RecorderSettings } from '../../../machines/contracts/recording.ts';

// Taken now: a test may replace any of these later.
const { stringify } = JSON;
const [open, write] = [openSync, writeSync];

/** The log of one thread, and the switch that keeps the recorder from recording itself. */
export class Recording {
  readonly settings: RecorderSettings;
  #descriptor: number;
  #unsent = '';
  #isBusy = false;
  #mutes = 0;

  constructor(settings: RecorderSettings) {
    this.settings = settings;
    this.#descriptor = open(settings.log, 'a');
  }

  /** Written at once, so that the log keeps the order of events across processes and survives a kill. */
  send(...event: RecordedEvent): void {
    this.#unsent += `${stringify(event)}\n`;
    this.flush();
  }

  /** For events whose order does not matter. A thread that may be killed in a passing run still sends at once. */
  sendLater(...event: RecordedEvent): void {
    this.#unsent += `${stringify(event)}\n`;
    if (this.settings.role === 'child' || this.settings.role === 'hooks') this.flush();
  }

  flush(): void {
    if (this.#unsent !== '') write(this.#descriptor, this.#unsent);
    this.#unsent = '';
  }

  /** Runs the recorder's own work, unless this call comes from that work. A fault widens the receipt. */
  watch(work: () => void): void {
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      work();
    } catch (error) {
      this.send('opaque', `the recorder failed (${String(error)})`, null);
    } finally {
      this.#isBusy = false;
    }
  }

  get isMuted(): boolean {
    return this.#mutes > 0;
  }

  mute(): () => void {
    this.#mutes++;
    return () => {
      this.#mutes--;
    };
  }
}
