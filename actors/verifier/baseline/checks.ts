import * as z from 'zod/mini';
import { Check } from '../../../machines/contracts/baseline.ts';
import type { Gate, ProjectPlan } from '../../../machines/contracts/gate.ts';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import { readRecord } from '../../shared/records.ts';
import type { BaselineCopy } from './copy.ts';
import { cacheFile, cacheUnlessSecret } from './store.ts';

const Checks = z.array(Check);

/** Coverage may be moved to a release, and is still there. */
function everydayGates({ gates }: ProjectPlan): Gate[] {
  return gates.filter(({ stage, role }) => stage !== 'release' || role === 'coverage');
}

/** `unitsOf` gives undefined for a gate that was not listed. */
export function checksOf(plan: ProjectPlan, unitsOf: (gate: Gate) => Unit[] | undefined): Check[] {
  return everydayGates(plan).map((gate) => {
    const units = unitsOf(gate)?.filter(({ followUp = 'tests' }) => followUp === 'tests');
    const files = units?.every((unit) => unit.files.length > 0) ? units.flatMap((unit) => unit.files) : null;
    // An unknown command before or after a script prepares it, unless it was declared as a gate.
    const role = gate.role === 'other' && !plan.isDeclared ? 'build' : gate.role;
    return { name: gate.name, role, cwd: gate.cwd, command: gate.command, files };
  });
}

/** The baseline's own gates, with the files that their runners list there. */
export async function baselineChecks(copy: BaselineCopy): Promise<Check[]> {
  const { settings, tree } = copy.sources;
  const file = cacheFile(settings, 'checks', tree);
  const known = readRecord(file, Checks);
  if (known) return known;

  const { plan, root } = await copy.open();
  const listings = new Map<Gate, Unit[] | undefined>();
  for (const gate of everydayGates(plan).filter(({ role }) => role === 'test')) {
    await using runner = await copy.runnerFor(gate);
    const { units, doubt, findings } = await runner.list(false);
    // Its runner may since have been uninstalled. Convention then says which files it ran.
    listings.set(gate, doubt || findings.length > 0 ? undefined : units);
  }
  const checks = checksOf(plan, (gate) => listings.get(gate)).map((check) => ({
    ...check,
    command: check.command.replaceAll(root, () => settings.root),
  }));
  if (![...listings.values()].includes(undefined)) await cacheUnlessSecret(copy.sources, file, checks);
  return checks;
}
