import { appendFileSync, renameSync, statSync } from 'node:fs';
import path from 'node:path';
import { holdsText, type Progress } from '../../machines/contracts/observer.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import type { Settings } from '../shared/actor.ts';
import type { Redactor } from '../shared/redactor.ts';

/** One JSON line for each event, without its secrets. A full journal replaces the one before it, which bounds the two. */
export class Journal {
  readonly #root: string;
  readonly #file: string;
  #latest: { env: string; redactor: Promise<Redactor> } | undefined;
  #written: Promise<void> = Promise.resolve();

  constructor({ root, stateFolder }: Settings) {
    this.#root = root;
    this.#file = path.join(stateFolder, 'journal.ndjson');
  }

  /** Settles once every line so far has been written. */
  get written(): Promise<void> {
    return this.#written;
  }

  append(progress: Progress, env: Environment = {}): void {
    const at = new Date().toISOString();
    const write = async (): Promise<void> => {
      const stored = holdsText(progress.type) ? (await this.#redactorFor(env)).redactValue(progress) : progress;
      appendFileSync(this.#file, `${JSON.stringify({ at, ...stored })}\n`);
      if (statSync(this.#file).size > LIMITS.journalBytes / 2) renameSync(this.#file, `${this.#file}.1`);
    };
    // A line that cannot be redacted or written must not cost a verdict.
    this.#written = this.#written.then(write).catch(() => undefined);
  }

  #redactorFor(variables: Environment): Promise<Redactor> {
    const env = JSON.stringify(variables);
    if (this.#latest?.env !== env) {
      const redactor = import('../shared/redactor.ts').then(({ openRedactor }) => openRedactor(this.#root, variables));
      this.#latest = { env, redactor };
    }
    return this.#latest.redactor;
  }
}
