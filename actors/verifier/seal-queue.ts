import type { Workspace } from './peers.ts';
import { sealAll, type Places, type Sealed, type SealRequest } from './sealing.ts';
import { Writes } from './writes.ts';

/** Sealing rests this many times as long as it last worked, so it takes a bounded share of the machine. */
const REST_FACTOR = 40;
const LONGEST_REST_MS = 5000;

interface Job {
  request: SealRequest;
  /** Must not throw. */
  onSealed(sealed: Sealed): void | Promise<void>;
}

/**
 * Seals results soon after they arrive, in batches that share one look at the workspace.
 * A result that depends on the whole workspace waits for the end of the round, when the checks have stopped writing.
 */
export class SealQueue {
  readonly writes: Writes;
  readonly #workspace: Workspace;
  readonly #places: Places;
  #ready: Job[] = [];
  #widened: Job[] = [];
  #working: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #restUntilMs = 0;
  #error: Error | undefined;

  constructor(workspace: Workspace, places: Places) {
    this.#workspace = workspace;
    this.#places = places;
    this.writes = new Writes(places.root);
  }

  add(request: SealRequest, onSealed: Job['onSealed']): void {
    const job = { request, onSealed };
    if (request.kind === 'failure') return void this.#seal([job]);
    if (request.footprint.opaque().length > 0) return void this.#widened.push(job);
    this.#ready.push(job);
    this.#timer ??= setTimeout(() => void this.#sealReady(), Math.max(0, this.#restUntilMs - performance.now()));
  }

  /** Seals one request now, whatever it depends on. */
  async now(request: SealRequest, onSealed: Job['onSealed']): Promise<void> {
    await this.#seal([{ request, onSealed }]);
    if (this.#error) throw this.#error;
  }

  async drain(what: 'ready' | 'all'): Promise<void> {
    if (what === 'all') this.#ready.push(...this.#widened.splice(0));
    await this.#sealReady();
    if (this.#error) throw this.#error;
  }

  #sealReady(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#seal(this.#ready.splice(0));
  }

  #seal(jobs: Job[]): Promise<void> {
    const work = async (): Promise<void> => {
      if (jobs.length === 0) return;
      const startMs = performance.now();
      const requests = jobs.map(({ request }) => request);
      for (const [index, sealed] of (await sealAll(this.#workspace, this.#places, this.writes, requests)).entries()) {
        await jobs[index]?.onSealed(sealed);
      }
      const endMs = performance.now();
      this.#restUntilMs = endMs + Math.min((endMs - startMs) * REST_FACTOR, LONGEST_REST_MS);
    };
    this.#working = this.#working.then(work).catch((error: Error) => void (this.#error ??= error));
    return this.#working;
  }
}
