import { setMaxListeners } from 'node:events';
import { toPromise } from 'xstate';
import type { Gate } from '../../machines/contracts/gate.ts';
import { dagMachine, type NodeStart } from '../../machines/dag.ts';
import { cleansUp } from '../../machines/policy/build-steps.ts';
import { idsWith, type DagNode, type NodeOutcome } from '../../machines/policy/dag.ts';
import { rungOf } from '../../machines/policy/ladder.ts';
import { listOf } from '../../machines/policy/wording.ts';
import { onAbort } from '../shared/abort.ts';
import type { Settings } from '../shared/actor.ts';
import { createChart } from '../shared/chart.ts';
import type { Findings } from './findings.ts';
import { isProven, type GateLedger, type GateStatus } from './gate-ledger.ts';
import { runGate, type RoundContext } from './gate-run.ts';
import { tidyStateFolder } from '../shared/housekeeping.ts';
import { Launcher } from './launcher.ts';
import type { Peers } from './peers.ts';
import { DriverSession } from './runners/driver-session.ts';
import { driverSpecOf } from './runners/open-runner.ts';
import { SealQueue } from './seal-queue.ts';
import { lockTree } from './tree-lock.ts';
import type { Writes } from './writes.ts';

function nodesOf(gates: Gate[]): DagNode[] {
  return gates.map((gate) => ({
    id: gate.name,
    effect: gate.effect,
    after: [
      ...gate.after,
      ...gates
        .filter((other) => rungOf(other) < rungOf(gate) && !other.after.includes(gate.name))
        .map(({ name }) => name),
    ],
    status: 'PENDING',
  }));
}

/** A step that runs after a clean-up must not find what its own last run left. */
function clearsTheWay(gate: Gate, statuses: Map<GateLedger, GateStatus>): boolean {
  return (
    cleansUp(gate) &&
    [...statuses].some(([{ sources }, status]) => sources.gate.after.includes(gate.name) && !isProven(status))
  );
}

/** The part of a verification that runs things. It is loaded only when something has to run. */
export class Rounds {
  readonly launcher: Launcher;
  readonly #peers: Peers;
  readonly #context: Omit<RoundContext, 'hasSiblings'>;
  readonly #stop = new AbortController();
  readonly #running = new Set<Promise<unknown>>();
  /** For the first round. Those that it does not need end with the launcher. */
  readonly #ahead = new Map<GateLedger, DriverSession>();
  #lock: Disposable | undefined;

  constructor(
    settings: Settings,
    peers: Peers,
    findings: Findings,
    mode: Omit<RoundContext, 'launcher' | 'findings' | 'queue' | 'hasSiblings'>,
  ) {
    this.#peers = peers;
    // Every process and lease listens to it.
    setMaxListeners(0, this.#stop.signal);
    this.launcher = new Launcher(settings, peers, this.#stop.signal);
    this.#context = {
      ...mode,
      findings,
      launcher: this.launcher,
      queue: new SealQueue(peers.workspace, settings),
    };
  }

  get writes(): Writes {
    return this.#context.queue.writes;
  }

  /** Work that `close` must wait for, once it has been told to stop. */
  track<T>(work: Promise<T>): Promise<T> {
    this.#running.add(work);
    return work;
  }

  /** Has a gate's runner loaded while its receipts are still being checked, on the cores that this leaves free. Settles once its process is there. */
  async loadAhead(ledger: GateLedger): Promise<void> {
    const { launcher } = this;
    const place = { ...ledger.sources, cwd: ledger.cwd };
    const spec = driverSpecOf(place);
    const hasRoom = this.#ahead.size < Math.max(1, launcher.settings.cores - 1);
    if (!spec?.runnerFolder || !hasRoom || this.#ahead.has(ledger) || launcher.signal.aborted) return;
    const session = new DriverSession(place, launcher, 'recorded');
    this.#ahead.set(ledger, session);
    // An error is met where the driver is needed.
    await new Promise<void>((settle) => void this.track(session.loadAhead(place, spec, settle)).catch(() => settle()));
  }

  async lock(): Promise<{ hasWaited: boolean }> {
    let hasWaited = false;
    const onWait = (): void => {
      hasWaited = true;
      void this.#context.findings.report({
        type: 'note',
        text: 'Another ues is running checks here; waiting to reuse its work',
      });
    };
    await this.track(
      lockTree(this.launcher.settings.root, this.#stop.signal, onWait).then((lock) => (this.#lock = lock)),
    );
    return { hasWaited };
  }

  /** One pass over the DAG. Returns whether some gate could not pass. */
  async run(statuses: Map<GateLedger, GateStatus>, isCheckStale: boolean): Promise<boolean> {
    const { findings, queue, isRelease } = this.#context;
    const { workspace } = this.#peers;
    const ledgers = new Map([...statuses.keys()].map((ledger) => [ledger.sources.gate.name, ledger]));
    const context = { ...this.#context, hasSiblings: ledgers.size > 1 };
    const errors: unknown[] = [];
    const ahead = new Map(this.#ahead);
    this.#ahead.clear();
    findings.moved.clear();
    // Nothing is recorded in a release, so its outputs are told from edits by a listing from before.
    if (isRelease) await workspace.list();

    const runNode = async (ledger: GateLedger, mustCheck: boolean): Promise<NodeOutcome> => {
      const isNeeded = clearsTheWay(ledger.sources.gate, statuses);
      if (isNeeded) for (const unit of statuses.get(ledger)?.units ?? []) ledger.revoke(unit);
      const known = mustCheck || isNeeded ? undefined : statuses.get(ledger);
      if (known && isProven(known)) return 'SKIPPED';
      if (!known) await workspace.capture();
      // All that was written since a driver started would count as having moved under it.
      return await runGate(ledger, { ...context, ahead: known && ahead.get(ledger) }, known);
    };
    const startNode = (_: unknown, { id, mustCheck }: NodeStart): void => {
      const ledger = ledgers.get(id);
      if (!ledger) throw new Error(`There is no gate named ${id}.`);
      const settled = runNode(ledger, mustCheck).catch((error: unknown) => {
        errors.push(error);
        return this.#stop.signal.aborted ? ('CANCELLED' as const) : ('FAILED' as const);
      });
      void this.track(settled).then((status) => dag.send({ type: 'SETTLED', id, status }));
    };
    const nodes = nodesOf([...ledgers.values()].map(({ sources }) => sources.gate));
    const { trace } = this.launcher.settings;
    const dag = createChart(trace, dagMachine.provide({ actions: { startNode } }), { input: { nodes, isCheckStale } });
    using _cancellation = onAbort(this.#stop.signal, () => dag.send({ type: 'CANCEL' }));
    const result = await toPromise(dag.start());
    if (errors.length > 0) throw errors[0] as Error;
    await queue.drain('all');

    if (result.deadlocked.length > 0) {
      const message = `These gates wait for each other, so none can start: ${listOf(result.deadlocked)}. Correct their "after" lists in ues.config.json.`;
      findings.doubt({ code: 'DAG_DEADLOCK', message });
    }
    const isStuck = idsWith(result.nodes, 'FAILED').length + result.deadlocked.length > 0;
    // A gate whose receipts hold counts as reused, and had nothing to run.
    const proven = [...statuses].flatMap(([{ sources }, status]) => (isProven(status) ? sources.gate.name : []));
    const cancelled = idsWith(result.nodes, 'CANCELLED').filter(
      (id) => !result.deadlocked.includes(id) && !proven.includes(id),
    );
    if (isStuck && cancelled.length > 0)
      findings.notes.add(`Not run, because an earlier step did not pass: ${listOf(cancelled)}.`);
    return isStuck;
  }

  /** Ends every process, and seals what had passed by then. */
  async close(): Promise<void> {
    const { launcher } = this;
    using _lock = { [Symbol.dispose]: () => this.#lock?.[Symbol.dispose]() };
    this.#stop.abort();
    await Promise.allSettled(this.#running);
    try {
      await launcher.endProcesses();
      await this.#context.queue.drain('all');
    } finally {
      await launcher.removeFiles(this.#context.findings);
    }
    if (launcher.hasBeenUsed) tidyStateFolder(launcher.settings.stateFolder);
  }
}
