import { LRUCache } from 'lru-cache';
import { capsFor } from '../../../machines/policy/leases.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { unlessAborted } from '../../shared/abort.ts';
import type { Settings } from '../../shared/actor.ts';
import type { Launcher } from '../launcher.ts';
import type { Peers } from '../peers.ts';
import type { DriverPlace, DriverSession, DriverSpec, Loan } from '../runners/driver-session.ts';
import { driverSpecOf } from '../runners/open-runner.ts';
import { WarmDriver } from './warm-driver.ts';
import { WarmService } from './warm-service.ts';

/** A second driver is one that began after it was asked for, and is always taken. */
const TRIES = 2;

function keyOf({ gate, env, node }: DriverPlace, spec: DriverSpec): string {
  return JSON.stringify([gate, env, node.file, node.identity, spec]);
}

/** The drivers that are kept between verifications: no more than there are leases, and never one that is in use evicted. */
export class WarmDrivers {
  readonly #settings: Settings;
  readonly #peers: Peers;
  readonly #services: LRUCache<string, WarmService<WarmDriver>>;
  readonly #lent = new Set<string>();
  readonly #evictions = new Set<Promise<void>>();

  constructor(settings: Settings, peers: Peers) {
    this.#settings = settings;
    this.#peers = peers;
    this.#services = new LRUCache({
      max: capsFor(settings.cores).SERVICE,
      dispose: (service) => {
        const eviction = service.evict().finally(() => this.#evictions.delete(eviction));
        this.#evictions.add(eviction);
      },
    });
  }

  /** A kept driver that `suits`, or else a new one. Undefined if there is no room for it, or it keeps failing to start. */
  async borrow(
    place: DriverPlace & { launcher: Launcher },
    spec: DriverSpec,
    suits: (kept: DriverSession) => boolean,
    claim: 'may-evict' | 'if-there-is-room' = 'may-evict',
  ): Promise<Loan | undefined> {
    const key = keyOf(place, spec);
    if (this.#lent.has(key) || this.#lent.size === this.#services.max) return undefined;
    if (claim === 'if-there-is-room' && !this.#hasRoomFor(key)) return undefined;
    for (const inUse of this.#lent) this.#services.get(inUse);
    const service = this.#serviceFor(key, place, spec);
    const { launcher } = place;
    const askedAtMs = performance.now();
    this.#lent.add(key);
    let loan: Loan | undefined;
    try {
      for (let tries = 0; tries < TRIES && !loan; tries++) {
        const lending = new Promise<Loan | undefined>((lend) => {
          const asked = service.ask(async (driver) => {
            if (loan || launcher.signal.aborted) return;
            if (driver.bornAtMs < askedAtMs && !suits(driver.session)) return await driver.session.kill();
            // One that was still starting, or being checked, has not been held against the latest edits.
            if (driver.checkedAtMs < askedAtMs) await driver.checkHealth();
            if (launcher.signal.aborted) return;
            await using _use = driver.lendTo(launcher);
            await new Promise<void>((giveBack) => {
              const end = async (): Promise<void> => {
                giveBack();
                await asked;
                this.#lent.delete(key);
              };
              lend({ session: driver.session, [Symbol.asyncDispose]: end });
            });
          });
          void asked.then(() => lend(undefined));
        });
        loan = await unlessAborted(lending, launcher.signal);
      }
      return loan;
    } finally {
      if (!loan) this.#lent.delete(key);
    }
  }

  /** Between verifications: checks each gate's driver, and starts one where there is none that is fit, as far as there is room. */
  prepare(places: DriverPlace[]): void {
    for (const place of places) {
      const spec = driverSpecOf(place);
      const key = spec?.runnerFolder && keyOf(place, spec);
      if (key && this.#hasRoomFor(key)) void this.#serviceFor(key, place, spec).ask(() => Promise.resolve());
    }
  }

  /** Settles when no process is left. */
  async clear(): Promise<void> {
    this.#services.clear();
    await Promise.all(this.#evictions);
  }

  #hasRoomFor(key: string): boolean {
    return this.#services.has(key) || this.#services.size < this.#services.max;
  }

  #serviceFor(key: string, { root, cwd, gate, env, node }: DriverPlace, spec: DriverSpec): WarmService<WarmDriver> {
    const place = { root, cwd, gate, env, node };
    const service =
      this.#services.get(key) ??
      new WarmService<WarmDriver>(
        {
          key,
          // An answer is a whole test run, and a check looks at thousands of files.
          delays: { answerTimeout: LIMITS.longCallTimeoutMs, healthTimeout: LIMITS.workerPingTimeoutMs },
          start: async (life) => new WarmDriver(this.#settings, this.#peers, place, life).open(spec),
        },
        'SERVICE',
        this.#peers,
        this.#settings.trace,
      );
    this.#services.set(key, service);
    return service;
  }
}
