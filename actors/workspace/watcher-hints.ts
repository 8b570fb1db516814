import { EventEmitter, once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Hint } from '../../machines/contracts/watch.ts';
import { LIMITS } from '../../machines/policy/limits.ts';

/** Folds any number of file events into one bounded hint. */
export class Hints {
  polling: string | undefined;
  readonly #news = new EventEmitter();
  #pending: { named: Set<string>; others: Set<string> } | undefined;

  /** Without a path: anything may have changed. */
  add(file?: string, isNamed = false): void {
    this.#pending ??= { named: new Set(), others: new Set() };
    const paths = isNamed ? this.#pending.named : this.#pending.others;
    if (file !== undefined && paths.size < LIMITS.hintedPaths) paths.add(file);
    this.#news.emit('news');
  }

  async next(signal: AbortSignal): Promise<Hint> {
    if (!this.#pending) await once(this.#news, 'news', { signal });
    // One save is several events.
    await nextTurn(undefined, { signal });
    const { named = [], others = [] } = this.#pending ?? {};
    this.#pending = undefined;
    const paths = [...named, ...others].slice(0, LIMITS.hintedPaths);
    return { paths, isNamed: [...named].length > 0, polling: this.polling };
  }
}
