import { createLogUpdate } from 'log-update';
import type { Progress } from '../../machines/contracts/observer.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { duration, printable, type Palette } from '../../machines/policy/wording.ts';
import { write } from './screen.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

/** The few lines at the foot of a terminal that say what is running. */
export class LiveView {
  readonly #palette: Palette;
  readonly #admit: (name: string) => string;
  readonly #show: ReturnType<typeof createLogUpdate>;
  readonly #running = new Map<string, { label: string; sinceMs: number }>();
  readonly #reused = new Map<string, number>();
  #counts = { toRun: 0, done: 0, failed: 0, frames: 0 };

  /** `admit` sees each name once, before its first frame. */
  constructor(columns: number, palette: Palette, admit: (name: string) => string) {
    this.#palette = palette;
    this.#admit = admit;
    // The cursor stays visible: after a SIGKILL nobody could show it again.
    this.#show = createLogUpdate({ write, columns } as unknown as NodeJS.WritableStream, { showCursor: true });
  }

  update(progress: Progress, line: string | undefined): void {
    if (progress.type === 'planned') {
      this.#counts.toRun += progress.toRun;
      if (!this.#reused.has(progress.gate)) this.#reused.set(progress.gate, progress.reused);
    } else if (progress.type === 'started') {
      this.#running.set(progress.name, { label: this.#admit(printable(progress.name)), sinceMs: performance.now() });
    } else if (progress.type === 'finished') {
      this.#running.delete(progress.name);
      this.#counts.done++;
      if (progress.outcome === 'failed') this.#counts.failed++;
    }
    if (line !== undefined) {
      this.#show.clear();
      write(`${line}\n`);
    }
  }

  draw(): void {
    const palette = this.#palette;
    const { toRun, done, failed } = this.#counts;
    const reused = [...this.#reused.values()].reduce((sum, amount) => sum + amount, 0);
    const tally = [`${done}/${toRun} run`, `${reused} reused`, ...(failed ? [palette.red(`${failed} failed`)] : [])];
    const running = [...this.#running.values()]
      .slice(0, LIMITS.lanes)
      .map(({ label, sinceMs }) => palette.dim(`  ${label} ${duration(performance.now() - sinceMs)}`));
    if (this.#running.size > LIMITS.lanes) tally.push(`${this.#running.size} running`);
    this.#show([`${SPINNER[this.#counts.frames++ % SPINNER.length]} ${tally.join(' · ')}`, ...running].join('\n'));
  }

  clear(): void {
    this.#show.clear();
    this.#running.clear();
    this.#reused.clear();
    this.#counts = { toRun: 0, done: 0, failed: 0, frames: 0 };
  }
}
