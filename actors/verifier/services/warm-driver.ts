import { rmSync } from 'node:fs';
import { LIMITS } from '../../../machines/policy/limits.ts';
import type { Settings } from '../../shared/actor.ts';
import { Launcher } from '../launcher.ts';
import type { Peers } from '../peers.ts';
import { DriverSession, type DriverPlace, type DriverSpec } from '../runners/driver-session.ts';
import { foldEventLog, newFootprint } from '../runners/event-log.ts';
import { workerLogsOf } from '../runners/stale-workers.ts';
import { KeptInputs } from './kept-inputs.ts';
import type { Life, Session } from './warm-service.ts';

/** Vite's own helper, which holds no module. */
const TRANSFORMER = /\besbuild\b.*--service/;

/**
 * A driver that outlives a verification. It is fit for another while all that its main process has read, and all
 * that its cached transforms were resolved by, is as it was. The bytes of modules are the driver's own concern.
 */
export class WarmDriver implements Session {
  readonly session: DriverSession;
  /** This and the next are on the clock of `performance`. */
  readonly bornAtMs = performance.now();
  checkedAtMs = this.bornAtMs;
  readonly #launcher: Launcher;
  readonly #place: DriverPlace;
  readonly #inputs: KeptInputs;
  #wasSteady = Promise.resolve(true);
  #runs = 0;
  /** Set until what its tests may have left running has been looked for. */
  #hasWorked = false;
  #borrower: Launcher | undefined;

  constructor(settings: Settings, peers: Peers, place: DriverPlace, { signal, atEnd }: Life) {
    this.#place = place;
    this.#inputs = new KeptInputs(peers.workspace);
    this.#launcher = new Launcher(settings, peers, signal);
    this.session = new DriverSession(place, this.#launcher, 'warm');
    atEnd(() => this.#end());
  }

  async open(spec: DriverSpec): Promise<this> {
    await this.session.open(this.#place, spec);
    this.#noteInputs();
    return this;
  }

  /** Until the result is disposed, the session works for the verification of `borrower`. */
  lendTo(borrower: Launcher): AsyncDisposable {
    const { session } = this;
    const logging = session.logTo(borrower.newLog(this.#place.gate.name));
    this.#borrower = borrower;
    this.#runs++;
    return {
      [Symbol.asyncDispose]: async () => {
        using _logging = logging;
        if (!session.isReady) return await session.kill();
        this.#hasWorked = true;
        this.#noteInputs();
        for (const log of workerLogsOf(session)) rmSync(log, { force: true });
      },
    };
  }

  async checkHealth(): Promise<void> {
    const { session } = this;
    const [checkedAtMs, startedAtMs] = [performance.now(), this.#launcher.nowMs()];
    const isFit =
      session.isReady &&
      this.#runs < LIMITS.warmRuns &&
      (await this.#wasSteady) &&
      (await session.isAnswering()) &&
      (await this.#inputs.areSame()) &&
      (!this.#hasWorked || (await this.#launcher.strays()).every((command) => TRANSFORMER.test(command)));
    if (!isFit) throw new Error('The driver must be replaced.');
    [this.checkedAtMs, session.startedAtMs, this.#hasWorked] = [checkedAtMs, startedAtMs, false];
  }

  /** The verification does not wait for this. */
  #noteInputs(): void {
    const { footprint, ended, startedAtMs, isReady } = this.session;
    if (!isReady) return;
    const footprints = [footprint];
    if (ended?.cacheInputs !== undefined) {
      const cached = newFootprint(this.#place.root);
      foldEventLog(cached, ended.cacheInputs);
      footprints.push(cached);
    }
    this.#wasSteady = this.#wasSteady
      .then((was) => was && this.#inputs.add(footprints, startedAtMs))
      .catch(() => false);
  }

  async #end(): Promise<void> {
    await this.#launcher.endProcesses();
    this.session.removeTempFolders();
    // The code that its workers evaluated is read when their results are sealed.
    const removed = Promise.resolve(this.#borrower?.closed).then(() => this.#launcher.removeFiles());
    removed.catch(() => undefined);
  }
}
