import type { EntryOf } from '../../machines/contracts/journal.ts';
import type { Claim, Ledger } from '../../machines/policy/leases.ts';
import type { Trace } from '../shared/trace.ts';

/** Records how each ledger differs from the one before, so that no way in or out of it is missed. */
export function leaseRecorder(trace: Trace): (ledger: Ledger) => void {
  let before: Ledger = { held: [], waiting: [] };
  const record = (phase: EntryOf<'lease'>['phase'], claims: Claim[], except: Claim[]): void => {
    const known = new Set(except.map(({ id }) => id));
    for (const { id, class: leaseClass, width, holder, purpose } of claims) {
      if (!known.has(id)) trace.record({ type: 'lease', phase, id, class: leaseClass, width, holder, purpose });
    }
  };
  return (now) => {
    const [earlier, present] = [
      [...before.held, ...before.waiting],
      [...now.held, ...now.waiting],
    ];
    record('released', earlier, present);
    record('requested', present, earlier);
    record('granted', now.held, before.held);
    before = now;
  };
}
