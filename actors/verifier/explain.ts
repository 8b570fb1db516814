import path from 'node:path';
import { inputKey } from '../../machines/contracts/inputs.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import type { Receipt } from '../../machines/contracts/receipt.ts';
import type { Explanation } from '../../machines/contracts/verifier.ts';
import { folderOf } from '../../machines/policy/paths.ts';
import { count } from '../../machines/policy/wording.ts';
import type { Settings } from '../shared/actor.ts';
import { readLastRun, type LastRun } from '../shared/last-run.ts';
import { fromRoot } from '../shared/paths.ts';
import type { Workspace } from './peers.ts';
import { withGates, type Gates } from './project.ts';
import type { ReceiptStore } from './receipt-store.ts';
import { namesOf } from './unit-names.ts';
import { whyUnproven } from './why-unproven.ts';

function howItDependsOn(file: string, receipt: Receipt, newModules: string[], store: ReceiptStore): string | undefined {
  const parts = [receipt.inputs, ...receipt.sets.map((id) => store.set(id) ?? {})];
  const has = (...key: Parameters<typeof inputKey>): boolean => parts.some((inputs) => inputKey(...key) in inputs);
  const functions = receipt.code[file]?.[1];
  if (functions) return `runs ${count(functions.split(' ').length, 'function')} of it`;
  if (functions === '') return 'loads it, and calls nothing in it';
  if (newModules.includes(file)) return 'would now load it, to no effect';
  if (has('file', file)) return 'depends on its bytes';
  if (has('dir', file)) return 'lists it';
  if (has('path', file) || has('stat', file) || has('manifest', file)) return 'looks for it';
  if (has('dir', folderOf(file))) return 'lists its folder';
  const isWidened = parts.some((inputs) => Object.keys(inputs).some((key) => key.startsWith('tree:')));
  return isWidened ? `depends on the whole workspace: ${receipt.widenedBy.join('; ')}` : undefined;
}

async function explainGates(
  { ledgers }: Gates,
  asked: string | undefined,
  last: LastRun | undefined,
): Promise<Explanation> {
  const explanation: Explanation = { path: asked, tests: [], dependents: [] };
  for (const ledger of ledgers) {
    const units = (await ledger.check()).units ?? ledger.newest()?.units ?? [];
    const matches = await ledger.matchStored(units);
    for (const [index, unit] of units.entries()) {
      const { receipt: valid, differences = [], newModules = [] } = matches[index] ?? {};
      const receipt = valid ?? ledger.newest(unit);
      const how =
        asked !== undefined && receipt ? howItDependsOn(asked, receipt, newModules, ledger.sources.store) : undefined;
      for (const name of namesOf(unit)) {
        if (asked !== undefined && name !== asked && ledger.sources.gate.name !== asked) {
          if (how) explanation.dependents.push({ name, how });
          continue;
        }
        explanation.tests.push({
          name,
          gate: ledger.sources.gate.name,
          last: last?.ran[name] ? 'ran' : last?.reused.includes(name) ? 'reused' : 'unknown',
          ranBecause: last?.ran[name] ?? [],
          wouldRunBecause: valid ? [] : whyUnproven(ledger, unit, differences),
          widenedBy: receipt?.widenedBy ?? [],
        });
      }
    }
  }
  return explanation;
}

/** Answers from stored receipts, and runs nothing. */
export function explain(
  settings: Settings,
  workspace: Workspace,
  { path: given, env }: { path?: string; env: Environment },
): Promise<Explanation> {
  const { root } = settings;
  const asked = given === undefined ? undefined : fromRoot(root, path.resolve(root, given));
  return withGates(settings, workspace, { env }, (gates) => explainGates(gates, asked, readLastRun(settings)));
}
