import { unlessAborted } from './abort.ts';

/** `askers` are those who still wait, the earliest first: it shrinks as they give up. `signal` aborts when none is left. */
export type Work<Asker, Answer> = (first: Asker, askers: ReadonlySet<Asker>, signal: AbortSignal) => Promise<Answer>;

interface Party<Asker, Answer> {
  askers: Set<Asker>;
  abandoned: AbortController;
  answer: Promise<Answer>;
  settle: (answer: Promise<Answer>) => void;
}

function newParty<Asker, Answer>(): Party<Asker, Answer> {
  let settle: Party<Asker, Answer>['settle'] = () => undefined;
  const answer = new Promise<Answer>((resolve) => (settle = resolve));
  return { askers: new Set(), abandoned: new AbortController(), answer, settle };
}

/**
 * Does a piece of work once for all who wait under the same key. Nobody joins work that has begun, since it may have
 * looked before a change that the newcomer must see: every answer is from work that began after its question.
 */
export class SharedWork<Asker extends object, Answer> {
  readonly #work: Work<Asker, Answer>;
  readonly #keysAtOnce: number;
  readonly #waiting = new Map<string, Party<Asker, Answer>>();
  readonly #running = new Set<string>();

  /** Keys begin in order of arrival. Work under one key never overlaps. */
  constructor(work: Work<Asker, Answer>, keysAtOnce = 1) {
    this.#work = work;
    this.#keysAtOnce = keysAtOnce;
  }

  /** Each call needs an `asker` of its own. All of a party get the same answer, and must not change it. */
  async ask(key: string, asker: Asker, signal?: AbortSignal): Promise<Answer> {
    signal?.throwIfAborted();
    const party = this.#waiting.get(key) ?? newParty<Asker, Answer>();
    this.#waiting.set(key, party);
    // Those who ask in one breath get one answer.
    if (party.askers.add(asker).size === 1) queueMicrotask(() => this.#begin());
    try {
      return await (signal ? unlessAborted(party.answer, signal) : party.answer);
    } finally {
      party.askers.delete(asker);
      if (party.askers.size === 0 && signal?.aborted) {
        if (this.#waiting.get(key) === party) this.#waiting.delete(key);
        party.abandoned.abort(signal.reason);
      }
    }
  }

  #begin(): void {
    for (const [key, party] of this.#waiting) {
      const [first] = party.askers;
      if (this.#running.size >= this.#keysAtOnce) return;
      if (!first || this.#running.has(key)) continue;
      this.#waiting.delete(key);
      this.#running.add(key);
      party.settle(this.#run(key, first, party));
    }
  }

  async #run(key: string, first: Asker, { askers, abandoned }: Party<Asker, Answer>): Promise<Answer> {
    try {
      return await this.#work(first, askers, abandoned.signal);
    } finally {
      this.#running.delete(key);
      queueMicrotask(() => this.#begin());
    }
  }
}

/** `look`, shared in the same way among all who call it. */
export function sharedLook<Answer>(
  look: (signal: AbortSignal) => Promise<Answer>,
): (signal?: AbortSignal) => Promise<Answer> {
  const shared = new SharedWork<object, Answer>((_first, _askers, signal) => look(signal));
  return (signal) => shared.ask('', {}, signal);
}
