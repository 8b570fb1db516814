import { inputKey, splitKey } from '../../machines/contracts/inputs.ts';
import type { PartsReport } from '../../machines/contracts/parts.ts';
import type { Inputs, Receipt, Unit } from '../../machines/contracts/receipt.ts';
import { sumTallies } from '../../machines/policy/audit.ts';
import type { Footprint } from '../../machines/policy/footprint.ts';
import { count, listOf } from '../../machines/policy/wording.ts';
import { fromRoot } from '../shared/paths.ts';
import { Evidence } from './evidence.ts';
import type { GateLedger } from './gate-ledger.ts';
import type { UnitResult } from './runners/runner.ts';
import type { Sealed } from './sealing.ts';

const NAME = '\0parts';
const KEPT = 2;

/** The files that a run may skip, and the inputs on which their passes rest. */
export interface Held {
  passed: string[];
  inputs: Inputs;
  wholeMs: number;
}

export function keysOf(footprint: Footprint): Set<string> {
  const modules = footprint.modules().map(({ subject }) => inputKey('file', subject));
  return new Set([...footprint.inputs.keys(), ...(footprint.runner?.inputs.keys() ?? []), ...modules]);
}

/** For a gate that has failed with no file skipped, and without saying which files passed. */
export function forgetParts({ sources, address }: GateLedger): void {
  sources.store.forget(address.identity, NAME);
}

function inputsByBytes({ inputs, code }: Receipt): Inputs {
  const modules = Object.entries(code).map(([file, [bytes]]) => [inputKey('file', file), bytes]);
  return { ...inputs, ...(Object.fromEntries(modules) as Inputs) };
}

/**
 * The files that a linter or a type checker has passed. They share one receipt: all that its runs have read, less what
 * the tool looks at anew in every run. They only make a run shorter; the gate's own receipt still proves it.
 */
export class ProvenParts {
  readonly #ledger: GateLedger;
  readonly #tell: (note: string) => void;

  constructor(ledger: GateLedger, tell: (note: string) => void) {
    this.#ledger = ledger;
    this.#tell = tell;
  }

  async find(unit: Unit): Promise<Held> {
    const ledger = this.#ledger;
    const evidence = new Evidence(ledger.sources);
    const isTrusted = !ledger.mustBeFresh && !ledger.historyOf(unit).escaped;
    const [match] = isTrusted
      ? await evidence.match([ledger.sources.store.receipts(ledger.address.identity, NAME)])
      : [];
    const receipt = match?.receipt;
    return receipt?.parts
      ? { ...receipt.parts, inputs: evidence.union([receipt]) }
      : { passed: [], inputs: {}, wholeMs: 0 };
  }

  /** Makes a result depend on what the skipped files do. `ownKeys` are the inputs that the tool looks at anew. */
  account(result: UnitResult, held: Held, report: PartsReport | undefined, ownKeys: string[]): UnitResult {
    const { root, store, gate } = this.#ledger.sources;
    const { footprint } = result;
    // A skipped file may have run other functions of a module than this run did, so it counts by its bytes.
    for (const { subject, path, found } of footprint.modules()) {
      if (inputKey('file', subject) in held.inputs) footprint.add(['read', path, found]);
    }
    const seen = keysOf(footprint);
    for (const key in held.inputs) if (!seen.has(key)) footprint.addKey(key);
    const wholeMs = report?.skipped ? held.wholeMs : Math.round(result.durationMs);
    if (report?.skipped) {
      const names = report.checked.map((file) => fromRoot(root, file));
      const others = count(report.skipped, 'file');
      this.#tell(`${gate.name} checked ${listOf(names) || 'no file'}; earlier passes hold for ${others}`);
    }

    function review(sealed: Sealed, identity: string): Sealed {
      const inputs = inputsByBytes(sealed.receipt);
      const hasMoved = (key: string): boolean => inputs[key] !== held.inputs[key];
      const moved = Object.keys(held.inputs).flatMap((key) => (hasMoved(key) ? splitKey(key)[1] : []));
      const { widenedBy } = sealed.receipt;
      const isSteady = moved.length + sealed.moved.length + sealed.overwritten.length === 0;
      if (report && isSteady && widenedBy.length === 0 && sealed.fleetingBecause === undefined) {
        for (const key of ownKeys) if (!(key in held.inputs)) delete inputs[key];
        const parts = { passed: report.passed, wholeMs };
        store.save(
          identity,
          NAME,
          store.compact({ inputs, sets: [], code: {}, tests: sumTallies([]), widenedBy, parts }),
          KEPT,
        );
      }
      return { ...sealed, moved: [...new Set([...sealed.moved, ...moved])] };
    }
    return { ...result, wholeMs, review: (sealed) => review(sealed, this.#ledger.address.identity) };
  }
}
