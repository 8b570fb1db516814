import type { Environment } from '../../../machines/contracts/processes.ts';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import { readAccess, type Access } from '../../../machines/policy/team/access.ts';
import { TEAM } from '../../../machines/policy/team/limits.ts';
import { count, listOf } from '../../../machines/policy/wording.ts';
import { firstAbortOf, unlessAborted } from '../../shared/abort.ts';
import type { Settings } from '../../shared/actor.ts';
import { describeTrouble, Server } from '../../shared/team/server.ts';
import type { Findings } from '../findings.ts';
import type { GateLedger } from '../gate-ledger.ts';
import type { Launcher } from '../launcher.ts';
import { namesOf } from '../unit-names.ts';
import { FAILED_ON_A_WORKER } from '../why-unproven.ts';
import { bundleOf, SECRET_GATE, shelve } from './bundles.ts';
import { Distribution } from './distribution.ts';
import { projectIdOf } from './project-id.ts';
import { Shelf } from './shelf.ts';

/** A digest of our own sources, set by the build. */
declare const POLICY_VERSION: string;

/** One verification's dealings with its team. Whatever goes wrong in them costs time and a note, never the verdict. */
export class Team {
  readonly access: Access;
  readonly project: string;
  readonly findings: Findings;
  readonly distributes: boolean;
  readonly #closed = new AbortController();
  #server: Promise<Server> | undefined;
  readonly #fromServer = new Set<string>();
  readonly #fromWorkers = new Set<string>();
  readonly #failedOnWorkers = new Map<Unit, { ledger: GateLedger; changes: string | undefined }>();

  constructor(settings: Settings, access: Access, findings: Findings, distributes: boolean) {
    this.access = access;
    this.project = projectIdOf(settings);
    this.findings = findings;
    this.distributes = distributes;
  }

  /** One fault is enough: no later gate waits for the same server again. */
  get isOpen(): boolean {
    return !this.#closed.signal.aborted;
  }

  server(): Promise<Server> {
    return (this.#server ??= Server.connect(this.access, this.#closed.signal));
  }

  /** Gathers what receipts it can for the gate's unproven units. */
  gather(ledger: GateLedger, launcher: Launcher, onFetched: () => void): Promise<void> {
    return new Distribution(this, ledger, launcher).run(onFetched);
  }

  async fetch(ledger: GateLedger, signal: AbortSignal): Promise<void> {
    const { store, node } = ledger.sources;
    const wanted = ledger.unproven;
    const shelf = new Shelf(await this.server(), this.project);
    const ids = wanted.map(({ id }) => id);
    const bundle = await shelf.fetch(ledger.address.identity, ids, (id) => store.set(id) !== undefined);
    const maker = bundle.parcels.length === 0 ? await shelf.maker() : undefined;
    signal.throwIfAborted();
    if (bundle.refused > 0)
      this.note(`Ignored ${count(bundle.refused, 'record')} on the team's server without a valid signature.`);
    if (maker && maker.node !== node.identity)
      this.note(`The team's receipts are for Node ${maker.node}, and cannot count under Node ${node.identity}.`);
    else if (maker && maker.build !== POLICY_VERSION)
      this.note("The team's receipts come from another build of ues, and cannot count under this one.");
    shelve(ledger.sources, bundle);
  }

  async validate(ledger: GateLedger): Promise<void> {
    const wanted = ledger.unproven;
    const { unproven } = await ledger.check();
    const left = new Set([...unproven.keys()].map(({ id }) => id));
    for (const name of wanted.filter(({ id }) => !left.has(id)).flatMap(namesOf)) this.#fromServer.add(name);
  }

  note(text: string): void {
    if (!this.findings.notes.has(text)) void this.findings.report({ type: 'note', text });
    this.findings.notes.add(text);
  }

  noteProof(unit: Unit): void {
    for (const name of namesOf(unit)) this.#fromWorkers.add(name);
  }

  /** It now runs first, and here, and no teammate's pass stands in for it until it has passed. */
  noteFailure(ledger: GateLedger, unit: Unit, changes: string | undefined): void {
    ledger.historyOf(unit).failedLast = true;
    ledger.teamReasons.set(unit.id, FAILED_ON_A_WORKER);
    this.#failedOnWorkers.set(unit, { ledger, changes });
  }

  giveUp(error: unknown, consequence = 'This machine goes on without its team'): void {
    if (this.isOpen) this.note(`${consequence}: ${describeTrouble(this.access, error)}.`);
    this.#disconnect();
  }

  /** Publishes what is proven in these ledgers, if this machine may, and says what the team did. */
  async close(ledgers: GateLedger[], signal: AbortSignal): Promise<void> {
    if (this.access.publishes && this.isOpen && ledgers.length > 0) {
      await unlessAborted(this.#publish(ledgers, signal), signal).catch((error: unknown) =>
        this.giveUp(error, 'Receipts were not published'),
      );
    }
    this.#disconnect();
    this.#sumUp();
  }

  async #publish(ledgers: GateLedger[], signal: AbortSignal): Promise<void> {
    const shelf = new Shelf(await this.server(), this.project);
    const tally = { published: 0, withheld: [] as string[] };
    for (const ledger of ledgers) {
      const bundle = await bundleOf(ledger, this.findings.env);
      const maker = { build: POLICY_VERSION, node: ledger.sources.node.identity };
      using limit = firstAbortOf(signal, AbortSignal.timeout(TEAM.transferMs));
      if (bundle) await unlessAborted(shelf.publish(bundle, maker, limit.signal), limit.signal);
      for (const parcel of bundle?.parcels ?? [{ unit: ledger.sources.gate.name, withheld: SECRET_GATE }]) {
        if ('withheld' in parcel) tally.withheld.push(`${parcel.unit} (${parcel.withheld})`);
        else tally.published++;
      }
    }
    const rest = tally.withheld.length > 0 ? ` These cannot travel: ${listOf(tally.withheld)}.` : '';
    this.findings.notes.add(`Published ${count(tally.published, 'receipt')}.${rest}`);
  }

  #sumUp(): void {
    const { notes, ran } = this.findings;
    const [reused, remote] = [this.#fromServer.size, this.#fromWorkers.size];
    const here = [...ran.keys()].filter((name) => !this.#fromWorkers.has(name));
    const rest = here.length > 0 ? `; ${here.length} ran here, and "ues why" says why` : '';
    if (reused + remote > 0) notes.add(`The team's receipts proved ${reused} and its workers ${remote}${rest}.`);
    for (const [unit, { ledger, changes }] of this.#failedOnWorkers) {
      const { failedLast, failure } = ledger.historyOf(unit);
      if (failedLast && !failure?.isFlaky) continue;
      const known = changes ? `, on other inputs: ${changes}` : ', on the same inputs';
      const unknown = '. Its inputs there cannot be compared: it is flaky, or needs something that workers lack';
      notes.add(
        `${listOf(namesOf(unit))} failed on a worker and passed here${changes === undefined ? unknown : known}.`,
      );
    }
  }

  #disconnect(): void {
    this.#closed.abort();
    void this.#server?.then(
      (server) => server[Symbol.dispose](),
      () => undefined,
    );
  }
}

/** Undefined, with a note, where the variables do not lead to a team. */
export function joinTeam(
  settings: Settings,
  findings: Findings,
  { variables, distributes }: { variables: Environment; distributes: boolean },
): Team | undefined {
  const access = readAccess(variables);
  if (!('problem' in access)) return new Team(settings, access, findings, distributes);
  findings.notes.add(`This machine goes on without its team: ${access.problem}`);
  return undefined;
}
