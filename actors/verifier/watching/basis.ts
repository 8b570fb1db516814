import path from 'node:path';
import type { ProjectPlan } from '../../../machines/contracts/gate.ts';
import { inputKey, treeKey } from '../../../machines/contracts/inputs.ts';
import type { Environment } from '../../../machines/contracts/processes.ts';
import type { Currency } from '../../../machines/contracts/watch.ts';
import type { Movement } from '../../../machines/policy/echoes.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { PROSE_GLOBS } from '../../../machines/policy/paths.ts';
import { isCode } from '../../../machines/policy/weakening-files.ts';
import { listOf } from '../../../machines/policy/wording.ts';
import type { Settings } from '../../shared/actor.ts';
import { statOf } from '../../shared/paths.ts';
import { acceptedFileOf } from '../baseline/audit.ts';
import { discoverGates } from '../discovery/discover-gates.ts';
import type { Findings } from '../findings.ts';
import type { Workspace } from '../peers.ts';
import type { Writes } from '../writes.ts';
import type { Edits } from './edits.ts';
import { isTree, movementsOf, nameOf } from './movements.ts';

export interface BasisSources {
  settings: Settings;
  workspace: Workspace;
  edits: Edits;
  /** Whether the last verification depended on the whole workspace. */
  expectsTree: boolean;
  weigh(movements: Movement[]): { currency: Currency; outputs: string[] };
}

export interface Ending {
  /** The last check found every gate proven, and nothing has run since. */
  isProven: boolean;
  wasCutShort: boolean;
  /** Something ended without saying what it read. */
  mayLackInputs: boolean;
  writes: Writes | undefined;
  findings: Findings;
}

const THE_CHECKS = 'the checks';

/** All that one verification's result rests on: each input as it was first seen, the plan, and HEAD. */
export class Basis {
  /** The verification must look through this one. */
  readonly workspace: Workspace;
  currency: Currency = 'settled';
  readonly #sources: BasisSources;
  #seen = new Map<string, string>();
  /** Seen before the latest check. A pass that left no receipt may have read more than the check asks for. */
  readonly #earlier = new Set<string>();
  #plan: { json: string; env: Environment; head: Promise<string | undefined> } | undefined;
  #counts: (key: string) => boolean = () => true;
  #ranAtMs: number | undefined;
  #concluding: Promise<void> | undefined;
  #concludedAtMs = Infinity;

  constructor(sources: BasisSources) {
    const { workspace } = (this.#sources = sources);
    this.workspace = {
      ...workspace,
      observe: async (query, signal) => {
        const answer = await workspace.observe(query, signal);
        if (!this.#concluding) this.#note(query.keys, answer.digests);
        return answer;
      },
    };
  }

  get keys(): string[] {
    return [...this.#seen.keys()];
  }

  get hasTree(): boolean {
    return this.keys.some(isTree);
  }

  /** A check derives everything afresh. */
  startOver(): void {
    for (const key of this.#seen.keys()) if (!isTree(key)) this.#earlier.add(key);
    this.#seen = new Map();
    this.#ranAtMs = undefined;
  }

  notePlan(plan: ProjectPlan, env: Environment, baseline: Promise<{ tree: string } | undefined>): void {
    const head = baseline.then((known) => known?.tree).catch(() => undefined);
    this.#plan = { json: JSON.stringify(plan), env, head };
  }

  async beforeRuns(): Promise<void> {
    if (this.#sources.expectsTree) await this.#sources.workspace.list();
    // A listing from this very millisecond is from before the runs.
    this.#ranAtMs = Date.now() + 1;
  }

  /** The audit reads every file that differs from the baseline, but only code can weaken a test. */
  beforeAudit(): void {
    this.#counts = isCode;
  }

  /** Decides whether the result is out of date already. From then on, inputs are compared with what they are now. */
  conclude(ending: Ending): Promise<void> {
    return (this.#concluding ??= this.#conclude(ending));
  }

  /** Calls `action` if a hint shows the result to be out of date. */
  onOutdated(action: () => void): Disposable {
    let isOver = false;
    const looking = this.#sources.edits.afterEach(async () => {
      if ((await this.changes([])).length === 0 || isOver) return;
      this.currency = 'edited';
      action();
    });
    return {
      [Symbol.dispose]() {
        isOver = true;
        looking[Symbol.dispose]();
      },
    };
  }

  /** Some of what differs now; nothing if nothing does. `hinted` paths are from the root, and spare a whole scan. */
  async changes(hinted: string[]): Promise<string[]> {
    const { settings, workspace } = this.#sources;
    const likely = await this.#differing(
      hinted.map((file) => inputKey('file', file)).filter((key) => this.#seen.has(key)),
    );
    if (likely.length > 0) return likely.map(nameOf);
    const head = settings.gitTop ? workspace.headTree().catch(() => null) : null;
    const differing = await this.#differing(this.keys);
    const isFresh = (file: string): boolean => {
      const stats = statOf(path.resolve(settings.root, file));
      return stats?.isFile() === true && stats.ctimeMs > this.#concludedAtMs;
    };
    const named = differing.filter((key) => !/^(?:tree|glob):/.test(key));
    const fresh = named.length < differing.length ? hinted.filter(isFresh) : [];
    const names = [...fresh, ...(fresh.length > 0 ? named : differing).map(nameOf)];
    if (this.#hasPlanChanged()) names.push(THE_CHECKS);
    if (((await head) ?? undefined) !== (await this.#plan?.head)) names.push('HEAD');
    return [...new Set(names)].slice(0, LIMITS.hintedPaths);
  }

  async #conclude({ isProven, wasCutShort, mayLackInputs, writes, findings }: Ending): Promise<void> {
    const { settings, workspace } = this.#sources;
    const accepted = inputKey('file', acceptedFileOf(settings));
    // Where every gate is proven, the doubt is about which code and tests there are.
    const anything = treeKey({ exclude: isProven ? PROSE_GLOBS : undefined });
    const more = [...this.#earlier, accepted, ...(mayLackInputs || wasCutShort ? [anything] : [])];
    this.#earlier.clear();
    // A proof is from one snapshot, taken after the last run. Anything else was gathered while files could move.
    if (!isProven) await workspace.capture();
    const keys = isProven ? more.filter((key) => !this.#seen.has(key)) : [...new Set([...this.keys, ...more])];
    const { digests } = await workspace.observe({ keys });
    const differing = keys.filter((key, index) => (this.#seen.get(key) ?? digests[index]) !== digests[index]);
    for (const [index, key] of keys.entries()) this.#seen.set(key, digests[index] ?? '');
    this.#concludedAtMs = Date.now();

    const scene = { root: settings.root, workspace, writes, wasCutShort, ranAtMs: this.#ranAtMs };
    const movements = isProven ? [] : await movementsOf(scene, differing, keys.filter(isTree), [...findings.moved]);
    const { currency, outputs } = this.#sources.weigh(movements);
    this.currency = !isProven && this.#plan && this.#hasPlanChanged() ? 'edited' : currency;
    if (outputs.length > 0) {
      findings.notes.add(
        `${listOf(outputs)} changed under every run and never in between, so the watch takes that for the checks' own output. Have git ignore it.`,
      );
    }
  }

  #hasPlanChanged(): boolean {
    return (
      !this.#plan || JSON.stringify(discoverGates(this.#sources.settings.root, this.#plan.env)) !== this.#plan.json
    );
  }

  async #differing(keys: string[]): Promise<string[]> {
    if (keys.length === 0) return [];
    const { digests } = await this.#sources.workspace.look({ keys });
    return keys.filter((key, index) => digests[index] !== this.#seen.get(key));
  }

  #note(keys: string[], digests: string[]): void {
    for (const [index, key] of keys.entries())
      if (!this.#seen.has(key) && this.#counts(key)) this.#seen.set(key, digests[index] ?? '');
  }
}
