import { createLogUpdate } from 'log-update';
import type { Progress } from '../../machines/contracts/observer.ts';
import { duration, printable, type Palette } from '../../machines/policy/wording.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const RUNNING_SHOWN = 6;

/** The few lines at the foot of a terminal that say what is running. */
export class LiveView {
  readonly #palette: Palette;
  readonly #write: (text: string) => void;
  readonly #show: ReturnType<typeof createLogUpdate>;
  readonly #running = new Map<string, number>();
  readonly #reused = new Map<string, number>();
  #counts = { toRun: 0, done: 0, failed: 0, frames: 0 };

  constructor(write: (text: string) => void, columns: number, palette: Palette) {
    this.#palette = palette;
    this.#write = write;
    // The cursor stays visible: after a SIGKILL nobody could show it again.
    this.#show = createLogUpdate({ write, columns } as unknown as NodeJS.WritableStream, { showCursor: true });
  }

  update(progress: Progress, line: string | undefined): void {
    if (progress.type === 'planned') {
      this.#counts.toRun += progress.toRun;
      if (!this.#reused.has(progress.gate)) this.#reused.set(progress.gate, progress.reused);
    } else if (progress.type === 'started') {
      this.#running.set(progress.name, performance.now());
    } else if (progress.type === 'finished') {
      this.#running.delete(progress.name);
      this.#counts.done++;
      if (progress.outcome === 'failed') this.#counts.failed++;
    } else if (line !== undefined) {
      this.#show.clear();
      this.#write(`${line}\n`);
    }
  }

  draw(): void {
    const palette = this.#palette;
    const { toRun, done, failed } = this.#counts;
    const reused = [...this.#reused.values()].reduce((sum, amount) => sum + amount, 0);
    const tally = [`${done}/${toRun} run`, `${reused} reused`, ...(failed ? [palette.red(`${failed} failed`)] : [])];
    const running = [...this.#running]
      .slice(0, RUNNING_SHOWN)
      .map(([name, since]) => palette.dim(`  ${printable(name)} ${duration(performance.now() - since)}`));
    this.#show([`${SPINNER[this.#counts.frames++ % SPINNER.length]} ${tally.join(' · ')}`, ...running].join('\n'));
  }

  clear(): void {
    this.#show.clear();
    this.#running.clear();
    this.#reused.clear();
    this.#counts = { toRun: 0, done: 0, failed: 0, frames: 0 };
  }
}
