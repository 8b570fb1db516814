import type { Progress } from '../../machines/contracts/observer.ts';
import {
  describeFailure,
  duration,
  failureHeading,
  place,
  printable,
  type Palette,
} from '../../machines/policy/wording.ts';

/** The final report holds every failure in full; the stream need not bury the reader twice. */
const FAILURES_STREAMED_IN_FULL = 3;

/** Words progress as lines that stay on the screen or in a log. */
export class Lines {
  readonly #palette: Palette;
  #verification = '';
  #failures = 0;

  constructor(palette: Palette) {
    this.#palette = palette;
  }

  describe(progress: Progress): string | undefined {
    if (progress.verification !== this.#verification) [this.#verification, this.#failures] = [progress.verification, 0];
    switch (progress.type) {
      case 'planned':
        return printable(`${progress.gate}: ${progress.toRun} to run, ${progress.reused} reused`);
      case 'finished':
        return printable(`${progress.outcome} ${progress.name} (${duration(progress.durationMs)})`);
      case 'note':
        return printable(progress.text);
      case 'diagnostic': {
        const { gate, location, message } = progress;
        return printable(`early hint, for ${gate} to confirm: ${place(location)} ${message}`);
      }
      case 'failure':
        return ++this.#failures <= FAILURES_STREAMED_IN_FULL
          ? describeFailure(progress.failure, this.#palette)
          : `${this.#palette.red('✗')} ${failureHeading(progress.failure)}`;
      case 'started':
      case 'settled':
        return undefined;
    }
  }
}
