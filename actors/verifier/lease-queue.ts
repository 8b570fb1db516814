import type { LeaseRequest } from '../../machines/contracts/governor.ts';
import { onAbort } from '../shared/abort.ts';
import { takeLease, type Governor, type HeldLease } from '../shared/lease.ts';

/** One verification's claims. The governor serves in order of arrival, so one goes first by the others giving way. */
export class LeaseQueue {
  readonly #governor: Governor;
  readonly #signal: AbortSignal;
  readonly #waiting = new Map<AbortController, string | undefined>();
  readonly #favoured = new Set<string | undefined>();

  constructor(governor: Governor, signal: AbortSignal) {
    this.#governor = governor;
    this.#signal = signal;
  }

  /** `unit` names what the lease is for. */
  async take(request: Omit<LeaseRequest, 'id'>, unit?: string): Promise<HeldLease> {
    for (;;) {
      const claim = new AbortController();
      using _forwarding = onAbort(this.#signal, () => claim.abort(this.#signal.reason));
      this.#waiting.set(claim, unit);
      if (unit !== undefined && this.#favoured.has(unit)) this.putFirst(unit);
      try {
        return await takeLease(this.#governor, { ...request, purpose: unit }, claim.signal);
      } catch (error) {
        if (this.#signal.aborted || !claim.signal.aborted) throw error;
      } finally {
        this.#waiting.delete(claim);
      }
    }
  }

  /** Now or when the unit comes to wait, the claims that are ahead of it queue again behind it. Nothing that runs is stopped. */
  putFirst(unit: string): void {
    this.#favoured.add(unit);
    const claims = [...this.#waiting];
    const ahead = claims.slice(0, claims.findIndex(([, name]) => name === unit) + 1);
    for (const [claim, name] of ahead) if (!this.#favoured.has(name)) claim.abort();
  }
}
