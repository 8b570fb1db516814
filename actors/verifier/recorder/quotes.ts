import vm from 'node:vm';
import { around } from './patch.ts';

/** Past this many, searching for each text would cost more than it saves. */
const MOST_SEARCHED = 2000;

/** The texts that `Function.prototype.toString` has given out: such a function is read, even if it never runs. */
export class Quotes {
  readonly #texts = new Set<string>();

  constructor() {
    this.#watch(Function.prototype);
    around(vm, 'createContext', (proceed, args) => {
      const context = proceed(args) as vm.Context;
      this.#watch(vm.runInContext('Object.getPrototypeOf(() => {})', context) as object);
      return context;
    });
  }

  /** Start and end of each place in `code` that has been read; undefined if there are too many to tell. */
  rangesIn(code: string): number[] | undefined {
    if (this.#texts.size > MOST_SEARCHED) return undefined;
    const ranges: number[] = [];
    for (const text of this.#texts) {
      for (let at = code.indexOf(text); at >= 0; at = code.indexOf(text, at + 1)) ranges.push(at, at + text.length);
    }
    return ranges;
  }

  forget(): void {
    this.#texts.clear();
  }

  #watch(functionPrototype: object): void {
    around(functionPrototype, 'toString', (proceed, args) => {
      const text = proceed(args) as string;
      if (this.#texts.size <= MOST_SEARCHED && !text.endsWith('{ [native code] }')) this.#texts.add(text);
      return text;
    });
  }
}
