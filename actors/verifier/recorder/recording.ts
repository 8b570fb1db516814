import { closeSync, openSync, writeSync } from 'node:fs';
import { LOST_EVENTS, type RecordedEvent, type RecorderSettings } from '../../../machines/contracts/recording.ts';

// Taken now: a test may replace any of these later.
const { stringify } = JSON;
const [close, open, write] = [closeSync, openSync, writeSync];
const byteLength = Buffer.byteLength.bind(Buffer);

interface Log {
  settings: RecorderSettings;
  descriptor: number;
  unsent: string;
  noted: Set<string>;
  installed: { files: Set<string>; folders: Set<string> } | undefined;
}

function openLog(settings: RecorderSettings): Log {
  return { settings, descriptor: open(settings.log, 'a'), unsent: '', noted: new Set(), installed: undefined };
}

/** On a full disk a write fails, or falls short in silence. */
function isWritten({ descriptor, unsent }: Log): boolean {
  try {
    return write(descriptor, unsent) === byteLength(unsent);
  } catch {
    return false;
  }
}

/** The log of one thread, and the switch that keeps the recorder from recording itself. */
export class Recording {
  readonly #shared: Log;
  #segment: Log | undefined;
  #shares = 0;
  #isBusy = false;
  #mutes = 0;
  /** Whether nobody else can be writing to this thread's logs. */
  #isAlone: boolean;

  constructor(settings: RecorderSettings) {
    this.#shared = openLog(settings);
    // The steps of a command share a log. A test file has one to itself.
    this.#isAlone = settings.role === 'worker' || settings.testReport !== undefined;
  }

  get #log(): Log {
    return (this.#shares === 0 && this.#segment) || this.#shared;
  }

  /** Those of the log that is being written. */
  get settings(): RecorderSettings {
    return this.#log.settings;
  }

  get isInSegment(): boolean {
    return this.#log !== this.#shared;
  }

  /** What that log has been told, so that nothing is told twice. */
  get noted(): Set<string> {
    return this.#log.noted;
  }

  /** Sends events to another log from now on; without settings, to the thread's own again. */
  switchTo(segment: RecorderSettings | undefined): void {
    this.flush();
    if (this.#segment) close(this.#segment.descriptor);
    this.#segment = segment && openLog(segment);
  }

  /** Until the result is called, events go to the thread's own log. */
  share(): () => void {
    this.#shares++;
    return () => {
      this.#shares--;
    };
  }

  /** Written at once, so that the log keeps the order of events across processes and survives a kill. */
  send(...event: RecordedEvent): void {
    this.#log.unsent += `${stringify(event)}\n`;
    this.flush();
  }

  /** For events that need only keep their order. That takes no write of their own until another thread joins the log. */
  sendInOrder(...event: RecordedEvent): void {
    this.#log.unsent += `${stringify(event)}\n`;
    if (!this.#isAlone) this.flush();
  }

  /** Call before starting a thread or a process that writes to the same log. */
  expectCompany(): void {
    this.#isAlone = false;
    this.flush();
  }

  /** For events whose order does not matter. A thread that may be killed in a passing run still sends at once. */
  sendLater(...event: RecordedEvent): void {
    this.#log.unsent += `${stringify(event)}\n`;
    if (this.settings.role === 'child' || this.settings.role === 'hooks') this.flush();
  }

  /**
   * Where to note what a loader touches inside installed packages, to be sent as one event at the end.
   * Undefined while nothing is recorded, and in a thread that may be killed before its end.
   */
  get installed(): Log['installed'] {
    const log = this.#log;
    if (this.#isBusy || this.#mutes > 0 || log.settings.role === 'child' || log.settings.role === 'hooks')
      return undefined;
    return (log.installed ??= { files: new Set(), folders: new Set() });
  }

  flush(): void {
    for (const log of this.#segment ? [this.#shared, this.#segment] : [this.#shared]) {
      if (log.installed)
        log.unsent = `${stringify(['installed', [...log.installed.files], [...log.installed.folders]])}\n${log.unsent}`;
      log.installed = undefined;
      const isLost = log.unsent !== '' && !isWritten(log);
      log.unsent = '';
      if (isLost) this.#markLost(log);
    }
  }

  /** An empty file needs no room. */
  #markLost({ settings }: Log): void {
    const unmute = this.mute();
    try {
      close(open(settings.log + LOST_EVENTS, 'a'));
    } finally {
      unmute();
    }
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
