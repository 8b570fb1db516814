import { createHash } from 'node:crypto';

export interface Random {
  /** An integer from 0 up to, but not including, `bound`. */
  below(bound: number): number;
  pick<T>(items: readonly T[]): T | undefined;
  pickWeighted<T extends { weight: number }>(items: readonly T[]): T;
}

/** A stream that depends only on its labels, so one edit can be replayed without those before it. */
export function createRandom(...labels: (string | number)[]): Random {
  let draws = 0;
  function below(bound: number): number {
    const digest = createHash('sha256')
      .update(JSON.stringify([labels, draws++]))
      .digest();
    return Math.floor((digest.readUInt32BE() / 2 ** 32) * bound);
  }
  return {
    below,
    pick: (items) => items[below(items.length)],
    pickWeighted(items) {
      let ticket = below(items.reduce((total, item) => total + item.weight, 0));
      for (const item of items) {
        ticket -= item.weight;
        if (ticket < 0) return item;
      }
      throw new Error('Nothing to pick from');
    },
  };
}
