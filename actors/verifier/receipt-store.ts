import { rmSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { Inputs, Receipt, UnitHistory } from '../../machines/contracts/receipt.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { groupInputs } from '../../machines/policy/validity.ts';
import { digest } from '../shared/digest.ts';
import { statOf } from '../shared/paths.ts';
import { decodeRecord, encodeRecord, readLines, readRecord, writeLines, writeRecord } from '../shared/records.ts';

const GateHistory = z.record(z.string(), UnitHistory);
export type GateHistory = z.infer<typeof GateHistory>;

/** Receipts on disk, shared by all worktrees. Whatever is missing or damaged is a miss. */
export class ReceiptStore {
  readonly #folder: string;
  readonly #sets = new Map<string, Inputs | undefined>();

  constructor(stateFolder: string) {
    this.#folder = stateFolder;
  }

  /** Newest first, and parsed only as far as they are asked for. */
  *receipts(gate: string, unit: string): Generator<Receipt> {
    for (const line of readLines(this.#fileOf(gate, unit))) {
      const receipt = decodeRecord(line, Receipt);
      if (receipt) yield receipt;
    }
  }

  set(id: string): Inputs | undefined {
    if (!this.#sets.has(id)) this.#sets.set(id, readRecord(path.join(this.#folder, 'sets', id), Inputs));
    return this.#sets.get(id);
  }

  /** Moves the inputs that other receipts will share into sets of their own. */
  compact(receipt: Receipt): Receipt {
    const { own, sets } = groupInputs(receipt.inputs);
    const ids = sets.map((inputs) => {
      const id = digest(JSON.stringify(inputs));
      if (!this.set(id)) writeRecord(path.join(this.#folder, 'sets', id), inputs);
      this.#sets.set(id, inputs);
      return id;
    });
    return { ...receipt, inputs: own, sets: [...receipt.sets, ...ids] };
  }

  /** Returns whether it was stored. */
  save(gate: string, unit: string, receipt: Receipt, kept: number = LIMITS.receiptsPerUnit): boolean {
    const file = this.#fileOf(gate, unit);
    return writeLines(file, [...new Set([encodeRecord(receipt), ...readLines(file)])].slice(0, kept));
  }

  /** When the unit's newest receipt was stored, by the file system's clock. */
  savedAtMs(gate: string, unit: string): number {
    return statOf(this.#fileOf(gate, unit))?.mtimeMs ?? Infinity;
  }

  forget(gate: string, unit: string): void {
    rmSync(this.#fileOf(gate, unit), { force: true });
  }

  history(gate: string): GateHistory {
    return readRecord(path.join(this.#folder, 'history', gate), GateHistory) ?? {};
  }

  saveHistory(gate: string, history: GateHistory): void {
    writeRecord(path.join(this.#folder, 'history', gate), history);
  }

  #fileOf(gate: string, unit: string): string {
    return path.join(this.#folder, 'receipts', gate, digest(unit));
  }
}
