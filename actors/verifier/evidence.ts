import { inputKey, splitKey } from '../../machines/contracts/inputs.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import type { Inputs, Receipt } from '../../machines/contracts/receipt.ts';
import { environmentText } from '../../machines/policy/environment.ts';
import { differences, type Difference } from '../../machines/policy/validity.ts';
import { digest } from '../shared/digest.ts';
import { reachedEdits, type EditedModule } from './reached-edits.ts';
import type { Workspace } from './peers.ts';
import type { ReceiptStore } from './receipt-store.ts';

export interface Match {
  receipt: Receipt | undefined;
  /** Where none is valid: how the newest differs. Undefined if there is none at all. */
  differences: Difference[] | undefined;
  /** What its test would now load besides the modules in the receipt. */
  newModules?: string[] | undefined;
}

const DAMAGED: Difference = { key: inputKey('file', 'its stored receipt'), was: '', now: undefined };

export function environmentDigest(env: Environment, name: string, root: string): string {
  return digest(environmentText(env, name, root));
}

function modulesOf(receipts: Receipt[]): string[] {
  return [...new Set(receipts.flatMap(({ code }) => Object.keys(code)))];
}

/** Holds receipts against the workspace and one gate's environment. Each input is asked for once. */
export class Evidence {
  /** The generations that the answers came from. A proof needs exactly one. */
  readonly generations = new Set<number>();
  readonly #sources: { workspace: Workspace; store: ReceiptStore; env: Environment; root: string };
  readonly #now = new Map<string, string>();
  readonly #setDifferences = new Map<string, Difference[]>();
  readonly #newModules = new Map<Receipt, string[]>();
  /** Inputs that no receipt names, but on which it rests that an edit spares one. */
  readonly #grounds = new Set<string>();

  constructor(sources: { workspace: Workspace; store: ReceiptStore; env: Environment; root: string }) {
    this.#sources = sources;
  }

  /** For each list of receipts, the first that is valid. */
  async match(candidates: Iterator<Receipt>[]): Promise<Match[]> {
    const searches = candidates.map((receipts) => ({
      receipts,
      match: { receipt: undefined, differences: undefined } as Match,
    }));
    for (let open = searches; open.length > 0;) {
      const trials = open.flatMap((search) => {
        const next = search.receipts.next();
        return next.done ? [] : [{ search, receipt: next.value }];
      });
      const found = await this.compare(trials.map(({ receipt }) => receipt));
      for (const [index, { search, receipt }] of trials.entries()) {
        if (found[index]?.length === 0)
          search.match = { receipt, differences: undefined, newModules: this.#newModules.get(receipt) };
        else search.match.differences ??= found[index];
      }
      open = trials.map(({ search }) => search).filter(({ match }) => !match.receipt);
    }
    return searches.map(({ match }) => match);
  }

  /** How each receipt differs from the present. None does for a valid one. */
  async compare(receipts: Receipt[]): Promise<Difference[][]> {
    const { store, workspace } = this.#sources;
    const sets = [...new Set(receipts.flatMap((receipt) => receipt.sets))].filter(
      (id) => !this.#setDifferences.has(id),
    );
    const wanted = new Set<string>();
    for (const inputs of [...sets.map((id) => store.set(id)), ...receipts.map((receipt) => receipt.inputs)]) {
      for (const key in inputs) wanted.add(key);
    }
    for (const path of modulesOf(receipts)) wanted.add(inputKey('file', path));
    await this.#observe(wanted);
    const now = (key: string): string | undefined => this.#now.get(key);
    for (const id of sets) {
      const inputs = store.set(id);
      this.#setDifferences.set(id, inputs ? differences(inputs, now) : [DAMAGED]);
    }

    const edited: (EditedModule & { found: Difference[] })[] = [];
    const all = receipts.map((receipt) => {
      const { inputs, sets: ids, code } = receipt;
      const found = [...differences(inputs, now), ...ids.flatMap((id) => this.#setDifferences.get(id) ?? [DAMAGED])];
      // Parsing is only worth it for a receipt that nothing else has ruled out.
      for (const [path, used] of found.length === 0 ? Object.entries(code) : []) {
        if (now(inputKey('file', path)) !== used[0]) edited.push({ receipt, found, path, used });
      }
      return found;
    });
    if (edited.length === 0) return all;
    const { reached, newModules, keys } = await reachedEdits(workspace, edited);
    for (const [receipt, modules] of newModules) this.#newModules.set(receipt, modules);
    for (const key of keys) this.#grounds.add(key);
    // Asked for here, a watch follows them too.
    await this.#observe(this.#grounds);
    for (const { found, path, used } of reached) {
      const key = inputKey('file', path);
      found.push({ key, was: used[2], now: now(key), isCode: true });
    }
    // The parse must belong to the generation of the bytes that it was asked about.
    this.generations.add((await workspace.observe({ keys: [] })).generation);
    return all;
  }

  /** All that valid receipts depend on, by bytes: one look at these proves the lot. */
  union(receipts: Receipt[]): Inputs {
    const all: Inputs = {};
    for (const id of new Set(receipts.flatMap(({ sets }) => sets))) Object.assign(all, this.#sources.store.set(id));
    for (const { inputs } of receipts) Object.assign(all, inputs);
    for (const key of [...modulesOf(receipts).map((path) => inputKey('file', path)), ...this.#grounds])
      all[key] = this.#now.get(key) ?? '';
    return all;
  }

  async #observe(wanted: Set<string>): Promise<void> {
    const { workspace, env, root } = this.#sources;
    const keys: string[] = [];
    for (const key of wanted) {
      if (this.#now.has(key)) continue;
      if (key.startsWith('env:')) this.#now.set(key, environmentDigest(env, splitKey(key)[1], root));
      else keys.push(key);
    }
    if (keys.length === 0) return;
    const { generation, digests } = await workspace.observe({ keys });
    this.generations.add(generation);
    for (const [index, key] of keys.entries()) this.#now.set(key, digests[index] ?? '');
  }
}
