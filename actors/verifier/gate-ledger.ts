import path from 'node:path';
import type { Gate } from '../../machines/contracts/gate.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import type { Inputs, Receipt, TestTally, Unit, UnitHistory } from '../../machines/contracts/receipt.ts';
import { sumTallies } from '../../machines/policy/audit.ts';
import { cleansUp } from '../../machines/policy/build-steps.ts';
import { unitWaits } from '../../machines/policy/session/background.ts';
import { withCommandWords, withoutCommandWords } from '../../machines/policy/stored-commands.ts';
import { withoutPresence, type Difference } from '../../machines/policy/validity.ts';
import { digest } from '../shared/digest.ts';
import { Evidence, type Match } from './evidence.ts';
import { identityOf } from './gate-identity.ts';
import type { NodeRuntime } from './node-runtime.ts';
import type { Workspace } from './peers.ts';
import type { GateHistory, ReceiptStore } from './receipt-store.ts';

export const FAILED_HERE = 'only a pass on this machine counts after a failure on it';

export interface LedgerSources {
  root: string;
  gate: Gate;
  env: Environment;
  node: NodeRuntime;
  workspace: Workspace;
  store: ReceiptStore;
  /** False where `ues.config.json` moves coverage thresholds to a release, and this is none. */
  checksCoverage: boolean;
  /** Whether a later step may read what this gate writes. */
  isFollowed: boolean;
  /** A watch must see each input, to follow it, so no summary may answer for them. */
  isWatched: boolean;
  /** On a worker: the only units that count. */
  only?: string[] | undefined;
}

/** How a gate stands against the workspace. */
export interface GateStatus {
  /** Undefined until the runner has been asked. */
  units: Unit[] | undefined;
  /** With how each differs from its newest receipt, if it has one. */
  unproven: Map<Unit, Difference[] | undefined>;
  /** Of the proven units. */
  tests: TestTally;
  generations: Set<number>;
  /** Why the last listing no longer holds. */
  listingDifferences: Difference[];
}

export function isProven({ units, unproven }: GateStatus): boolean {
  return units !== undefined && unproven.size === 0;
}

/**
 * The receipts of one gate, during one verification. Besides one for each unit there are two for the gate:
 * its listing, and a summary that holds all the others' inputs by their bytes, for when nothing has changed.
 */
export class GateLedger {
  readonly sources: LedgerSources;
  readonly cwd: string;
  /** While set, only what ran in this verification counts. */
  mustBeFresh = false;
  /** In the background: the units that are passed over, as if they were proven. */
  leavesOut: 'none' | 'outreaching' | 'all' = 'none';
  /** Whether the latest check passed over one that has yet to run. */
  hasLeftOut = false;
  latestStatus: GateStatus | undefined;
  /** By unit: why no worker proved it. */
  readonly teamReasons = new Map<string, string>();
  readonly #identity: string;
  readonly #names: { listing: string; summary: string };
  /** Earned in this verification. Those that were not stored as they are hold for it alone. */
  readonly #earned = new Map<string, { receipt: Receipt; isStored: boolean }>();
  #history: GateHistory | undefined;

  constructor(sources: LedgerSources) {
    const { gate, node, root, checksCoverage } = sources;
    this.sources = sources;
    this.cwd = path.resolve(root, gate.cwd);
    this.#identity = identityOf(gate, node, root);
    const selection = digest(
      JSON.stringify([gate.name, gate.command, 'patterns' in gate.runner && gate.runner.patterns]),
    );
    // Each work tree keeps its own list of a summary's inputs.
    const summary = `${checksCoverage} ${selection} ${root}`;
    this.#names = { listing: `\0listing ${selection}`, summary };
  }

  /** Where the store keeps this gate's list of units. */
  get address(): { identity: string; listing: string } {
    return { identity: this.#identity, listing: this.#names.listing };
  }

  /** As of the latest check. */
  get unproven(): Unit[] {
    return [...(this.latestStatus?.unproven.keys() ?? [])];
  }

  /** `summary` looks no further than that one receipt. `onChange` is awaited as soon as that one is known not to hold. */
  async check(depth: 'summary' | 'all' = 'all', onChange?: () => Promise<void>): Promise<GateStatus> {
    const status = await this.#status(depth, onChange);
    return (this.latestStatus = this.leavesOut === 'none' ? status : this.#forBackground(status));
  }

  #forBackground(status: GateStatus): GateStatus {
    const isAll = this.leavesOut === 'all';
    const waits = (unit: Unit): boolean =>
      isAll || unit.followUp === 'coverage' || unitWaits(unit, this.historyOf(unit));
    const unproven = new Map([...status.unproven].filter(([unit]) => !waits(unit)));
    this.hasLeftOut = isAll ? !isProven(status) : unproven.size < status.unproven.size;
    return { ...status, unproven, units: status.units ?? (isAll ? [] : undefined) };
  }

  async #status(depth: 'summary' | 'all', onChange: (() => Promise<void>) | undefined): Promise<GateStatus> {
    const evidence = new Evidence(this.sources);
    const status: GateStatus = {
      units: undefined,
      unproven: new Map(),
      tests: sumTallies([]),
      generations: evidence.generations,
      listingDifferences: [],
    };
    const { only, isWatched } = this.sources;
    if (only?.length === 0) return { ...status, units: [] };
    // After a run the summary is known to be out of date.
    const [summary] = this.#earned.size > 0 || only || isWatched ? [] : await evidence.match([this.#summaries()]);
    if (summary?.receipt) return { ...status, units: summary.receipt.units, tests: summary.receipt.tests };
    await onChange?.();
    if (depth === 'summary') return status;

    const [listing] = await evidence.match([this.#candidates(this.#names.listing)]);
    if (!listing?.receipt?.units) return { ...status, listingDifferences: listing?.differences ?? [] };
    const units = listing.receipt.units.filter(
      ({ id, followUp }) => (followUp !== 'coverage' || this.sources.checksCoverage) && (only?.includes(id) ?? true),
    );
    const matches = await this.#match(evidence, units, (id) => this.#candidates(id));
    const receipts = matches.flatMap(({ receipt }) => receipt ?? []);
    for (const [index, unit] of units.entries()) {
      if (!matches[index]?.receipt) status.unproven.set(unit, matches[index]?.differences);
    }
    const isOnlyACheck = (index: number): boolean => (units[index]?.followUp ?? 'tests') !== 'tests';
    const tests = sumTallies(
      matches.flatMap(({ receipt }, index) => (!receipt || isOnlyACheck(index) ? [] : receipt.tests)),
    );
    if (
      status.unproven.size === 0 &&
      !only &&
      evidence.generations.size <= 1 &&
      [...this.#earned.values()].every(({ isStored }) => isStored)
    ) {
      await this.#summarize(evidence.union([listing.receipt, ...receipts]), { tests, units });
    }
    return { ...status, units, tests };
  }

  async #summarize(all: Inputs, proven: Pick<Receipt, 'tests' | 'units'>): Promise<void> {
    const { workspace, store } = this.sources;
    const variables: Inputs = {};
    const list = { title: `${this.#identity} ${this.#names.summary}`, keys: [] as string[], digests: [] as string[] };
    for (const [key, was] of Object.entries(all)) {
      if (key.startsWith('env:')) {
        variables[key] = was;
      } else {
        list.keys.push(key);
        list.digests.push(was);
      }
    }
    const inputs = { ...variables, ...(await workspace.summarize(list)) };
    const receipt = { inputs, sets: [], code: {}, widenedBy: [], ...proven };
    store.saveSummary(this.#identity, this.#names.summary, this.#toStore(receipt));
  }

  /** Whatever is stored for each unit, whether or not this verification may use it. */
  matchStored(units: Unit[]): Promise<Match[]> {
    return this.#match(new Evidence(this.sources), units, (id) => this.#stored(id));
  }

  /** For each unit: whether it has failed here on the inputs that it has now. */
  async failedOnTheseInputs(units: Unit[], evidence = new Evidence(this.sources)): Promise<boolean[]> {
    const matches = await evidence.match(units.map(({ id }) => this.sources.store.failures(this.#identity, id)));
    return matches.map(({ receipt }) => receipt !== undefined);
  }

  /** As `matchStored`, of the receipts that other machines earned. */
  matchShared(units: Unit[]): Promise<Match[]> {
    return new Evidence(this.sources).match(units.map(({ id }) => this.sources.store.shared(this.#identity, id)));
  }

  /** The newest stored receipt of a unit or, without one, of the listing. It may no longer be valid. */
  newest(unit?: Unit): Receipt | undefined {
    const [receipt] = this.sources.store.receipts(this.#identity, unit?.id ?? this.#names.listing);
    return receipt && withCommandWords(receipt, this.sources.gate.command);
  }

  provenAtMs(unit: Unit): number {
    return this.sources.store.savedAtMs(this.#identity, unit.id);
  }

  /** `unit` is undefined for the listing. Returns false if it should have been stored, and could not be. */
  earn(unit: Unit | undefined, receipt: Receipt, lasts: boolean, outputs: Inputs = {}): boolean {
    const { store } = this.sources;
    const id = unit?.id ?? this.#names.listing;
    const added = Object.entries(outputs).filter(([key]) => !(key in receipt.inputs));
    const whole =
      added.length > 0 ? { ...receipt, inputs: { ...Object.fromEntries(added), ...receipt.inputs } } : receipt;
    const compacted = lasts ? store.compact(whole) : undefined;
    const isStored = compacted !== undefined && store.save(this.#identity, id, this.#toStore(compacted));
    // Within this verification a later step may rewrite an output, or refill what was cleaned. That undoes no pass.
    const held = cleansUp(this.sources.gate) ? { ...receipt, inputs: withoutPresence(receipt.inputs) } : receipt;
    const isAsStored = held === whole || Object.keys(held.inputs).length === Object.keys(whole.inputs).length;
    // The compact form is the cheaper to check again: each set is compared once for all the receipts that share it.
    this.#earned.set(id, { receipt: (isAsStored && compacted) || held, isStored: isStored && isAsStored });
    return isStored || !lasts;
  }

  /** For a unit that has failed although it had a receipt. */
  revoke(unit: Unit): void {
    this.#earned.delete(unit.id);
    this.sources.store.forget(this.#identity, unit.id);
    this.sources.store.forgetSummaries(this.#identity);
  }

  historyOf(unit: Pick<Unit, 'id'>): UnitHistory {
    this.#history ??= this.sources.store.history(this.#identity);
    return (this.#history[unit.id] ??= {});
  }

  saveHistory(): void {
    if (this.#history) this.sources.store.saveHistory(this.#identity, this.#history);
  }

  /** A revert may bring back the inputs of an earlier failure, which a teammate's pass must not hide either. */
  async #match(evidence: Evidence, units: Unit[], receiptsOf: (id: string) => Iterator<Receipt>): Promise<Match[]> {
    const matches = await evidence.match(units.map(({ id }) => receiptsOf(id)));
    const shared = units.filter((_, index) => matches[index]?.receipt?.isShared);
    const hasFailed = await this.failedOnTheseInputs(shared, evidence);
    for (const unit of shared.filter((_, index) => hasFailed[index])) {
      matches[units.indexOf(unit)] = { receipt: undefined, differences: [] };
      this.teamReasons.set(unit.id, FAILED_HERE);
    }
    return matches;
  }

  *#summaries(): Generator<Receipt> {
    if (this.mustBeFresh) return;
    const { store, gate } = this.sources;
    for (const summary of store.summaries(this.#identity, this.#names.summary))
      yield withCommandWords(summary, gate.command);
  }

  *#candidates(id: string): Generator<Receipt> {
    const earned = this.#earned.get(id);
    if (earned) yield earned.receipt;
    if (this.mustBeFresh) return;
    for (const receipt of this.#stored(id)) yield withCommandWords(receipt, this.sources.gate.command);
  }

  /** A pass elsewhere must not hide a failure here. */
  *#stored(id: string): Generator<Receipt> {
    for (const receipt of this.sources.store.receipts(this.#identity, id)) {
      const { failedLast, escaped } = receipt.isShared ? this.historyOf({ id }) : {};
      if (!failedLast && !escaped) yield receipt;
    }
  }

  #toStore(receipt: Receipt): Receipt {
    return withoutCommandWords(receipt, this.sources.gate.command);
  }
}
