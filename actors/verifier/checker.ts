import type { ProjectPlan } from '../../machines/contracts/gate.ts';
import { splitKey } from '../../machines/contracts/inputs.ts';
import type { Shape } from '../../machines/contracts/verdict.ts';
import type { VerifyRequest } from '../../machines/contracts/verifier.ts';
import { mustBeFresh, shapeOf } from '../../machines/policy/ladder.ts';
import { gatesBehind, whyGateWaits } from '../../machines/policy/session/background.ts';
import type { Settings } from '../shared/actor.ts';
import { readLastRun } from '../shared/last-run.ts';
import type { Findings } from './findings.ts';
import { isProven, type GateLedger, type GateStatus } from './gate-ledger.ts';
import type { Gates } from './project.ts';
import { namesOf } from './unit-names.ts';

/** Holds every gate against its receipts, as often as one verification asks, and keeps how they last stood. */
export class Checker {
  plan: ProjectPlan | undefined;
  /** Known from the start of a check, unlike their statuses. */
  ledgers: GateLedger[] = [];
  statuses = new Map<GateLedger, GateStatus>();
  /** The first check decides it. */
  shape: Shape | undefined;
  readonly #settings: Settings;
  readonly #request: VerifyRequest;
  readonly #findings: Findings;

  constructor(settings: Settings, request: VerifyRequest, findings: Findings) {
    this.#settings = settings;
    this.#request = request;
    this.#findings = findings;
  }

  /** Whether this is a release, and all that is proven ran in it. */
  get isFresh(): boolean {
    return this.#request.release && this.provenNames().every((name) => this.#findings.ran.has(name));
  }

  /** `onChange` is awaited as soon as something that a gate depends on is known to have changed. */
  async check({ plan, ledgers }: Gates, onChange: (gate: string) => Promise<void>): Promise<void> {
    [this.plan, this.ledgers] = [plan, ledgers];
    for (const problem of plan.problems) this.#findings.doubt(problem);
    const depth = this.#request.onlyIfUnchanged ? 'summary' : 'all';
    const runsFresh = ({ sources }: GateLedger, shape: Shape): boolean =>
      this.#request.watched?.runsAll === true || mustBeFresh(sources.gate, shape);
    const checkOne = async (ledger: GateLedger): Promise<[GateLedger, GateStatus]> => [
      ledger,
      await ledger.check(depth, () => onChange(ledger.sources.gate.name)),
    ];
    const checkAll = async (shape: Shape): Promise<void> => {
      for (const ledger of ledgers) ledger.mustBeFresh = runsFresh(ledger, shape);
      if (this.#request.inBackground) await this.#leaveOut(ledgers);
      this.statuses = new Map(await Promise.all(ledgers.map(checkOne)));
    };
    await checkAll(this.shape ?? (this.#request.release ? 'RELEASE' : 'TINY'));
    const shape = (this.shape ??= this.#decideShape());
    if (ledgers.some((ledger) => ledger.mustBeFresh !== runsFresh(ledger, shape))) await checkAll(shape);
  }

  /** Whether every gate is proven, by answers of this generation alone. */
  holdsIn(generation: number): boolean {
    return [...this.statuses.values()].every(
      (status) => isProven(status) && [...status.generations].every((one) => one === generation),
    );
  }

  provenNames(): string[] {
    const names = [...this.statuses].flatMap(([ledger, status]) => {
      const { units = [], unproven } = ledger.latestStatus ?? status;
      return units.filter((unit) => !unproven.has(unit)).flatMap(namesOf);
    });
    return [...new Set(names)].sort();
  }

  /** What writes files or uses a service waits for a verification that someone has asked for, and so does all that needs it. */
  async #leaveOut(ledgers: GateLedger[]): Promise<void> {
    this.#findings.doubt({ code: 'INCOMPLETE_RUN', message: 'Background proof gives no verdict.' });
    for (const ledger of ledgers) ledger.leavesOut = whyGateWaits(ledger.sources.gate) ? 'all' : 'outreaching';
    const gates = ledgers.map(({ sources }) => sources.gate);
    const needed = ledgers.filter(({ sources }) => gates.some(({ after }) => after.includes(sources.gate.name)));
    await Promise.all(needed.map((ledger) => ledger.check()));
    const behind = gatesBehind(
      gates,
      needed.flatMap(({ hasLeftOut, sources }) => (hasLeftOut ? sources.gate.name : [])),
    );
    for (const ledger of ledgers) if (behind.has(ledger.sources.gate.name)) ledger.leavesOut = 'all';
  }

  #decideShape(): Shape {
    const changedFiles = [...this.statuses.values()]
      .flatMap(({ unproven, listingDifferences }) => [...unproven.values(), listingDifferences].flat())
      .flatMap((difference) => (difference?.key.startsWith('file:') ? [splitKey(difference.key)[1]] : []));
    return shapeOf({
      release: this.#request.release,
      isHighRisk: this.#request.deep,
      failedLastTime: readLastRun(this.#settings)?.verdict === 'FAIL',
      changedFiles: [...new Set(changedFiles)],
    });
  }
}
