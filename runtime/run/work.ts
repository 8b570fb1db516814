import path from 'node:path';
import { connect } from '../../actors/shared/messaging.ts';
import { fromRoot } from '../../actors/shared/paths.ts';
import { contextService, type Grounding, type GroundRequest } from '../../machines/contracts/context.ts';
import { messageOf } from '../../machines/contracts/fault.ts';
import type { Client, Send } from '../../machines/contracts/service.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import type { Scope } from '../../machines/policy/budget/evidence.ts';
import type { TaskSignals } from '../../machines/policy/budget/task-signals.ts';
import { describeOverwritten } from '../../machines/policy/overwritten.ts';
import { failureHeading } from '../../machines/policy/wording.ts';
import { definedVariables, type VerifyOptions } from '../options.ts';
import { persistent } from '../request.ts';
import type { SharedPin } from './commons.ts';
import { RunFacts } from './facts.ts';
import type { RunHost } from './host.ts';
import type { RunOptions } from './options.ts';
import { doubtOutside } from './outside.ts';

/** The effects of one run's chart: its questions to the actors. */
export class RunWork {
  readonly facts = new RunFacts();
  readonly engine: Client<typeof contextService>;
  readonly #host: RunHost;
  readonly #options: RunOptions;
  #held: { shared: SharedPin; run: string } | undefined;
  #baseline: string | null | undefined;

  constructor(host: RunHost, options: RunOptions) {
    this.#host = host;
    this.#options = options;
    this.engine = connect(contextService, persistent(host));
  }

  /** HEAD's tree, as the run found it. */
  get head(): string | null {
    return this.#held?.shared.pin.head ?? null;
  }

  /** The work tree is pinned beside discovery, so the first turn waits for neither after the other. */
  async discover(name: string, isCopied: boolean, { shape, soundsHard }: TaskSignals): Promise<Scope> {
    const { task: text, cwd = '.', signal } = this.#options;
    const { root } = this.#host.settings;
    // In "a total disaster" and "a typo on the login page", the words are not the functions.
    const symbols = shape ? 'leads' : soundsHard ? 'marked' : 'all';
    const folder = fromRoot(root, path.resolve(root, cwd));
    const pinning = this.#host.commons.pin(name, isCopied, signal).then(({ shared, uncommitted, orphans }) => {
      this.#held = { shared, run: name };
      if (shared.holders.has(name)) this.#host.releases.add(this.#unpin);
      this.facts.uncommitted = uncommitted;
      for (const orphan of orphans)
        this.facts.notes.add(`A run was killed. Copies of the uncommitted work from before it are in ${orphan}`);
    });
    const grounding = this.ground({ source: 'task', text, symbols, folder, files: [] }, signal);
    await Promise.allSettled([pinning, grounding]);
    const [{ files: _, ...discovery }] = await Promise.all([grounding, pinning]);
    this.facts.discovery = discovery;
    return this.facts.scope;
  }

  async ground(request: GroundRequest, signal: AbortSignal | undefined): Promise<Grounding> {
    const grounding = await this.engine.ground(request, signal);
    this.facts.ground(request.source, grounding.files);
    return grounding;
  }

  async survey(signal: AbortSignal | undefined): Promise<Scope> {
    if (!this.#held) return this.facts.scope;
    const { changed, overwritten, grounded } = await this.#host.commons.survey(this.#held.shared, signal);
    this.facts.overwritten = describeOverwritten(overwritten);
    this.facts.ground('change', grounded);
    this.facts.changed = changed;
    return this.facts.scope;
  }

  async prove(run: string, options: VerifyOptions, writer: string | undefined): Promise<VerifyResult> {
    const baseline = this.#options.baseline === 'commit' ? undefined : await this.baseline(options.signal);
    const result = await this.#host.verify({ env: this.#options.env, ...options }, { run, baseline, writer });
    return await doubtOutside(this.#host, result, baseline === undefined ? this.head : baseline, options.signal);
  }

  /** What already failed when the run began says little of this task, unless nothing else fails. */
  async examine(signal: AbortSignal | undefined): Promise<Scope> {
    const all = this.facts.setbacks.at(-1)?.failures ?? [];
    const fresh = all.filter(({ status }) => status !== 'already-failing');
    const failures = fresh.length > 0 ? fresh : all;
    const files = failures.flatMap((failure) => {
      const { file, location } = failure;
      const reason = `fails: ${failureHeading(failure)}`;
      return [
        ...(location ? [{ path: location.file, line: location.line, reason }] : []),
        ...(file ? [{ path: file, reason }] : []),
      ];
    });
    const text = failures.map(({ message }) => message).join('\n');
    await this.ground({ source: 'failure', text, symbols: 'none', files }, signal);
    return this.facts.scope;
  }

  async remember(signal: AbortSignal | undefined): Promise<void> {
    const { task, env } = this.#options;
    const { changed: files } = this.facts;
    if (files.length > 0) await this.engine.remember({ task, files, env: definedVariables(env) }, signal);
  }

  async release(): Promise<void> {
    if (this.#host.releases.has(this.#unpin)) await this.#unpin(persistent(this.#host));
  }

  readonly #unpin = async (send: Send): Promise<void> => {
    const held = this.#held;
    if (held)
      this.facts.overwritten = describeOverwritten(await this.#host.commons.release(held.shared, held.run, send));
    this.#host.releases.delete(this.#unpin);
  };

  /** The git tree of the work tree as the run found it. It is made when it is first needed, not before the first turn. */
  async baseline(signal: AbortSignal | undefined): Promise<string | null> {
    if (this.#host.baseline) return await this.#host.baseline();
    const shared = this.#held?.shared;
    if (!shared) return null;
    return (this.#baseline ??= await this.#host.commons.tree(shared, signal).catch((error: unknown) => {
      signal?.throwIfAborted();
      this.facts.notes.add(
        `Tests are compared with the last commit, without the uncommitted work: ${messageOf(error)}`,
      );
      return shared.pin.head;
    }));
  }
}
