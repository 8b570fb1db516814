import { holdsText, type Report } from '../../machines/contracts/observer.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import type { Settings } from '../shared/actor.ts';
import type { Redactor } from '../shared/redactor.ts';
import { traceClockMs } from '../shared/trace.ts';

/** The one way for free text into the journal: each event is recorded without its secrets, in order. */
export class Journal {
  readonly #settings: Settings;
  #latest: { env: string; redactor: Promise<Redactor> } | undefined;
  #written: Promise<void> = Promise.resolve();

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Settles once every event so far has been recorded. */
  get written(): Promise<void> {
    return this.#written;
  }

  append({ progress: event, env = {}, atMs = traceClockMs() }: Report): void {
    const write = async (): Promise<void> => {
      const progress = holdsText(event.type) ? (await this.#redactorFor(env)).redactValue(event) : event;
      this.#settings.trace.record({ type: 'progress', progress }, atMs);
    };
    // An event that cannot be redacted must not cost a verdict.
    this.#written = this.#written.then(write).catch(() => undefined);
  }

  #redactorFor(variables: Environment): Promise<Redactor> {
    const env = JSON.stringify(variables);
    if (this.#latest?.env !== env) {
      const { root } = this.#settings;
      const redactor = import('../shared/redactor.ts').then(({ openRedactor }) => openRedactor(root, variables));
      this.#latest = { env, redactor };
    }
    return this.#latest.redactor;
  }
}
