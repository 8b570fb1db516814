import { randomUUID } from 'node:crypto';
import type { governorService, LeaseRequest } from '../../machines/contracts/governor.ts';
import type { Client } from '../../machines/contracts/service.ts';

export type Governor = Client<typeof governorService>;

export interface HeldLease extends AsyncDisposable {
  id: string;
  width: number;
}

/** Waits for a lease. Take it with `await using`, so that every way out releases it. */
export async function takeLease(
  governor: Governor,
  request: Omit<LeaseRequest, 'id'>,
  signal?: AbortSignal,
): Promise<HeldLease> {
  const id = randomUUID();
  // A governor that cannot be reached has died, and its leases with it.
  const release = (): Promise<void> => governor.release({ id }).catch(() => undefined);
  try {
    const { width } = await governor.acquire({ ...request, id }, signal);
    return { id, width, [Symbol.asyncDispose]: release };
  } catch (error) {
    await release();
    throw error;
  }
}
