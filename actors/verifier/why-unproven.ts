import type { Unit } from '../../machines/contracts/receipt.ts';
import { describeDifference, type Difference } from '../../machines/policy/validity.ts';
import type { GateLedger } from './gate-ledger.ts';

const REASONS_KEPT = 5;

export const FAILED_ON_A_WORKER = 'it failed on a worker';

/** In words, why a unit has to run. `differences` are those of its newest receipt. */
export function whyUnproven(ledger: GateLedger, unit: Unit, differences: Difference[]): string[] {
  const { fleetingBecause, failedLast } = ledger.historyOf(unit);
  const changes = [...new Set(differences.map(describeDifference))].slice(0, REASONS_KEPT);
  const isTeams = changes.length > 0 && ledger.newest(unit)?.isShared === true;
  const withheld = ledger.sources.store.withheld(ledger.address.identity, unit.id);
  const fromWorkers = ledger.teamReasons.get(unit.id);
  const reasons = [
    failedLast && fromWorkers !== FAILED_ON_A_WORKER ? 'it failed last time' : [],
    fleetingBecause ?? [],
    isTeams ? `the team's receipt does not hold here: ${changes.join(', ')}` : changes,
    withheld === undefined || fromWorkers?.includes(withheld) ? [] : `the team's pass cannot travel: ${withheld}`,
    fromWorkers ?? [],
  ].flat();
  return reasons.length > 0 ? reasons : ['it has no receipt'];
}
