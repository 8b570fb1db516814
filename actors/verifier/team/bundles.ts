// Receipts on their way out of the store and into it. An archive, the server and a worker all carry them so.
import type { Environment } from '../../../machines/contracts/processes.ts';
import type { Bundle, Parcel } from '../../../machines/contracts/team.ts';
import { arriving } from '../../../machines/policy/team/relocation.ts';
import type { GateLedger, LedgerSources } from '../gate-ledger.ts';
import { Customs, placeOf } from './customs.ts';

export const SECRET_GATE = "its gate's command holds a secret";

/** What is proven of a gate as the files are now. Undefined where not even the gate's identity may be told. */
export async function bundleOf(ledger: GateLedger, callersEnv: Environment): Promise<Bundle | undefined> {
  const { store } = ledger.sources;
  const customs = new Customs(ledger.sources, callersEnv);
  if (customs.isGateSecret) return undefined;
  const units = (ledger.latestStatus ?? (await ledger.check())).units ?? [];
  const matches = await ledger.matchStored(units);
  const parcels: Parcel[] = [];
  for (const [index, unit] of units.entries()) {
    const receipt = matches[index]?.receipt;
    const { failedLast, fleetingBecause } = ledger.historyOf(unit);
    if (receipt) parcels.push(await customs.parcelOf(unit.id, receipt));
    else if (!failedLast && fleetingBecause && customs.findSecrets(fleetingBecause).length === 0)
      parcels.push({ unit: unit.id, withheld: fleetingBecause });
  }
  const sets = setsOf(parcels).map((id) => [id, store.set(id) ?? {}] as const);
  return { gate: ledger.address.identity, parcels, sets: Object.fromEntries(sets) };
}

export function setsOf(parcels: Parcel[]): string[] {
  return [...new Set(parcels.flatMap((parcel) => ('receipt' in parcel ? parcel.receipt.sets : [])))];
}

/** Stores a bundle whose signature has been checked, and counts its receipts. They are as yet only candidates. */
export function shelve(
  { store, root, env }: Pick<LedgerSources, 'store' | 'root' | 'env'>,
  { gate, parcels, sets }: Bundle,
): number {
  for (const inputs of Object.values(sets)) store.saveSet(inputs);
  let stored = 0;
  for (const parcel of parcels) {
    if ('withheld' in parcel) {
      store.saveWithheld(gate, parcel.unit, parcel.withheld);
    } else if (parcel.receipt.sets.every((id) => store.set(id))) {
      const { receipt } = parcel;
      const inputs = { ...arriving(parcel, placeOf(root, env)), ...receipt.inputs };
      stored += Number(store.saveShared(gate, parcel.unit, { ...receipt, inputs }));
    }
  }
  return stored;
}
