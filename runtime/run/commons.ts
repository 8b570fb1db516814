import { connect } from '../../actors/shared/messaging.ts';
import { SharedWork } from '../../actors/shared/shared-work.ts';
import { contextService, type GroundedFile } from '../../machines/contracts/context.ts';
import { Fault } from '../../machines/contracts/fault.ts';
import type { Overwritten, Pin } from '../../machines/contracts/pin.ts';
import type { Client, Send } from '../../machines/contracts/service.ts';
import { workspaceService } from '../../machines/contracts/workspace.ts';
import { LIMITS } from '../../machines/policy/limits.ts';

/** The work tree as some runs found it. They are counted here, in the host's thread, which outlives any worker. */
export interface SharedPin {
  readonly pin: Pin;
  /** Of its copies. Always empty where it has none. */
  readonly holders: Set<string>;
  tree?: string | null;
}

interface Pinner {
  run: string;
  isCopied: boolean;
}

export interface Pinned {
  shared: SharedPin;
  uncommitted: string[];
  orphans: string[];
}

export interface Survey {
  changed: string[];
  overwritten: Overwritten;
  grounded: GroundedFile[];
}

/** What the runs of one supervisor share: their number, and each look at the work tree that several wait for. */
export class RunCommons {
  readonly #workspace: Client<typeof workspaceService>;
  readonly #engine: Client<typeof contextService>;
  readonly #open = new Set<string>();

  readonly #send: Send;
  /** The newest pin with copies, which the next runs take too if the work tree has not moved. */
  #latest: SharedPin | undefined;

  readonly #pins = new SharedWork<Pinner, Pinned>(
    (first, askers, signal) => this.#take(first, askers, signal),
    LIMITS.pinsAtOnce,
  );

  readonly #surveys = new SharedWork<{ pin: Pin }, Survey>(async ({ pin }, _askers, signal) => {
    const changes = await this.#workspace.changesSince(pin, signal);
    if (changes.changed.length === 0) return { ...changes, grounded: [] };
    const files = changes.changed.map((path) => ({ path, reason: 'changed by this run' }));
    const request = { source: 'change', text: '', symbols: 'none', files, earlier: pin.head ?? undefined } as const;
    return { ...changes, grounded: (await this.#engine.ground(request, signal)).files };
  }, LIMITS.pinsAtOnce);

  // It is not cut short: a second try would meet the index that the first is still writing.
  readonly #trees = new SharedWork<{ held: SharedPin }, string | null>(
    async ({ held }) => (held.tree ??= await this.#workspace.pinnedTree(held.pin)),
    LIMITS.pinsAtOnce,
  );

  readonly #releases = new SharedWork<{ held: SharedPin; run: string; send: Send }, Overwritten>((first, askers) => {
    const { pin, holders } = first.held;
    for (const { run } of askers) holders.delete(run);
    // Once the supervisor is closing, only the latest way to send works.
    const workspace = connect(workspaceService, ([...askers].at(-1) ?? first).send);
    return holders.size > 0 ? workspace.changesSince(pin).then((one) => one.overwritten) : workspace.unpin(pin);
  }, LIMITS.pinsAtOnce);

  constructor(send: Send) {
    this.#send = send;
    this.#workspace = connect(workspaceService, send);
    this.#engine = connect(contextService, send);
  }

  admit(run: string): void {
    if (this.#open.size >= LIMITS.openRuns) {
      const limit = `${LIMITS.openRuns} runs are open, which is the limit of one supervisor.`;
      throw new Fault('TOO_MANY_RUNS', `${limit} Close one with run.close(), then try again.`);
    }
    this.#open.add(run);
  }

  dismiss(run: string): void {
    this.#open.delete(run);
  }

  pin(run: string, isCopied: boolean, signal: AbortSignal | undefined): Promise<Pinned> {
    return this.#pins.ask(String(isCopied), { run, isCopied }, signal);
  }

  survey({ pin }: SharedPin, signal: AbortSignal | undefined): Promise<Survey> {
    return this.#surveys.ask(pin.folder, { pin }, signal);
  }

  tree(held: SharedPin, signal: AbortSignal | undefined): Promise<string | null> {
    return this.#trees.ask(held.pin.folder, { held }, signal);
  }

  /** The copies stay until their last holder lets go. Safe to repeat. */
  release(held: SharedPin, run: string, send: Send): Promise<Overwritten> {
    return this.#releases.ask(held.pin.folder, { held, run, send });
  }

  async #take({ run: name, isCopied }: Pinner, askers: ReadonlySet<Pinner>, signal: AbortSignal): Promise<Pinned> {
    const latest = isCopied ? this.#latest : undefined;
    const like = latest && (latest.holders.size > 0 || latest.pin.files.length === 0) ? latest : undefined;
    // Its last holder may close meanwhile, and must not drop the copies that are being offered.
    const offer = `offer to ${name}`;
    if (like?.holders.size) like.holders.add(offer);
    try {
      const { pin, ...news } = await this.#workspace.pin({ name, isCopied, like: like?.pin }, signal);
      const shared = pin.folder === like?.pin.folder ? like : { pin, holders: new Set<string>() };
      if (isCopied) this.#latest = shared;
      if (isCopied && pin.files.length > 0) for (const { run } of askers) shared.holders.add(run);
      return { shared, ...news };
    } finally {
      if (like?.holders.delete(offer) && like.holders.size === 0)
        this.release(like, offer, this.#send).catch(() => undefined);
    }
  }
}
