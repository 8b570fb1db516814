import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Gate, ProjectPlan } from '../../../machines/contracts/gate.ts';
import type { Environment } from '../../../machines/contracts/processes.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { unlessAborted } from '../../shared/abort.ts';
import type { Settings } from '../../shared/actor.ts';
import { toPosix } from '../../shared/paths.ts';
import { discoverGates } from '../discovery/discover-gates.ts';
import { Launcher } from '../launcher.ts';
import { findNode } from '../node-runtime.ts';
import type { Peers } from '../peers.ts';
import { openRunner } from '../runners/open-runner.ts';
import type { Runner } from '../runners/runner.ts';

export interface BaselineSources {
  settings: Settings;
  peers: Peers;
  env: Environment;
  /** The id of the baseline's git tree. */
  tree: string;
}

export interface OpenCopy {
  root: string;
  plan: ProjectPlan;
}

/** The baseline as files, made on first use. Disposing of it ends its processes and removes it. */
export class BaselineCopy implements AsyncDisposable {
  readonly sources: BaselineSources;
  readonly #launcher: Launcher;
  readonly #budgetMs: number;
  readonly #timer: NodeJS.Timeout;
  #folder: string | undefined;
  #opened: Promise<OpenCopy> | undefined;

  /** All work on it stops after `budgetMs`. */
  constructor(sources: BaselineSources, signal: AbortSignal, budgetMs: number = LIMITS.scanTimeoutMs) {
    this.sources = sources;
    this.#budgetMs = budgetMs;
    const late = new AbortController();
    this.#timer = setTimeout(() => late.abort(new Error('The baseline took too long.')), budgetMs);
    this.#launcher = new Launcher(sources.settings, sources.peers, AbortSignal.any([signal, late.signal]));
  }

  open(): Promise<OpenCopy> {
    return unlessAborted((this.#opened ??= this.#make()), this.#launcher.signal);
  }

  /** `gate` is one of the copy's own. */
  async runnerFor(gate: Gate): Promise<Runner> {
    const { root } = await this.open();
    const cwd = path.resolve(root, gate.cwd);
    const env = { ...this.#environmentIn(root), ...gate.env };
    // No receipt is made here, so nothing needs a new snapshot, which would void the work tree's proof.
    const nothing = { generation: 0, digests: [], changedAtMs: [] };
    const unasked = { capture: async () => nothing, observe: async () => nothing, list: async () => undefined };
    const workspace = { ...this.sources.peers.workspace, ...unasked };
    const node = await findNode(path.resolve(this.sources.settings.root, gate.cwd), this.sources.env);
    return openRunner({ root, gate, cwd, env, node, workspace, globFolder: toPosix(cwd), launcher: this.#launcher });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearTimeout(this.#timer);
    try {
      // Removing a copy that is still being written would leave part of it behind.
      await this.#opened?.catch(() => undefined);
      await this.#launcher.endProcesses();
      await this.#launcher.removeFiles();
    } finally {
      if (this.#folder) await rm(this.#folder, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  async #make(): Promise<OpenCopy> {
    const { peers, tree } = this.sources;
    // Not in the state folder: runners ignore whatever lies under .git.
    const folder = (this.#folder = realpathSync.native(mkdtempSync(path.join(tmpdir(), 'ues-baseline-'))));
    const { root } = await peers.workspace.copyBaseline({ tree, folder, timeoutMs: this.#budgetMs });
    return { root, plan: discoverGates(root, this.#environmentIn(root)) };
  }

  /** A variable that points into the work tree would let a run read the edits, or write among them. */
  #environmentIn(root: string): Environment {
    const { env, settings } = this.sources;
    const moved = (value: string): string =>
      value === settings.root ? root : value.replaceAll(settings.root + path.sep, () => root + path.sep);
    return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, moved(value)]));
  }
}
