import { hash } from 'node:crypto';

/** A seeded stream of choices. Each `purpose` has its own, so that one more draw for an id moves no delay. */
export class Dice {
  #name;
  #words = [];
  #blocks = 0;

  constructor(seed, purpose) {
    this.#name = `${seed} ${purpose}`;
  }

  /** From 0 up to, but not including, 1. */
  fraction() {
    if (this.#words.length === 0) {
      const block = hash('sha512', `${this.#name} ${this.#blocks++}`, 'buffer');
      this.#words = Array.from({ length: block.length / 4 }, (_, at) => block.readUInt32BE(at * 4));
    }
    return this.#words.pop() / 2 ** 32;
  }

  chance(probability) {
    return this.fraction() < probability;
  }

  /** Both ends are included. */
  integer(least, most) {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  pick(list) {
    return list[this.integer(0, list.length - 1)];
  }

  /** As often from 1 to 10 as from 10 to 100. */
  spread(least, most) {
    return least * (most / least) ** this.fraction();
  }

  hex(digits) {
    return Array.from({ length: digits }, () => this.integer(0, 15).toString(16)).join('');
  }

  uuid() {
    return `${this.hex(8)}-${this.hex(4)}-4${this.hex(3)}-8${this.hex(3)}-${this.hex(12)}`;
  }
}
