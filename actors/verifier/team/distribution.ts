import { fromCallback, fromPromise, toPromise } from 'xstate';
import { splitKey } from '../../../machines/contracts/inputs.ts';
import type { Receipt, Unit } from '../../../machines/contracts/receipt.ts';
import type { Answer } from '../../../machines/contracts/team.ts';
import { distributionMachine, type Fallback } from '../../../machines/distribution.ts';
import { secretsOfAccess } from '../../../machines/policy/team/access.ts';
import { dealJobs, variablesForWorkers } from '../../../machines/policy/team/jobs.ts';
import { TEAM } from '../../../machines/policy/team/limits.ts';
import { describeDifference, type Difference } from '../../../machines/policy/validity.ts';
import { count, duration, listOf } from '../../../machines/policy/wording.ts';
import { onAbort } from '../../shared/abort.ts';
import { createChart } from '../../shared/chart.ts';
import { fromRoot } from '../../shared/paths.ts';
import { Evidence } from '../evidence.ts';
import { FAILED_HERE, type GateLedger } from '../gate-ledger.ts';
import type { Launcher } from '../launcher.ts';
import { labelOf, namesOf } from '../unit-names.ts';
import { whyUnproven } from '../why-unproven.ts';
import { SECRET_GATE, shelve, unpack } from './bundles.ts';
import { Customs } from './customs.ts';
import { JobBoard } from './job-board.ts';
import { sendTree } from './send-tree.ts';
import type { Team } from './team.ts';

const ON_A_WORKER = 'it ran on a worker';

const describeAll = (differences: Difference[]): string => listOf([...new Set(differences.map(describeDifference))]);

/** Gives the distribution chart its effects, for one gate in one round. */
export class Distribution {
  readonly #team: Team;
  readonly #ledger: GateLedger;
  readonly #launcher: Launcher;
  #customs: Customs | undefined;
  #board: Promise<JobBoard> | undefined;
  readonly #chosen = new Map<string, Unit>();
  readonly #because = new Map<Unit, string[]>();
  #workers: number[] = [];
  /** By the file system's clock. */
  #treeReadAtMs = 0;
  #error: unknown = new Error("the team's server is too slow");

  constructor(team: Team, ledger: GateLedger, launcher: Launcher) {
    this.#team = team;
    this.#ledger = ledger;
    this.#launcher = launcher;
  }

  /** `onFetched` is called once it is known what has to run, here or elsewhere. */
  async run(onFetched: () => void): Promise<void> {
    const [team, ledger, { settings, signal }] = [this.#team, this.#ledger, this.#launcher];
    const keep = (error: unknown): never => {
      throw (this.#error = error);
    };
    const effect = <T>(work: (signal: AbortSignal) => Promise<T>): ReturnType<typeof fromPromise<T, unknown>> =>
      fromPromise(({ signal: left }) => work(left).catch(keep));
    const machine = distributionMachine.provide({
      actors: {
        fetch: effect((left) => team.fetch(ledger, left)),
        validate: effect(() => team.validate(ledger).then(onFetched)),
        choose: effect(() => this.#choose()),
        countWorkers: effect(async () => (this.#workers = await (await this.#openBoard()).workers()).length),
        send: effect((left) => this.#send(left)),
        collect: fromCallback(({ sendBack }) => {
          this.#collect(() => sendBack({ type: 'PULSE' }))
            .catch(keep)
            .then(
              () => sendBack({ type: 'ANSWERED' }),
              () => sendBack({ type: 'LOST' }),
            );
        }),
        renew: effect(async () => {
          const board = await this.#openBoard();
          await board.renew();
          return (await board.workers()).length;
        }),
        withdraw: fromPromise(async () => (await this.#openBoard()).withdraw()),
      },
    });
    const input = { wantsWorkers: team.distributes };
    const chart = createChart(settings.trace, machine, { input, label: ledger.sources.gate.name }).start();
    using _cancellation = onAbort(signal, () => chart.send({ type: 'CANCEL' }));
    const { fallback } = await toPromise(chart);
    void this.#board?.then(
      (board) => board[Symbol.dispose](),
      () => undefined,
    );
    signal.throwIfAborted();
    if (fallback === 'FAULT') team.giveUp(this.#error);
    else if (fallback) team.note(`${this.#describe(fallback)}, so the tests run on this machine.`);
  }

  #describe(fallback: Exclude<Fallback, 'FAULT'>): string {
    return {
      NO_WORKERS: `There is no worker with this key, this build of ues and Node ${this.#ledger.sources.node.identity}`,
      WORKERS_LEFT: 'The workers have gone',
      SILENCE: `No worker has been at these jobs for ${duration(TEAM.silenceMs)}`,
    }[fallback];
  }

  #openBoard(): Promise<JobBoard> {
    const { node } = this.#ledger.sources;
    return (this.#board ??= this.#team.server().then((to) => JobBoard.open(to, this.#team.project, node.identity)));
  }

  #theCustoms(): Customs {
    return (this.#customs ??= new Customs(this.#ledger.sources, this.#team.findings.env));
  }

  /** What is known not to travel would only run twice. */
  async #whyItStays(unit: Unit): Promise<string | undefined> {
    const ledger = this.#ledger;
    const { failedLast, escaped, fleetingBecause } = ledger.historyOf(unit);
    if (failedLast || escaped || (await ledger.failedOnTheseInputs([unit]))[0]) return FAILED_HERE;
    const newest = ledger.newest(unit);
    return fleetingBecause ?? (newest && (await this.#theCustoms().objectionTo(newest)));
  }

  async #choose(): Promise<number> {
    const ledger = this.#ledger;
    const files = ledger.unproven.filter((one) => one.files.length && !one.followUp);
    const isOutsideGit = this.#launcher.settings.gitTop === undefined;
    const forAll = isOutsideGit ? 'the project is not in git' : this.#theCustoms().isGateSecret && SECRET_GATE;
    for (const unit of files) {
      const because = forAll || (await this.#whyItStays(unit));
      if (because) ledger.teamReasons.set(unit.id, `no worker was asked: ${because}`);
      else this.#chosen.set(unit.id, unit);
      this.#because.set(unit, whyUnproven(ledger, unit, ledger.latestStatus?.unproven.get(unit) ?? []));
    }
    if (forAll && files.length > 0) this.#team.note(`Nothing was sent to workers: ${forAll}.`);
    return this.#chosen.size;
  }

  async #send(signal: AbortSignal): Promise<void> {
    const [team, ledger, customs] = [this.#team, this.#ledger, this.#theCustoms()];
    const { root, gate, workspace } = ledger.sources;
    const top = this.#launcher.settings.gitTop ?? root;
    await using _lease = await this.#launcher.lease('IO_HEAVY', 1);
    const { project, access, findings } = team;
    const secrets = { credentials: secretsOfAccess(access), findSecrets: customs.findSecrets };
    this.#treeReadAtMs = this.#launcher.nowMs();
    const { tree, withheld } = await sendTree(
      { root, top, project, workspace, server: await team.server(), ...secrets },
      signal,
    );
    if (withheld.length > 0) team.note(`Not sent to workers, for holding a secret: ${listOf(withheld)}.`);

    const units = [...this.#chosen.values()];
    const known = [ledger.newest(), ...units.map((unit) => ledger.newest(unit))].filter((one) => one !== undefined);
    const read = known.flatMap((one) => Object.keys(customs.inputsOf(one)).filter((key) => key.startsWith('env:')));
    const names = read.map((key) => splitKey(key)[1]);
    const variables = variablesForWorkers(findings.env, names, root, (name) => customs.holdsSecret(name));
    const jobs = dealJobs(units, (unit) => ledger.historyOf(unit).durationMs ?? 0, this.#workers);
    const order = { root: fromRoot(top, root), tree, gate: gate.name, variables };
    await (
      await this.#openBoard()
    ).post(
      order,
      jobs.map((job) => job.map(({ id }) => id)),
      signal,
    );
    const text = `${count(units.length, 'test file')} in ${count(jobs.length, 'job')}, for ${count(this.#workers.length, 'worker')}`;
    void findings.report({ type: 'note', text });
  }

  async #collect(onPulse: () => void): Promise<void> {
    const sentAtMs = performance.now();
    const onAnswer = (ids: string[], answer: Answer | undefined): Promise<void> =>
      this.#take(
        ids.flatMap((id) => this.#chosen.get(id) ?? []),
        answer,
        performance.now() - sentAtMs,
      );
    await (await this.#openBoard()).collect({ onPulse, onAnswer });
  }

  /** An answer's receipts are stored as any teammate's are. What is worked out here is only what to tell the user. */
  async #take(units: Unit[], answer: Answer | undefined, durationMs: number): Promise<void> {
    const [team, ledger] = [this.#team, this.#ledger];
    const { bundle, failed = [], failures, problem = answer ? undefined : 'it gave no signed answer' } = answer ?? {};
    const isOurs = bundle?.gate === ledger.address.identity;
    const parcels = isOurs ? bundle.parcels.filter(({ unit }) => units.some(({ id }) => id === unit)) : [];
    if (isOurs) shelve(ledger.sources, { ...bundle, parcels });
    const trouble = problem ?? (isOurs ? undefined : "the gate's command or Node is another there");
    if (trouble) team.note(`A worker could not run its job: ${trouble}. Those tests run on this machine.`);

    const failedOn = new Map(isOurs && failures ? unpack(ledger.sources, failures) : []);
    const matches = await ledger.matchShared(units);
    for (const [index, unit] of units.entries()) {
      const parcel = parcels.find((one) => one.unit === unit.id);
      const { receipt, differences = [] } = matches[index] ?? {};
      if (failed.includes(unit.id)) {
        await this.#takeFailure(unit, failedOn.get(unit.id));
      } else if (receipt) {
        for (const name of namesOf(unit))
          team.findings.ran.set(name, [...(this.#because.get(unit) ?? []), ON_A_WORKER]);
        team.noteProof(unit);
        void team.findings.report({ type: 'finished', name: labelOf(unit), outcome: 'passed', durationMs });
      } else if (parcel && 'withheld' in parcel) {
        ledger.teamReasons.set(unit.id, `a worker's pass cannot travel: ${parcel.withheld}`);
      } else {
        const changes = describeAll(differences);
        const reason = parcel ? `a worker's receipt does not hold here: ${changes}` : 'no worker proved it';
        ledger.teamReasons.set(unit.id, reason);
      }
    }
  }

  /** A failure on the inputs that this machine has is remembered as one of its own, so a pass here shows a flaky test. */
  async #takeFailure(unit: Unit, receipt: Receipt | undefined): Promise<void> {
    const ledger = this.#ledger;
    const [differences] = receipt ? await new Evidence(ledger.sources).compare([receipt]) : [];
    if (receipt && differences?.length === 0)
      ledger.historyOf(unit).failure = { receipt, atMs: this.#treeReadAtMs, isFlaky: false };
    this.#team.noteFailure(ledger, unit, differences && describeAll(differences));
  }
}
