import type { LeaseClass, LeaseRequest } from '../contracts/governor.ts';

export type Caps = Record<LeaseClass, number>;

export interface Claim extends LeaseRequest {
  holder: string;
}

export interface Lease extends Claim {
  /** Shared by a lease and all that re-enter it. Its places are free when the last of them is released. */
  slot: string;
}

export interface Ledger {
  held: Lease[];
  waiting: Claim[];
}

export function capsFor(cores: number): Caps {
  return { CPU_HEAVY: cores, IO_HEAVY: 6, MODEL_CHILD: 3, WRITER: 1, LSP: 2, BROWSER: 1, SERVICE: 2 };
}

export function placesTaken(held: Lease[], leaseClass: LeaseClass): number {
  const slots = new Map(held.filter((lease) => lease.class === leaseClass).map(({ slot, width }) => [slot, width]));
  return [...slots.values()].reduce((sum, width) => sum + width, 0);
}

/** Grants in order of arrival within each class, so that narrow claims cannot starve a wide one. */
export function admit(ledger: Ledger, caps: Caps): Ledger {
  const held = [...ledger.held];
  const waiting: Claim[] = [];
  const blocked = new Set<LeaseClass>();
  for (const claim of ledger.waiting) {
    const outer = held.find((lease) => lease.id === claim.within && lease.class === claim.class);
    const width = Math.min(claim.width, caps[claim.class]);
    if (outer) {
      held.push({ ...claim, slot: outer.slot, width: outer.width });
    } else if (!blocked.has(claim.class) && placesTaken(held, claim.class) + width <= caps[claim.class]) {
      held.push({ ...claim, slot: claim.id, width });
    } else {
      blocked.add(claim.class);
      waiting.push(claim);
    }
  }
  return { held, waiting };
}

export function without(ledger: Ledger, isGone: (claim: Claim) => boolean): Ledger {
  return {
    held: ledger.held.filter((lease) => !isGone(lease)),
    waiting: ledger.waiting.filter((claim) => !isGone(claim)),
  };
}
