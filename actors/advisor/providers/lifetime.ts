import { setMaxListeners } from 'node:events';
import { messageOf } from '../../../machines/contracts/fault.ts';
import type { Setback } from '../../../machines/contracts/provider.ts';
import { SETTINGS } from '../../../machines/contracts/settings.ts';
import { onAbort, unlessAborted } from '../../shared/abort.ts';

export const CLOSED: Setback = { state: 'closed', cause: 'The conversation is closed. Open a new one.' };

export function tooSlow(who: string, timeoutMs: number): Setback {
  const { variable } = SETTINGS.advisorTimeoutMs;
  return {
    state: 'timeout',
    cause: `${who} gave no whole answer in ${timeoutMs} ms. Try again, or raise ${variable}.`,
  };
}

export interface Deadline {
  timeoutMs: number;
  /** What to answer when the time is up. */
  late: () => Setback;
}

/** The span of a provider or a conversation. It keeps the promises that `Provider` makes about every call. */
export class Lifetime {
  readonly #ended = new AbortController();
  readonly #bond: Disposable;

  constructor(parent?: Lifetime) {
    setMaxListeners(0, this.#ended.signal);
    this.#bond = onAbort(parent && parent.#ended.signal, () => this.#ended.abort());
  }

  get isOver(): boolean {
    return this.#ended.signal.aborted;
  }

  end(): void {
    this.#ended.abort();
    this.#bond[Symbol.dispose]();
  }

  /** Settles on time even if `work` ignores its signal. */
  async run<T>(
    signal: AbortSignal,
    deadline: Deadline,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T | Setback> {
    const call = new AbortController();
    using _caller = onAbort(signal, () => call.abort(signal.reason));
    using _ending = onAbort(this.#ended.signal, () => call.abort());
    const timer = setTimeout(() => call.abort(), deadline.timeoutMs);
    try {
      call.signal.throwIfAborted();
      return await unlessAborted(work(call.signal), call.signal);
    } catch (error) {
      signal.throwIfAborted();
      if (this.isOver) return CLOSED;
      if (call.signal.aborted) return deadline.late();
      return { state: 'unavailable', cause: `The advisor failed: ${messageOf(error).split('\n')[0]}` };
    } finally {
      clearTimeout(timer);
    }
  }
}
