import { messageOf } from '../../machines/contracts/fault.ts';
import type { Unit } from '../../machines/contracts/receipt.ts';
import type { Failure } from '../../machines/contracts/verdict.ts';
import type { RunTally } from '../../machines/gate.ts';
import { sumTallies } from '../../machines/policy/audit.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { looksLikeAClash, mayBeTheRecordersFault } from '../../machines/policy/ladder.ts';
import type { Finder } from '../../machines/policy/redaction/redact.ts';
import { reachesOut } from '../../machines/policy/session/background.ts';
import { listOf } from '../../machines/policy/wording.ts';
import { toPosix } from '../shared/paths.ts';
import { Evidence } from './evidence.ts';
import type { Findings } from './findings.ts';
import type { GateLedger } from './gate-ledger.ts';
import { goneFilesOf } from './glob-moves.ts';
import { forgetParts } from './proven-parts.ts';
import { rerunCommand } from './rerun-command.ts';
import type { Attempt, FileFinding, UnitResult } from './runners/runner.ts';
import type { SealQueue } from './seal-queue.ts';
import type { Sealed, SealRequest } from './sealing.ts';
import type { UnitLog } from './telemetry.ts';
import { mayHaveFailedForBeingRecorded } from './traced-programs.ts';
import { labelOf, namesOf } from './unit-names.ts';

export interface JudgeOptions {
  log: UnitLog;
  /** Whether other work ran beside these units. */
  hadNeighbours: boolean;
  wasRecorded: boolean;
  isRelease: boolean;
  acceptsFlaky: boolean;
  tracesFailures: boolean;
  /** Units that have a valid receipt and run all the same. */
  alreadyProven: Set<string>;
}

/** Decides what each result of one run means: a receipt, a failure, a doubt, or another try. */
export class Judge {
  /** Failures that may not be the unit's own fault. They are held back until it has run alone. */
  readonly suspects = new Map<string, UnitResult>();
  readonly #ledger: GateLedger;
  readonly #findings: Findings;
  readonly #queue: SealQueue;
  readonly #options: JudgeOptions;
  readonly #lost = new Set<string>();
  readonly #moved = new Set<string>();
  readonly #passed = new Set<string>();
  /** By unit, the failure that was shown before it ended. */
  readonly #foreseen = new Map<string, Failure>();
  #secrets: Promise<Finder> | undefined;

  constructor(ledger: GateLedger, findings: Findings, queue: SealQueue, options: JudgeOptions) {
    this.#ledger = ledger;
    this.#findings = findings;
    this.#queue = queue;
    this.#options = options;
  }

  get tally(): RunTally {
    return { lost: this.#lost.size, suspect: this.suspects.size, moved: this.#moved.size };
  }

  /** Shows a failure before its unit has ended, unless it may well turn out not to count. */
  foresee(unit: Unit, finding: FileFinding, log: string): void {
    const { hadNeighbours, wasRecorded } = this.#options;
    const mayBeAClash = looksLikeAClash(finding.message) || this.#ledger.historyOf(unit).reachesOut;
    if ((hadNeighbours && mayBeAClash) || (wasRecorded && mayBeTheRecordersFault(finding.message))) return;
    const failure = this.#failureOf(finding, unit, log);
    this.#foreseen.set(unit.id, failure);
    this.#findings.foresee(failure);
  }

  take(result: UnitResult): void {
    const { unit, findings, doubt, durationMs, cancelledFor } = result;
    const outcome = cancelledFor ? 'cancelled' : findings.length > 0 ? 'failed' : doubt ? 'incomplete' : 'passed';
    const hadPassed = this.#passed.delete(unit.id);
    if (hadPassed) this.#ledger.revoke(unit);
    else void this.#findings.report({ type: 'finished', name: labelOf(unit), outcome, durationMs });
    if (!hadPassed) this.#options.log.ran(unit, outcome, durationMs);
    this.#queue.writes.add(result.footprint);
    const history = this.#ledger.historyOf(unit);
    // A run that ended early, or was not recorded, may not have shown it.
    const hasShownAll = outcome === 'passed' && this.#options.wasRecorded;
    if (reachesOut(result.footprint, toPosix(this.#ledger.sources.root))) history.reachesOut = true;
    else if (hasShownAll) delete history.reachesOut;
    if (!cancelledFor) this.#correctForeseen(result);
    if (cancelledFor) {
      this.#discard(unit, cancelledFor);
    } else if (outcome === 'passed') {
      this.#passed.add(unit.id);
      history.durationMs = Math.round(result.wholeMs ?? durationMs);
      this.#queue.add(this.#sealRequest(result, unit.files.length > 0 ? 'test' : 'command'), (sealed) =>
        this.#pass(result, result.review?.(sealed) ?? sealed),
      );
    } else if (outcome === 'incomplete') {
      this.#lost.add(unit.id);
      if (doubt) this.#findings.doubt(doubt);
    } else if (!hadPassed && this.#isSuspect(result)) {
      this.suspects.set(unit.id, result);
    } else {
      this.convict(result);
    }
  }

  /** Counts a failure, unless its inputs turn out to have moved under it. */
  convict(result: UnitResult): void {
    this.#queue.add(this.#sealRequest(result, 'failure'), (sealed) =>
      this.#fail(result, result.review?.(sealed) ?? sealed),
    );
  }

  /** Tells the user of an attempt's failures. `unit` is undefined where the runner could not even list. */
  announce({ findings, log }: Attempt, unit: Unit | undefined): void {
    const { gate } = this.#ledger.sources;
    for (const finding of findings.slice(0, LIMITS.findingsPerUnit))
      this.#findings.fail(this.#failureOf(finding, unit, log));
    const unlisted = findings.length - LIMITS.findingsPerUnit;
    if (unlisted > 0) this.#findings.notes.add(`${unit?.id ?? gate.name} has ${unlisted} more failures; see ${log}`);
  }

  #failureOf({ command, ...finding }: FileFinding, unit: Unit | undefined, log: string): Failure {
    const { gate } = this.#ledger.sources;
    const rerun = rerunCommand(gate, command ?? unit?.command ?? gate.command);
    const message = finding.message.trim().slice(0, LIMITS.messageChars);
    return { ...finding, message, gate: gate.name, rerun, log, status: 'unknown' };
  }

  /** Tells the user if a failure that was shown early is not in its unit's result. */
  #correctForeseen({ unit, findings, doubt }: UnitResult): void {
    const shown = this.#foreseen.get(unit.id);
    if (!shown || findings.some(({ file, test }) => file === shown.file && test === shown.test)) return;
    this.#withdraw(unit);
    const text =
      findings.length > 0 || doubt
        ? `the failure of "${shown.test}" does not count: it is not in the final report of ${labelOf(unit)}`
        : `${labelOf(unit)} passed when its runner tried again`;
    void this.#findings.report({ type: 'note', text });
  }

  #withdraw({ id }: Unit): void {
    const shown = this.#foreseen.get(id);
    if (shown) this.#findings.withdraw(shown);
    this.#foreseen.delete(id);
  }

  #isSuspect(result: UnitResult): boolean {
    const { findings, footprint } = result;
    const { hadNeighbours, wasRecorded } = this.#options;
    if (wasRecorded && mayHaveFailedForBeingRecorded(result)) return true;
    const replacesFiles = [...footprint.writes.values()].some(({ replaces }) => replaces);
    const isTest = this.#ledger.sources.gate.role === 'test';
    return hadNeighbours && ((isTest && replacesFiles) || findings.some(({ message }) => looksLikeAClash(message)));
  }

  #sealRequest({ unit, footprint, startedAtMs, tests }: UnitResult, kind: SealRequest['kind']): SealRequest {
    const { gate, env, isFollowed } = this.#ledger.sources;
    const { escaped, touched = [] } = this.#ledger.historyOf(unit);
    const { tracesFailures } = this.#options;
    if (escaped) footprint.add(['opaque', 'it once failed under a valid receipt', null]);
    return { gate, env, footprint, startedAtMs, tests, kind, isFollowed, tracesFailures, touchedLastTime: touched };
  }

  #discard(unit: Unit, paths: string[]): void {
    this.#moved.add(unit.id);
    this.#withdraw(unit);
    this.#options.log.unkept(unit, 'discarded');
    for (const path of paths) this.#findings.moved.add(path);
    void this.#findings.report({
      type: 'note',
      text: `${listOf(paths)} changed under ${unit.id}; its result is discarded`,
    });
  }

  #fail(result: UnitResult, { receipt, moved }: Sealed): void {
    const { unit, startedAtMs, footprint } = result;
    // A file that was deleted before its turn was never read, so it is no input that could have moved.
    const gone = goneFilesOf([unit], this.#ledger.sources.root, footprint);
    if (moved.length + gone.length > 0) return this.#discard(unit, [...new Set([...moved, ...gone])]);
    this.#lost.add(unit.id);
    this.announce(result, unit);
    this.#options.log.unkept(unit, 'failed', receipt);
    const history = this.#ledger.historyOf(unit);
    history.failedLast = true;
    history.durationMs = Math.round(result.wholeMs ?? result.durationMs);
    // What a service answered or a neighbour did is not among the inputs, so a later pass would prove no flakiness.
    const isComparable = footprint.services().length === 0 && !this.suspects.has(unit.id);
    history.failure = isComparable
      ? {
          receipt: this.#ledger.sources.store.compact({ ...receipt, tests: sumTallies([]) }),
          atMs: startedAtMs,
          isFlaky: false,
        }
      : undefined;
    if (history.failure)
      this.#ledger.sources.store.saveFailure(this.#ledger.address.identity, unit.id, history.failure.receipt);
    if (!this.#options.wasRecorded) forgetParts(this.#ledger);
    if (!this.#options.alreadyProven.has(unit.id)) return;
    this.#ledger.revoke(unit);
    if (!this.#options.isRelease) return;
    history.escaped = true;
    this.#findings.notes.add(
      `Escape: ${unit.id} failed under a valid receipt. From now on it depends on the whole workspace.`,
    );
  }

  async #pass({ unit }: UnitResult, sealed: Sealed): Promise<void> {
    if (!this.#passed.has(unit.id)) return;
    const history = this.#ledger.historyOf(unit);
    history.touched = sealed.touched.length > 0 ? sealed.touched : undefined;
    const moved = [...sealed.moved, ...sealed.overwritten];
    if (moved.length > 0) return this.#discard(unit, moved);

    if (await this.#failedOnTheSameInputs(unit, sealed)) {
      this.#lost.add(unit.id);
      const message = `${listOf(namesOf(unit))} is flaky: it failed, and has now passed, on the same inputs. Make it deterministic, or have a person run ues verify --accept-test-changes.`;
      return this.#findings.doubt({ code: 'FLAKY', message });
    }
    const fleetingBecause = sealed.fleetingBecause ?? (await this.#whyNotStorable(sealed));
    if (!this.#passed.has(unit.id)) return;
    Object.assign(history, { failedLast: undefined, failure: undefined });
    const { receipt, outputs } = sealed;
    history.fleetingBecause = fleetingBecause;
    if (fleetingBecause !== undefined) this.#options.log.unkept(unit, 'fleeting', receipt);
    // An unrecorded pass says less than the receipt that it would push aside.
    const lasts = fleetingBecause === undefined && !this.#options.isRelease;
    if (!this.#ledger.earn(unit, receipt, lasts, outputs)) {
      this.#findings.notes.add(
        'Receipts could not be stored, so the next run cannot reuse this one. Check the space and the rights of the state folder.',
      );
    }
  }

  /** The audit needs the names of skipped tests as they are, so they cannot be redacted. */
  async #whyNotStorable({ receipt: { tests } }: Sealed): Promise<string | undefined> {
    if (tests.skipped.length === 0) return undefined;
    const { root, env } = this.#ledger.sources;
    this.#secrets ??= import('../shared/known-secrets.ts').then(({ knownSecrets }) => knownSecrets(root, env)());
    const names = tests.skipped.map(({ test }) => `${test}\n`).join('');
    return this.#secrets.then(
      (find) => (find(names).length > 0 ? 'the name of a test that it skips holds a secret' : undefined),
      messageOf,
    );
  }

  async #failedOnTheSameInputs(unit: Unit, { newestChangeMs }: Sealed): Promise<boolean> {
    const { failure } = this.#ledger.historyOf(unit);
    // A run that fails early may never reach the input that was then mended.
    if (!failure || this.#options.acceptsFlaky || (!failure.isFlaky && newestChangeMs >= failure.atMs)) return false;
    const [differences] = await new Evidence(this.#ledger.sources).compare([failure.receipt]);
    failure.isFlaky = differences?.length === 0;
    return failure.isFlaky;
  }
}
