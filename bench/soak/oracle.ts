import type { Verdict } from '../../runtime/index.ts';

/**
 * Knows at every moment whether the project's tests would pass, because it is told of every edit. It asks nothing of
 * ues. Edits and calls are made in one thread, so their order is exact.
 */
export class Oracle {
  #isSound = true;
  #turns = 0;

  get isSound(): boolean {
    return this.#isSound;
  }

  edited(isSound: boolean): void {
    if (isSound !== this.#isSound) this.#turns++;
    this.#isSound = isSound;
  }

  /** Call it as a verdict is asked for, and the result as it arrives. A true verdict held at some moment in between. */
  begin(): (verdict: Verdict) => boolean {
    const [wasSound, turns] = [this.#isSound, this.#turns];
    return (verdict) => verdict === 'UNVERIFIED' || this.#turns !== turns || wasSound === (verdict === 'PASS');
  }
}
