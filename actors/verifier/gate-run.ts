import { fromPromise, toPromise } from 'xstate';
import type { Unit } from '../../machines/contracts/receipt.ts';
import { gateMachine, type GateStanding, type RunTally } from '../../machines/gate.ts';
import type { NodeOutcome } from '../../machines/policy/dag.ts';
import { likelyFailuresFirst } from '../../machines/policy/ladder.ts';
import { A_TYPE_CHECKER } from '../../machines/policy/widening.ts';
import { createChart } from '../shared/chart.ts';
import type { Findings } from './findings.ts';
import type { GateLedger, GateStatus } from './gate-ledger.ts';
import { goneFilesOf } from './glob-moves.ts';
import { Judge } from './judge.ts';
import type { Launcher } from './launcher.ts';
import { ProvenParts } from './proven-parts.ts';
import { runCommand, type Step } from './runners/command.ts';
import { runEach } from './runners/one-by-one.ts';
import { openRunner } from './runners/open-runner.ts';
import type { Runner, RunnerContext, RunOptions } from './runners/runner.ts';
import type { SealQueue } from './seal-queue.ts';
import type { WarmDrivers } from './services/warm-drivers.ts';
import type { Team } from './team/team.ts';
import { UnitLog } from './telemetry.ts';
import { mayHaveFailedForBeingRecorded } from './traced-programs.ts';
import { labelOf, namesOf } from './unit-names.ts';
import type { Edits } from './watching/edits.ts';
import { whyUnproven } from './why-unproven.ts';

export interface RoundContext {
  launcher: Launcher;
  findings: Findings;
  queue: SealQueue;
  isRelease: boolean;
  runsAll: boolean;
  acceptsFlaky: boolean;
  tracesFailures: boolean;
  drivers: WarmDrivers | undefined;
  team: Team | undefined;
  /** In a watch. */
  edits: Edits | undefined;
  /** Whether other gates may run beside this one. */
  hasSiblings: boolean;
  ahead?: RunnerContext['ahead'];
}

function followUpStep({ command, followUp }: Unit): Step {
  // In CI a runner writes no snapshot. The other follow-ups come after tests that found none missing.
  if (followUp === 'tests') return { command, env: { CI: 'true' } };
  return { command, env: {}, tool: followUp === 'typecheck' ? A_TYPE_CHECKER : undefined };
}

/** Gives one gate's chart its effects, for one round. */
class GateRun implements AsyncDisposable {
  readonly #ledger: GateLedger;
  readonly #round: RoundContext;
  readonly #context: RunnerContext;
  readonly #runner: Runner;
  #status: GateStatus | undefined;
  #judge: Judge | undefined;
  #isPlanTold = false;

  constructor(ledger: GateLedger, round: RoundContext) {
    const { root, gate, env, node, workspace } = ledger.sources;
    this.#ledger = ledger;
    this.#round = round;
    this.#context = {
      root,
      gate,
      env,
      node,
      workspace,
      cwd: ledger.cwd,
      globFolder: gate.cwd,
      launcher: round.launcher,
      edits: round.edits,
      drivers: round.drivers,
      ahead: round.ahead,
      parts: new ProvenParts(ledger, (text) => void round.findings.report({ type: 'note', text })),
    };
    this.#runner = openRunner(this.#context);
  }

  async check(known?: GateStatus): Promise<GateStanding> {
    const { units, unproven } = (this.#status = known ?? (await this.#ledger.check()));
    // What must run fresh takes nothing from anyone.
    const hasTeam = this.#round.team?.isOpen === true && !this.#ledger.mustBeFresh;
    return { isListed: units !== undefined, unproven: unproven.size, hasTeam };
  }

  async share(): Promise<GateStanding> {
    await this.#round.team?.gather(this.#ledger, this.#round.launcher, () => this.#tellPlan(this.#ledger.latestStatus));
    return await this.check();
  }

  #tellPlan(status: GateStatus | undefined): void {
    const toRun = status?.unproven.size ?? 0;
    if (this.#isPlanTold || !status?.units || toRun === 0) return;
    this.#isPlanTold = true;
    const reused = status.units.length - toRun;
    void this.#round.findings.report({ type: 'planned', gate: this.#context.gate.name, toRun, reused });
  }

  async list(): Promise<GateStanding> {
    const { findings, queue, isRelease } = this.#round;
    const { root, gate, env } = this.#context;
    const listing = await this.#runner.list(!isRelease);
    const { units, footprint, startedAtMs, doubt } = listing;
    if (doubt) findings.doubt(doubt);
    (await this.#newJudge([], false, false)).announce(listing, undefined);
    if (doubt || listing.findings.length > 0) return { isListed: false, unproven: 0, hasTeam: false };

    const tests = { passed: 0, skipped: [] };
    await queue.now({ gate, env, footprint, startedAtMs, tests, kind: 'test', touchedLastTime: [] }, (sealed) => {
      const moved = [...sealed.moved, ...goneFilesOf(units, root, footprint)];
      for (const file of moved) findings.moved.add(file);
      const lasts = sealed.fleetingBecause === undefined && !isRelease;
      if (moved.length === 0) this.#ledger.earn(undefined, { ...sealed.receipt, units }, lasts);
    });
    // If the listing has already lost its receipt there is nothing to run, and the recheck asks for another round.
    return { ...(await this.check()), isListed: true };
  }

  run(): Promise<RunTally> {
    this.#tellPlan(this.#status);
    const units = this.#unproven().filter(({ followUp }) => !followUp);
    // A watch reruns these after every edit, and they tend to be slow: no verdict can come before they have ended.
    const goesFirst = (unit: Unit): boolean =>
      this.#round.edits !== undefined && Boolean(this.#ledger.newest(unit)?.widenedBy.length);
    const ordered = likelyFailuresFirst(units, {
      historyOf: (unit) => this.#ledger.historyOf(unit),
      differencesOf: (unit) => this.#status?.unproven.get(unit),
      goesFirst,
    });
    return this.#judged(ordered, { record: !this.#round.isRelease, alone: false }, (options) =>
      this.#runner.run(ordered, options),
    );
  }

  async retryAlone(): Promise<RunTally> {
    const tally: RunTally = { lost: 0, suspect: 0, moved: 0 };
    const first = this.#judge;
    for (const result of first?.suspects.values() ?? []) {
      const { unit } = result;
      const mayBeOurFault = mayHaveFailedForBeingRecorded(result);
      // Once the verdict is FAIL, more retries would only delay it.
      if (this.#round.findings.failures.length > 0 && !mayBeOurFault) {
        first?.convict(result);
        tally.lost++;
        continue;
      }
      void this.#round.findings.report({
        type: 'note',
        text: `${unit.id} may have clashed with its surroundings; it runs again, alone`,
      });
      const record = !this.#round.isRelease && !mayBeOurFault;
      const again = await this.#judged([unit], { record, alone: true }, (options) => this.#runner.run([unit], options));
      tally.lost += again.lost + again.suspect;
      tally.moved += again.moved;
    }
    await this.#round.queue.drain('ready');
    return tally;
  }

  followUp(): Promise<RunTally> {
    const units = this.#unproven().filter(({ followUp }) => followUp);
    const runOne = (unit: Unit): ReturnType<typeof runCommand> =>
      runCommand(this.#context, unit, [followUpStep(unit)], true);
    return this.#judged(units, { record: false, alone: true }, (options) =>
      runEach(this.#round.launcher, units, options, runOne),
    );
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#runner[Symbol.asyncDispose]();
  }

  #unproven(): Unit[] {
    return [...(this.#status?.unproven.keys() ?? [])];
  }

  async #newJudge(units: Unit[], hadNeighbours: boolean, wasRecorded: boolean): Promise<Judge> {
    const { findings, queue, launcher, isRelease, acceptsFlaky, tracesFailures } = this.#round;
    const stored = this.#ledger.mustBeFresh ? await this.#ledger.matchStored(units) : [];
    const alreadyProven = new Set(units.filter((_, index) => stored[index]?.receipt).map(({ id }) => id));
    return new Judge(this.#ledger, findings, queue, {
      log: new UnitLog(launcher.settings.trace, findings.id, this.#context.gate.name),
      hadNeighbours,
      wasRecorded,
      isRelease,
      acceptsFlaky,
      tracesFailures,
      alreadyProven,
    });
  }

  async #judged(
    units: Unit[],
    mode: Pick<RunOptions, 'record' | 'alone'>,
    run: (options: RunOptions) => Promise<void>,
  ): Promise<RunTally> {
    if (units.length === 0) return { lost: 0, suspect: 0, moved: 0 };
    const { findings, queue, launcher, hasSiblings } = this.#round;
    const hadNeighbours = !mode.alone && (units.length > 1 || hasSiblings);
    const judge = (this.#judge = await this.#newJudge(units, hadNeighbours, mode.record));
    const noteRan = (unit: Unit): void => {
      const names = namesOf(unit).filter((name) => !findings.ran.has(name));
      if (names.length === 0) return;
      const because = this.#whyItRuns(unit);
      for (const name of names) findings.ran.set(name, because);
      const about = { verification: findings.id, gate: this.#context.gate.name, name: labelOf(unit) };
      launcher.settings.trace.record({ type: 'why', ...about, because });
    };
    await run({
      ...mode,
      onStart(unit) {
        noteRan(unit);
        const because = findings.ran.get(namesOf(unit)[0] ?? '') ?? [];
        void findings.report({ type: 'started', name: labelOf(unit), because });
      },
      onFailing: (unit, finding, log) => judge.foresee(unit, finding, log),
      onResult(result) {
        noteRan(result.unit);
        judge.take(result);
      },
    });
    if (this.#context.gate.effect === 'SOURCE_WRITE') queue.writes.builtUntilMs = launcher.nowMs();
    await queue.drain('ready');
    return judge.tally;
  }

  #whyItRuns(unit: Unit): string[] {
    const { isRelease, runsAll } = this.#round;
    if (isRelease || runsAll) return [isRelease ? 'a release runs everything' : 'the watch was told to run everything'];
    if (this.#ledger.mustBeFresh) return ['integration gates run fresh in DEEP'];
    return whyUnproven(this.#ledger, unit, this.#status?.unproven.get(unit) ?? []);
  }
}

/** Takes a gate through its chart. `known` is its status, where nothing can have changed that. */
export async function runGate(
  ledger: GateLedger,
  round: RoundContext,
  known: GateStatus | undefined,
): Promise<NodeOutcome> {
  await using gate = new GateRun(ledger, round);
  await using _writer =
    ledger.sources.gate.effect === 'SOURCE_WRITE' ? await round.launcher.lease('WRITER', 1) : undefined;
  const machine = gateMachine.provide({
    actors: {
      check: fromPromise(() => gate.check(known)),
      list: fromPromise(() => gate.list()),
      share: fromPromise(() => gate.share()),
      run: fromPromise(() => gate.run()),
      retryAlone: fromPromise(() => gate.retryAlone()),
      followUp: fromPromise(() => gate.followUp()),
    },
  });
  const chart = createChart(round.launcher.settings.trace, machine, { label: ledger.sources.gate.name });
  const { outcome, error } = await toPromise(chart.start());
  if (error !== undefined) throw error as Error;
  return outcome;
}
