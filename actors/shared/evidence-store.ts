import path from 'node:path';
import type { Settings } from './actor.ts';
import { digest, digestFile } from './digest.ts';
import { tidyStateFolder } from './housekeeping.ts';
import { writeLines } from './records.ts';
import type { Redactor } from './redactor.ts';

/** Text that is too large to hand on, in plain files that are named by their content. */
export class EvidenceStore {
  readonly #settings: Settings;
  #redactor: Promise<Redactor> | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** The absolute path of a redacted copy. Undefined where it cannot be written. */
  async put(text: string): Promise<string | undefined> {
    const { root, env, stateFolder } = this.#settings;
    const redactor = await (this.#redactor ??= import('./redactor.ts').then((module) =>
      module.openRedactor(root, env),
    ));
    const redacted = redactor.redact(text);
    const file = path.join(stateFolder, 'evidence', `${digest(redacted)}.txt`);
    tidyStateFolder(stateFolder);
    return writeLines(file, [redacted]) ? file : undefined;
  }

  /** Whether the file is still there, and whole. */
  holds(file: string): boolean {
    try {
      return `${digestFile(file)}.txt` === path.basename(file);
    } catch {
      return false;
    }
  }
}
