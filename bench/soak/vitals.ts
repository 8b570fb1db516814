import { createHistogram } from 'node:perf_hooks';

export interface Figures {
  busyMs: number;
  peakRssBytes: number;
  loopDelay: { p99Ms: number; maxMs: number };
}

const TICK_MS = 10;

/** The host's pulse while waves are played. Node's own monitor would count the pauses between them as delay. */
export class Vitals {
  readonly #lateMs = createHistogram();
  #busyMs = 0;
  #peakRssBytes = 0;

  get figures(): Figures {
    const loopDelay = { p99Ms: this.#lateMs.percentile(99), maxMs: this.#lateMs.max };
    return { busyMs: this.#busyMs, peakRssBytes: this.#peakRssBytes, loopDelay };
  }

  async during(work: () => Promise<void>): Promise<void> {
    const startMs = performance.now();
    let lastMs = startMs;
    const ticks = setInterval(() => {
      const nowMs = performance.now();
      this.#lateMs.record(Math.max(1, Math.round(nowMs - lastMs - TICK_MS)));
      this.#peakRssBytes = Math.max(this.#peakRssBytes, process.memoryUsage.rss());
      lastMs = nowMs;
    }, TICK_MS);
    await work().finally(() => clearInterval(ticks));
    this.#busyMs += performance.now() - startMs;
  }
}
