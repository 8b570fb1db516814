import type { Receipt, Unit } from '../../machines/contracts/receipt.ts';
import type { Reach } from '../../machines/contracts/verifier.ts';
import type { Settings } from '../shared/actor.ts';
import { readLastRun } from '../shared/last-run.ts';
import { ReceiptStore } from './receipt-store.ts';
import { namesOf } from './unit-names.ts';

/** What each test ran, from the receipts of the last verification's gates. It looks at no source, and runs nothing. */
export class ReachMap {
  readonly #code = new Map<string, Receipt['code']>();
  readonly #tests = new Map<string, string[]>();

  constructor(settings: Settings) {
    const store = new ReceiptStore(settings.stateFolder);
    for (const { identity, listing } of readLastRun(settings)?.testGates ?? []) {
      const history = store.history(identity);
      const newest = (id: string): Receipt | undefined =>
        store.receipts(identity, id).next().value as Receipt | undefined;
      for (const unit of newest(listing)?.units ?? []) {
        // Outside a run a failure is kept without its functions, and the last pass stands in.
        const failed = history[unit.id]?.failure?.receipt.code ?? {};
        this.#add(unit, Object.keys(failed).length > 0 ? failed : (newest(unit.id)?.code ?? {}));
      }
    }
  }

  answer(paths: string[], tests: string[]): Reach {
    const executed = tests.flatMap((test) =>
      Object.entries(this.#code.get(test) ?? {}).flatMap(([path, [digest, functions]]) => {
        const sharedBy = this.#tests.get(path)?.length ?? 0;
        return functions && path !== test ? [{ test, path, digest, functions, sharedBy }] : [];
      }),
    );
    return { testsOf: paths.map((path) => (this.#tests.get(path) ?? []).filter((test) => test !== path)), executed };
  }

  #add(unit: Unit, code: Receipt['code']): void {
    for (const test of namesOf(unit)) {
      this.#code.set(test, code);
      for (const [path, [, functions]] of Object.entries(code)) {
        if (!this.#tests.has(path)) this.#tests.set(path, []);
        if (functions) this.#tests.get(path)?.push(test);
      }
    }
  }
}
