import { LRUCache } from 'lru-cache';
import type { LeaseClass } from '../../../machines/contracts/governor.ts';
import { capsFor } from '../../../machines/policy/leases.ts';
import type { Settings } from '../../shared/actor.ts';
import type { Peers } from '../peers.ts';
import { WarmService, type ServiceSpec, type Session } from './warm-service.ts';

/** The warm services of one kind: no more than there are leases, so a new one evicts the least recently used. */
export class ServicePool<S extends Session> {
  readonly #services: LRUCache<string, WarmService<S>, ServiceSpec<S>>;

  constructor(leaseClass: LeaseClass, { cores, trace }: Settings, peers: Peers) {
    this.#services = new LRUCache({
      max: capsFor(cores)[leaseClass],
      memoMethod: (_key, _stale, { context: spec }) => new WarmService(spec, leaseClass, peers, trace),
      dispose: (service) => void service.evict(),
    });
  }

  serviceFor(spec: ServiceSpec<S>): WarmService<S> {
    return this.#services.memo(spec.key, { context: spec });
  }

  close(): void {
    this.#services.clear();
  }
}
