import { fromPromise, toPromise, type Actor, type EventFrom } from 'xstate';
import { messageOf } from '../../machines/contracts/fault.ts';
import type { Gate } from '../../machines/contracts/gate.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import type { VerifyRequest } from '../../machines/contracts/verifier.ts';
import { withoutTests } from '../../machines/policy/audit.ts';
import { rungOf } from '../../machines/policy/ladder.ts';
import { reasonsFor } from '../../machines/policy/reasons.ts';
import { verifierMachine, type Standing } from '../../machines/verifier.ts';
import { onAbort } from '../shared/abort.ts';
import type { Settings } from '../shared/actor.ts';
import { createChart } from '../shared/chart.ts';
import { writeLastRun } from '../shared/last-run.ts';
import { WeakeningAudit } from './baseline/audit.ts';
import type { BaselineSources } from './baseline/copy.ts';
import { Checker } from './checker.ts';
import { Findings } from './findings.ts';
import type { Peers } from './peers.ts';
import { Project } from './project.ts';
import type { Rounds } from './rounds.ts';
import type { Services } from './services/services.ts';
import { StaticRung } from './services/static-rung.ts';
import type { Team } from './team/team.ts';
import { reuseOf } from './telemetry.ts';
import type { Basis } from './watching/basis.ts';
import type { Vigil } from './watching/vigil.ts';

function isDriven({ runner }: Gate): boolean {
  return runner.kind === 'vitest' || runner.kind === 'jest';
}

/** Gives the verifier's chart its effects, for one request. */
export class Verification {
  readonly #settings: Settings;
  readonly #peers: Peers;
  readonly #request: VerifyRequest;
  readonly #project: Project;
  readonly #findings: Findings;
  readonly #checker: Checker;
  readonly #chart: Actor<typeof verifierMachine>;
  readonly #services: Services;
  readonly #vigil: Vigil | undefined;
  /** Only a watch's own verifications have one. */
  readonly #basis: Basis | undefined;
  #rounds: Promise<Rounds> | undefined;
  #team: Promise<Team | undefined> | undefined;
  readonly #cancelled = new AbortController();
  #headTree: Promise<string | null> | undefined;
  #headStart: Promise<void> | undefined;
  #error = '';

  /** `waitedMs` is the part of the time limit that the request has spent in the mailbox. */
  constructor(
    settings: Settings,
    peers: Peers,
    services: Services,
    request: VerifyRequest,
    waitedMs: number,
    vigil?: Vigil,
  ) {
    this.#settings = settings;
    this.#request = request;
    this.#vigil = vigil;
    this.#services = services;
    this.#basis = request.watched && vigil?.begin(request.watched);
    const workspace = this.#basis?.workspace ?? peers.workspace;
    this.#peers = { ...peers, workspace: { ...workspace, capture: () => this.#capture(peers) } };
    this.#project = new Project(settings, this.#peers.workspace, request);
    this.#findings = new Findings(request, peers.observer, (event) => this.#chart.send(event));
    this.#checker = new Checker(settings, request, this.#findings);
    const effect = <T, Input = unknown>(work: (input: Input) => Promise<T>): ReturnType<typeof fromPromise<T, Input>> =>
      fromPromise<T, Input>(({ input }) =>
        work(input).catch((error: unknown) => {
          this.#error ||= messageOf(error);
          throw error;
        }),
      );
    const onHint = (gate: string): void => this.#chart.send({ type: 'HINT', gate });
    const rung = new StaticRung({ settings, services, findings: this.#findings, onHint });
    const machine = verifierMachine.provide({
      actions: {
        putFirst: (_, gate) => void this.#rounds?.then(({ launcher }) => launcher.leases.putFirst(gate)),
        // Both only save time. An error is met where the work is needed.
        loadAhead: (_, gate) => void (this.#headStart = this.#loadAhead(gate).catch(() => undefined)),
        readAhead: () => void this.#readAhead().catch(() => undefined),
      },
      guards: { keepsServices: () => !settings.isOneShot },
      actors: {
        findEdits: fromPromise(() => rung.findEdits(this.#checker.statuses)),
        parse: fromPromise(({ signal }) => rung.parse(signal)),
        diagnose: fromPromise(({ signal }) => rung.diagnose(signal)),
        check: effect(() => this.#check()),
        lock: effect(async () => (await this.#startRounds()).lock()),
        runGates: effect((input: { isCheckStale: boolean }) => this.#runGates(input)),
        audit: effect(() => this.#audit()),
        classify: effect(() => this.#classify()),
        windDown: effect(() => this.#windDown()),
      },
    });
    const { onlyIfUnchanged, release: isRelease, timeoutMs } = request;
    const input = { onlyIfUnchanged, isRelease, timeoutMs: Math.max(0, timeoutMs - waitedMs) };
    this.#chart = createChart(settings.trace, machine, { input, label: request.id });
  }

  async run(signal: AbortSignal): Promise<VerifyResult | null> {
    const startMs = performance.now();
    using _cancellation = onAbort(signal, () => {
      this.#chart.send({ type: 'CANCEL' });
      this.#cancelled.abort();
    });
    const { verdict, stop } = await toPromise(this.#chart.start());
    if (verdict === undefined) return null;

    const { failures, doubts, notes, moved, ran: why } = this.#findings;
    const ran = [...why.keys()].sort();
    const reused = this.#checker.provenNames().filter((name) => !why.has(name));
    const counts = { ran: ran.length, reused: reused.length };
    const timeoutMs = this.#request.limitMs ?? this.#request.timeoutMs;
    const reasons = reasonsFor({
      verdict,
      stop,
      failures,
      doubts,
      ...counts,
      timeoutMs,
      moved: [...moved],
      error: this.#error,
    });
    const durationMs = Math.round(performance.now() - startMs);
    const testGates = [...this.#checker.statuses.keys()].flatMap(({ sources, address }) =>
      sources.gate.role === 'test' ? address : [],
    );
    if (!this.#request.isProbe) {
      writeLastRun(this.#settings, {
        verdict,
        ran: Object.fromEntries(why),
        reused,
        testGates,
        baseline: this.#request.baseline,
      });
      this.#settings.trace.record(reuseOf(this.#request.id, [...this.#checker.statuses.keys()], reused));
      await this.#findings.report({ type: 'settled', verdict, ...counts, durationMs });
    }
    const shape = this.#checker.shape ?? 'NORMAL';
    return { verdict, reasons, ran, reused, failures, notes: [...this.#settings.notes, ...notes], shape, durationMs };
  }

  /** Every new generation, whoever asks for it, is made known to the chart. */
  async #capture({ workspace }: Peers): Promise<{ generation: number }> {
    const captured = await workspace.capture();
    this.#tell({ type: 'GENERATION', ...captured });
    return captured;
  }

  /** For an effect that may have outlived the chart. */
  #tell(event: EventFrom<typeof verifierMachine>): void {
    if (this.#chart.getSnapshot().status === 'active') this.#chart.send(event);
  }

  async #check(): Promise<Standing> {
    // Asked now, so that git answers while receipts are checked. An error is met where the answer is needed.
    this.#baseline().catch(() => undefined);
    this.#basis?.startOver();
    const { generation } = await this.#peers.workspace.capture();
    const gates = await this.#project.read();
    this.#basis?.notePlan(gates.plan, this.#project.env, this.#baseline());
    await this.#checker.check(gates, async (gate) => {
      this.#tell({ type: 'CHANGED', gate });
      // Reading the receipts blocks this thread, so a process that is to load meanwhile must have started.
      await this.#headStart;
    });
    const { isFresh } = this.#checker;
    return {
      generation,
      isProven: this.#checker.holdsIn(generation) && (await this.#peers.workspace.isWhole()),
      isFresh,
    };
  }

  /** A resident has its own drivers, a team may spare the run, and a gate that waits for others has no use for a head start. */
  async #loadAhead(name: string): Promise<void> {
    const { keepsWarm, team, release } = this.#request;
    const ledger = this.#checker.ledgers.find(({ sources }) => sources.gate.name === name);
    if (!ledger || keepsWarm || team || release) return;
    const { gate } = ledger.sources;
    if (isDriven(gate) && gate.after.length === 0 && rungOf(gate) === 0)
      await (await this.#startRounds()).loadAhead(ledger);
  }

  async #readAhead(): Promise<void> {
    const [baseline, rounds] = await Promise.all([this.#baseline(), this.#rounds]);
    const { readAhead } = await import('./baseline/compare.ts');
    if (baseline && rounds) await rounds.track(readAhead(baseline, rounds.launcher.signal));
  }

  async #runGates({ isCheckStale }: { isCheckStale: boolean }): Promise<{ isStuck: boolean }> {
    const rounds = await this.#startRounds();
    await this.#basis?.beforeRuns();
    return { isStuck: await rounds.run(this.#checker.statuses, isCheckStale) };
  }

  /** Tells the watch what the result rests on. Call it when no check is running any more. */
  async #conclude(): Promise<void> {
    const { provenIn, generation, stop, hasDoubt } = this.#chart.getSnapshot().context;
    await this.#basis?.conclude({
      isProven: provenIn === generation,
      wasCutShort: stop !== undefined && stop !== 'FILES_KEPT_CHANGING',
      mayLackInputs: hasDoubt || [...this.#checker.statuses.keys()].some(({ latestStatus }) => !latestStatus?.units),
      writes: (await this.#rounds)?.writes,
      findings: this.#findings,
    });
  }

  #startRounds(): Promise<Rounds> {
    // An effect that outlives its state must not start what nothing would close.
    if (!this.#chart.getSnapshot().matches('working')) throw new Error('The verification is over.');
    const { release: isRelease, acceptTestChanges: acceptsFlaky, baseline } = this.#request;
    const runsAll = this.#request.watched?.runsAll ?? false;
    const edits = this.#basis && this.#vigil?.edits;
    const mode = { isRelease, runsAll, acceptsFlaky, tracesFailures: baseline !== undefined, edits };
    // Running everything trusts no warm runner either.
    const warm = this.#request.keepsWarm && !runsAll ? this.#services.drivers() : undefined;
    return (this.#rounds ??= Promise.all([import('./rounds.ts'), warm, this.#joinTeam()]).then(
      ([module, drivers, team]) =>
        new module.Rounds(this.#settings, this.#peers, this.#findings, { ...mode, drivers, team }),
    ));
  }

  /** Nothing of a team is loaded without a server, and a release trusts only itself. */
  async #joinTeam(): Promise<Team | undefined> {
    const { team, release, isProbe, onlyIfUnchanged } = this.#request;
    if (release && team?.distributes) this.#findings.notes.add('A release runs on this machine alone.');
    if (!team || release || (isProbe && onlyIfUnchanged)) return undefined;
    this.#team ??= import('./team/team.ts').then(({ joinTeam }) => joinTeam(this.#settings, this.#findings, team));
    return await this.#team;
  }

  async #leaveTeam(): Promise<void> {
    const { stop } = this.#chart.getSnapshot().context;
    const ledgers = stop === undefined ? [...this.#checker.statuses.keys()] : [];
    await (await this.#joinTeam())?.close(ledgers, this.#cancelled.signal);
  }

  /** Has the runners that the next verification may need started now. */
  async #warmUp(): Promise<void> {
    const places = [...this.#checker.statuses].flatMap(([{ sources, cwd, latestStatus }]) => {
      const hasFiles = latestStatus?.units?.some(({ files }) => files.length > 0);
      return isDriven(sources.gate) && hasFiles ? { ...sources, cwd } : [];
    });
    if (this.#request.keepsWarm && places.length > 0) (await this.#services.drivers()).prepare(places);
  }

  /** Undefined where there is nothing to compare with. */
  async #baseline(): Promise<BaselineSources | undefined> {
    if (!this.#settings.gitTop) return undefined;
    const { baseline } = this.#request;
    const tree = baseline === undefined ? await (this.#headTree ??= this.#peers.workspace.headTree()) : baseline;
    return tree ? { settings: this.#settings, peers: this.#peers, env: this.#project.env, tree } : undefined;
  }

  async #audit(): Promise<{ isDeferred: boolean }> {
    this.#basis?.beforeAudit();
    const proven = [...this.#checker.statuses].map(([{ sources }, { tests }]) => ({ gate: sources.gate, tests }));
    for (const reason of withoutTests(proven, this.#checker.plan?.isDeclared ?? false)) this.#findings.doubt(reason);
    return await this.#auditWeakening();
  }

  async #auditWeakening(): Promise<{ isDeferred: boolean }> {
    const baseline = await this.#baseline();
    if (!baseline && this.#settings.gitTop) {
      this.#findings.notes.add('There is no commit yet, so weakened tests cannot be detected. Commit the project.');
    }
    const { plan, statuses } = this.#checker;
    // A plan that could not be read is a doubt already, and says nothing of which gates there are.
    if (!baseline || !plan || plan.problems.some(({ code }) => code === 'BAD_CONFIG')) return { isDeferred: false };
    const audit = new WeakeningAudit(baseline, { plan, statuses }, this.#findings);
    return { isDeferred: !(await audit.run(this.#request, () => this.#startRounds())) };
  }

  async #classify(): Promise<void> {
    const [baseline, rounds, { classify }] = await Promise.all([
      this.#baseline(),
      this.#startRounds(),
      import('./baseline/classify.ts'),
    ]);
    const { signal } = rounds.launcher;
    await this.#conclude();
    if (!baseline || signal.aborted || (this.#basis && this.#basis.currency !== 'settled')) return;
    using _outdating = this.#basis?.onOutdated(() => this.#chart.send({ type: 'CANCEL' }));
    const isTask = this.#request.baseline !== undefined;
    await rounds.track(classify(baseline, [...this.#checker.statuses.keys()], this.#findings.failures, signal, isTask));
    // In a task, a failure that was there before must not hide the tests that were dropped since.
    const isNothingNew = this.#findings.failures.every(({ status }) => status !== 'new');
    if (isTask && isNothingNew) await this.#auditWeakening();
  }

  async #windDown(): Promise<void> {
    using _history = { [Symbol.dispose]: () => this.#project.saveHistory() };
    try {
      await (await this.#rounds)?.close();
      await this.#conclude();
    } finally {
      await this.#leaveTeam();
    }
    await this.#peers.workspace.release();
    await this.#warmUp();
  }
}
