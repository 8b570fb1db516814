import type { Budget } from '../../machines/contracts/budget.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import type { Turn } from '../../machines/contracts/run.ts';
import { asNote, describeTurn, headerOf } from '../../machines/policy/telemetry/lines.ts';
import type { Settings } from '../shared/actor.ts';
import type { Censor } from './censor.ts';
import { write } from './screen.ts';

/** A run's own few lines. They are written from its thread: the first turn must not wait for the observer's to start. */
export class Announcer {
  readonly #settings: Settings;
  readonly #version: string;
  readonly #env: Environment;
  #censor: Censor | undefined;
  #header = '';
  #written: Promise<void> = Promise.resolve();

  constructor(settings: Settings, version: string, env: Environment) {
    this.#settings = settings;
    this.#version = version;
    this.#env = env;
  }

  /** Settles once every line so far is out. */
  get written(): Promise<void> {
    return this.#written;
  }

  /** The header stands at the start, and again whenever the profile moves. */
  decided(budget: Budget): void {
    const { reasoningMode, observer } = this.#settings.user;
    const header = headerOf(this.#version, reasoningMode, budget);
    if (header === this.#header) return;
    this.#say(() => header);
    this.#header = header;
    if (observer === 'detailed')
      for (const { signal, basis, impact } of budget.reasons) this.note(`because ${signal} (${basis}): ${impact}`);
  }

  turn(turn: Turn): void {
    this.#say(() => describeTurn(turn));
  }

  note(text: string): void {
    this.#say(async () => {
      this.#censor ??= await (await import('./censor.ts')).openCensor(this.#settings.root, { env: this.#env });
      return this.#censor.rendered(asNote(this.#censor.text(text)));
    });
  }

  #say(line: () => string | Promise<string>): void {
    if (this.#settings.progress.mode !== 'off')
      this.#written = this.#written.then(async () => write(`${await line()}\n`));
  }
}
