import { writeFileSync } from 'node:fs';
import type { Figure } from '../../machines/contracts/figure.ts';
import type { Progress } from '../../machines/contracts/observer.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { measured, NOT_MEASURED } from '../../machines/policy/telemetry/figures.ts';
import type { Censor } from './censor.ts';

const STANDARD_ERROR = 2;

/** Straight to the descriptor: a worker's `process.stderr` would go through the host's thread. */
export function write(text: string): void {
  try {
    writeFileSync(STANDARD_ERROR, text);
  } catch {
    // The reader has gone, or is not keeping up. Progress is not worth waiting for.
  }
}

/** What one verification shows. Names and numbers pass as they are until free text calls for the censor. */
export class Screen {
  readonly #root: string;
  #censor: Censor | undefined;
  /** Null once more has been shown than is kept for the scan. */
  #shown: string | null = '';

  constructor(root: string) {
    this.#root = root;
  }

  async loadCensor(env: Environment | undefined): Promise<void> {
    this.#censor ??= await (await import('./censor.ts')).openCensor(this.#root, { env });
  }

  /** The event without the secrets of its free text, which needs the censor. */
  censored(progress: Progress): Progress {
    const censor = this.#censor;
    if (!censor) return progress;
    if (progress.type === 'failure') return { ...progress, failure: censor.failure(progress.failure) };
    if (progress.type === 'note') return { ...progress, text: censor.text(progress.text) };
    if (progress.type === 'diagnostic') return { ...progress, message: censor.text(progress.message) };
    if (progress.type === 'started') return { ...progress, because: progress.because.map(censor.text) };
    return progress;
  }

  /** Every rendered text passes here on its way out. */
  admit(rendered: string): string {
    const text = this.#censor?.rendered(rendered) ?? rendered;
    if (this.#shown !== null)
      this.#shown = this.#shown.length + text.length < LIMITS.scannedProgressChars ? `${this.#shown}${text}\n` : null;
    return text;
  }

  /** The secrets in all that went out, by a scan of that very text. */
  scan(): Figure {
    const found = this.#shown === null ? undefined : this.#censor?.scan(this.#shown);
    return found === undefined ? NOT_MEASURED : measured(found);
  }
}
