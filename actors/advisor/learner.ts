import { LRUCache } from 'lru-cache';
import { POOL } from '../../machines/policy/advisor/bounds.ts';
import { sampleOf, type Aftermath } from '../../machines/policy/advisor/learner.ts';
import type { Settings } from '../shared/actor.ts';
import { contentsOf, type Contents } from './contents.ts';
import { addSamples } from './samples.ts';

export interface Pending extends Pick<Aftermath, 'failuresBefore'> {
  /** The files of the repository that the advice named. */
  named: string[];
  /** The changed files, when it was given. */
  contents: Contents;
}

/** Holds each piece of advice until the verifier has judged what came of it. */
export class Learner {
  readonly #settings: Settings;
  readonly #pending = new LRUCache<string, Pending[]>({ max: POOL.sessions });

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  get pending(): number {
    return [...this.#pending.values()].flat().length;
  }

  hold(session: string, pending: Pending): void {
    this.#pending.set(session, [...(this.#pending.get(session) ?? []), pending]);
  }

  resolve(session: string, result: Pick<Aftermath, 'verdict' | 'failures'>, changed: string[]): void {
    const now = contentsOf(this.#settings.root, changed);
    const samples = this.#pending.get(session)?.map(({ named, contents, failuresBefore }) => {
      const edited = [...changed, ...contents.keys()].filter((file) => now.get(file) !== contents.get(file));
      const wasAccepted = edited.some((file) => named.length === 0 || named.includes(file));
      return sampleOf({ ...result, wasAccepted, failuresBefore });
    });
    this.forget(session);
    if (samples) addSamples(this.#settings, samples);
  }

  /** Advice that no verdict followed teaches nothing. */
  forget(session: string): void {
    this.#pending.delete(session);
  }
}
