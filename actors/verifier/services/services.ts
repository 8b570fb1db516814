import type { Settings } from '../../shared/actor.ts';
import type { Peers } from '../peers.ts';
import type { LanguageServer } from './language-server.ts';
import type { ServicePool } from './service-pool.ts';

/** What the verifier keeps warm between requests. Nothing is loaded or started before its first use. */
export class Services {
  readonly #settings: Settings;
  readonly #peers: Peers;
  #languageServers: Promise<ServicePool<LanguageServer>> | undefined;

  constructor(settings: Settings, peers: Peers) {
    this.#settings = settings;
    this.#peers = peers;
  }

  languageServers(): Promise<ServicePool<LanguageServer>> {
    return (this.#languageServers ??= import('./service-pool.ts').then(
      (module) => new module.ServicePool<LanguageServer>('LSP', this.#settings, this.#peers),
    ));
  }

  async close(): Promise<void> {
    (await this.#languageServers)?.close();
  }
}
