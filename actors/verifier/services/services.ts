import type { Send } from '../../../machines/contracts/service.ts';
import type { Settings } from '../../shared/actor.ts';
import { connectPeers, type Peers } from '../peers.ts';
import type { LanguageServer } from './language-server.ts';
import type { ServicePool } from './service-pool.ts';
import type { WarmDrivers } from './warm-drivers.ts';

/** What the verifier keeps warm between requests. Nothing is loaded or started before its first use. */
export class Services {
  readonly #settings: Settings;
  readonly #peers: Peers;
  readonly #send: Send;
  #drivers: Promise<WarmDrivers> | undefined;
  #languageServers: Promise<ServicePool<LanguageServer>> | undefined;

  constructor(settings: Settings, peers: Peers, send: Send) {
    this.#send = send;
    this.#settings = settings;
    this.#peers = peers;
  }

  languageServers(): Promise<ServicePool<LanguageServer>> {
    return (this.#languageServers ??= import('./service-pool.ts').then(
      (module) => new module.ServicePool<LanguageServer>('LSP', this.#settings, this.#peers),
    ));
  }

  drivers(): Promise<WarmDrivers> {
    // A driver that is started ahead must not keep the host alive. While one is in use, its verification does that.
    const inBackground: Send = (message, signal) => this.#send({ ...message, isBackground: true }, signal);
    return (this.#drivers ??= import('./warm-drivers.ts').then(
      (module) => new module.WarmDrivers(this.#settings, connectPeers(inBackground)),
    ));
  }

  async endDrivers(): Promise<void> {
    await (await this.#drivers)?.clear();
  }

  async close(): Promise<void> {
    (await this.#languageServers)?.close();
  }
}
