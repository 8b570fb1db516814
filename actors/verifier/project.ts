import path from 'node:path';
import type { ProjectPlan } from '../../machines/contracts/gate.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import type { Part, VerifyRequest } from '../../machines/contracts/verifier.ts';
import { isFollowed, mergeBuildSteps, unitsFor } from '../../machines/policy/build-steps.ts';
import { overlapStaticChecks } from '../../machines/policy/static-checks.ts';
import { checkEnvironment } from '../../machines/policy/environment.ts';
import type { Settings } from '../shared/actor.ts';
import { discoverGates } from './discovery/discover-gates.ts';
import { GateLedger } from './gate-ledger.ts';
import { findNode, type NodeRuntime } from './node-runtime.ts';
import type { Workspace } from './peers.ts';
import { ReceiptStore } from './receipt-store.ts';

export interface Gates {
  plan: ProjectPlan;
  ledgers: GateLedger[];
}

/** The project's gates as they are now, each with a ledger that lasts while the gate stays the same. */
export class Project {
  readonly env: Environment;
  readonly #store: ReceiptStore;
  readonly #root: string;
  readonly #workspace: Workspace;
  readonly #isRelease: boolean;
  readonly #isWatched: boolean;
  readonly #part: Part | undefined;
  readonly #ledgers = new Map<string, GateLedger>();
  readonly #nodes = new Map<string, Promise<NodeRuntime>>();

  constructor(
    settings: Settings,
    workspace: Workspace,
    request: Pick<VerifyRequest, 'env' | 'release' | 'part' | 'watched'>,
  ) {
    this.env = checkEnvironment(request.env);
    this.#store = new ReceiptStore(settings.stateFolder);
    this.#root = settings.root;
    this.#workspace = workspace;
    this.#isRelease = request.release;
    this.#isWatched = request.watched !== undefined;
    this.#part = request.part;
  }

  async read(): Promise<Gates> {
    const root = this.#root;
    const plan = discoverGates(root, this.env);
    const checksCoverage = this.#isRelease || plan.coverage === 'always';
    const steps = mergeBuildSteps(plan.gates.filter(({ stage }) => this.#isRelease || stage !== 'release'));
    const gates = plan.isDeclared ? steps : overlapStaticChecks(steps);
    const ledgers = gates.map(async (gate) => {
      const env = { ...this.env, ...gate.env };
      const node = this.#nodes.get(gate.cwd) ?? findNode(path.resolve(root, gate.cwd), env);
      this.#nodes.set(gate.cwd, node);
      const place = {
        checksCoverage,
        isFollowed: isFollowed(gate, gates),
        only: this.#part && unitsFor(this.#part, gate, gates),
      };
      const key = JSON.stringify([gate, place]);
      const sources = {
        root,
        gate,
        env,
        node: await node,
        workspace: this.#workspace,
        store: this.#store,
        isWatched: this.#isWatched,
        ...place,
      };
      const ledger = this.#ledgers.get(key) ?? new GateLedger(sources);
      this.#ledgers.set(key, ledger);
      return ledger;
    });
    return { plan, ledgers: await Promise.all(ledgers) };
  }

  saveHistory(): void {
    for (const ledger of this.#ledgers.values()) ledger.saveHistory();
  }
}

/** For a question that runs nothing: the gates under a snapshot of their own, which is released however `use` ends. */
export async function withGates<Result>(
  settings: Settings,
  workspace: Workspace,
  request: Pick<VerifyRequest, 'env' | 'part'>,
  use: (gates: Gates) => Promise<Result>,
): Promise<Result> {
  await workspace.capture();
  await using _snapshot = { [Symbol.asyncDispose]: () => workspace.release() };
  return await use(await new Project(settings, workspace, { ...request, release: false }).read());
}
