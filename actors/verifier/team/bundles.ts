// Receipts on their way out of the store and into it. An archive, the server and a worker all carry them so.
import { inputKey } from '../../../machines/contracts/inputs.ts';
import type { Environment } from '../../../machines/contracts/processes.ts';
import type { Receipt, Unit } from '../../../machines/contracts/receipt.ts';
import type { Bundle, Parcel } from '../../../machines/contracts/team.ts';
import { TOOLS_HOME } from '../../../machines/policy/environment.ts';
import { arriving } from '../../../machines/policy/team/relocation.ts';
import { environmentDigest, Evidence } from '../evidence.ts';
import type { GateLedger, LedgerSources } from '../gate-ledger.ts';
import { Customs, placeOf } from './customs.ts';

type Receiver = Pick<LedgerSources, 'store' | 'root' | 'env'>;

export const SECRET_GATE = "its gate's command holds a secret";

/** What is proven of a gate as the files are now. Undefined where not even the gate's identity may be told. */
export async function bundleOf(ledger: GateLedger, callersEnv: Environment): Promise<Bundle | undefined> {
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
  return bundled(ledger, parcels);
}

/** The inputs on which these units failed, where the files are still those. */
export async function failuresOf(ledger: GateLedger, units: Unit[], callersEnv: Environment): Promise<Bundle> {
  const customs = new Customs(ledger.sources, callersEnv);
  const failures = units.map((unit) => [ledger.historyOf(unit).failure?.receipt ?? []].flat().values());
  const matches = await new Evidence(ledger.sources).match(failures);
  const parcels: Parcel[] = [];
  for (const [index, { id }] of units.entries()) {
    const receipt = matches[index]?.receipt;
    if (receipt) parcels.push(await customs.parcelOf(id, receipt));
  }
  return bundled(ledger, parcels);
}

function bundled(ledger: GateLedger, parcels: Parcel[]): Bundle {
  const sets = setsOf(parcels).map((id) => [id, ledger.sources.store.set(id) ?? {}] as const);
  return { gate: ledger.address.identity, parcels, sets: Object.fromEntries(sets) };
}

export function setsOf(parcels: Parcel[]): string[] {
  return [...new Set(parcels.flatMap((parcel) => ('receipt' in parcel ? parcel.receipt.sets : [])))];
}

/** The receipts of a bundle whose signature has been checked, each with its unit, as worded for this machine. */
export function unpack({ store, root, env }: Receiver, { parcels, sets }: Bundle): [unit: string, Receipt][] {
  for (const inputs of Object.values(sets)) store.saveSet(inputs);
  return parcels.flatMap((parcel): [string, Receipt][] => {
    if ('withheld' in parcel || !parcel.receipt.sets.every((id) => store.set(id))) return [];
    const inputs = { ...arriving(parcel, placeOf(root, env)), ...parcel.receipt.inputs };
    // It now holds for this home folder alone, and must be worded anew if it travels on.
    if (Object.keys(parcel.atHome).length > 0)
      inputs[inputKey('env', TOOLS_HOME)] = environmentDigest(env, TOOLS_HOME, root);
    return [[parcel.unit, { ...parcel.receipt, inputs }]];
  });
}

/** Stores a bundle of passes, and counts its receipts. They are as yet only candidates. */
export function shelve(receiver: Receiver, bundle: Bundle): number {
  const [{ store }, { gate, parcels }] = [receiver, bundle];
  const stored = unpack(receiver, bundle).filter(([unit, receipt]) => store.saveShared(gate, unit, receipt));
  for (const parcel of new Map(parcels.map((one) => [one.unit, one])).values()) {
    if ('withheld' in parcel) store.saveWithheld(gate, parcel.unit, parcel.withheld);
  }
  return stored.length;
}
