import { rmSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { Inputs, Receipt, UnitHistory } from '../../machines/contracts/receipt.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { groupOf, SMALLEST_SET } from '../../machines/policy/validity.ts';
import { digest } from '../shared/digest.ts';
import { statOf } from '../shared/paths.ts';
import { decodeRecord, encodeRecord, readLines, readRecord, writeLines, writeRecord } from '../shared/records.ts';

const INSTALLED = 'node_modules';
const SUMMARIES = '.summaries';
const KEPT_SUMMARIES = 2;

const GateHistory = z.record(z.string(), UnitHistory);
export type GateHistory = z.infer<typeof GateHistory>;

/** Receipts on disk, shared by all worktrees. Whatever is missing or damaged is a miss. */
export class ReceiptStore {
  readonly #folder: string;
  /** A verification checks each receipt before it runs anything, and again after. */
  readonly #decoded = new Map<string, Receipt | undefined>();
  readonly #sets = new Map<string, Inputs | undefined>();
  readonly #groupNames = new Map<string, string>();
  readonly #latestSets = new Map<string, { id: string; inputs: Inputs }>();

  constructor(stateFolder: string) {
    this.#folder = stateFolder;
  }

  /** This machine's, then the team's. Newest first, and parsed only as far as they are asked for. */
  *receipts(gate: string, unit: string): Generator<Receipt> {
    yield* this.#read(this.#fileOf(gate, unit));
    yield* this.shared(gate, unit);
  }

  shared(gate: string, unit: string): Generator<Receipt> {
    return this.#read(this.#fileOf(gate, unit, 'shared'));
  }

  *#read(file: string): Generator<Receipt> {
    for (const line of readLines(file)) {
      const key = `${file} ${line.slice(0, line.indexOf(' '))}`;
      const receipt = this.#decoded.get(key) ?? decodeRecord(file, line, Receipt);
      this.#decoded.set(key, receipt);
      if (receipt) yield receipt;
    }
  }

  set(id: string): Inputs | undefined {
    if (!this.#sets.has(id)) this.#sets.set(id, readRecord(path.join(this.#folder, 'sets', id), Inputs));
    return this.#sets.get(id);
  }

  /** Moves the inputs that other receipts will share into sets of their own. */
  compact(receipt: Receipt): Receipt {
    const groups = new Map<string, string[]>();
    for (const key of Object.keys(receipt.inputs)) {
      let name = this.#groupNames.get(key);
      if (name === undefined) this.#groupNames.set(key, (name = groupOf(key)));
      const keys = groups.get(name);
      if (keys) keys.push(key);
      else groups.set(name, [key]);
    }
    const compacted: Receipt = { ...receipt, inputs: {}, sets: [...receipt.sets] };
    // The small packages of a runner are many, and the same for nearly every test.
    const small = [...groups].filter(([name, keys]) => keys.length < SMALLEST_SET && name.includes(INSTALLED));
    for (const [name] of small) groups.delete(name);
    groups.set(
      '\0small packages',
      small.flatMap(([, keys]) => keys),
    );
    for (const [name, keys] of groups) {
      if (keys.length >= SMALLEST_SET) compacted.sets.push(this.#share(name, keys, receipt.inputs));
      else for (const key of keys) compacted.inputs[key] = receipt.inputs[key] ?? '';
    }
    return compacted;
  }

  /** Returns whether it was stored. */
  save(gate: string, unit: string, receipt: Receipt, kept: number = LIMITS.receiptsPerUnit): boolean {
    return this.#prepend(this.#fileOf(gate, unit), receipt, kept);
  }

  /** These are kept apart, so that they never push out this machine's own. */
  saveShared(gate: string, unit: string, receipt: Receipt): boolean {
    const file = this.#fileOf(gate, unit, 'shared');
    if (statOf(`${file}.withheld`)) rmSync(`${file}.withheld`, { force: true });
    return this.#prepend(file, { ...receipt, isShared: true }, LIMITS.receiptsPerUnit);
  }

  /** Why a teammate's pass came without its receipt. */
  withheld(gate: string, unit: string): string | undefined {
    return readRecord(`${this.#fileOf(gate, unit, 'shared')}.withheld`, z.string());
  }

  saveWithheld(gate: string, unit: string, because: string): void {
    writeRecord(`${this.#fileOf(gate, unit, 'shared')}.withheld`, because);
  }

  /** The inputs of the unit's latest failures here. No teammate's pass counts on those. */
  failures(gate: string, unit: string): Generator<Receipt> {
    return this.#read(`${this.#fileOf(gate, unit, 'shared')}.failed`);
  }

  saveFailure(gate: string, unit: string, inputs: Receipt): void {
    this.#prepend(`${this.#fileOf(gate, unit, 'shared')}.failed`, inputs, LIMITS.receiptsPerUnit);
  }

  /** Returns its id. */
  saveSet(inputs: Inputs): string {
    const id = digest(JSON.stringify(inputs));
    if (!this.set(id)) writeRecord(path.join(this.#folder, 'sets', id), inputs);
    this.#sets.set(id, inputs);
    return id;
  }

  /** When the unit's newest receipt was stored, by the file system's clock. */
  savedAtMs(gate: string, unit: string): number {
    return statOf(this.#fileOf(gate, unit))?.mtimeMs ?? Infinity;
  }

  forget(gate: string, unit: string): void {
    for (const tier of ['receipts', 'shared']) rmSync(this.#fileOf(gate, unit, tier), { force: true });
  }

  /** Every work tree's summaries of a gate share a folder, so that they can be forgotten together. */
  summaries(gate: string, name: string): Generator<Receipt> {
    return this.#read(this.#fileOf(gate + SUMMARIES, name));
  }

  saveSummary(gate: string, name: string, summary: Receipt): void {
    this.#prepend(this.#fileOf(gate + SUMMARIES, name), summary, KEPT_SUMMARIES);
  }

  forgetSummaries(gate: string): void {
    // Another work tree may be adding one.
    rmSync(path.join(this.#folder, 'receipts', gate + SUMMARIES), { recursive: true, force: true, maxRetries: 3 });
  }

  history(gate: string): GateHistory {
    return readRecord(path.join(this.#folder, 'history', gate), GateHistory) ?? {};
  }

  saveHistory(gate: string, history: GateHistory): void {
    writeRecord(path.join(this.#folder, 'history', gate), history);
  }

  /** The id of the set that holds just these inputs. It is nearly always the last one of its group and size. */
  #share(group: string, keys: string[], all: Inputs): string {
    const shape = `${keys.length} ${group}`;
    const latest = this.#latestSets.get(shape);
    if (latest && keys.every((key) => latest.inputs[key] === all[key])) return latest.id;
    const inputs = Object.fromEntries(keys.sort().map((key) => [key, all[key] ?? '']));
    const id = this.saveSet(inputs);
    this.#latestSets.set(shape, { id, inputs });
    return id;
  }

  #prepend(file: string, receipt: Receipt, kept: number): boolean {
    return writeLines(file, [...new Set([encodeRecord(file, receipt), ...readLines(file)])].slice(0, kept));
  }

  #fileOf(gate: string, unit: string, tier = 'receipts'): string {
    return path.join(this.#folder, tier, gate, digest(unit));
  }
}
