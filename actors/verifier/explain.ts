import path from 'node:path';
import { inputKey, splitKey } from '../../machines/contracts/inputs.ts';
import type { Environment } from '../../machines/contracts/processes.ts';
import type { Inputs, Receipt } from '../../machines/contracts/receipt.ts';
import type { Explanation } from '../../machines/contracts/verifier.ts';
import { folderOf } from '../../machines/policy/paths.ts';
import { count } from '../../machines/policy/wording.ts';
import type { Settings } from '../shared/actor.ts';
import { fromRoot } from '../shared/paths.ts';
import { namesOf } from './gate-ledger.ts';
import { readLastRun } from '../shared/last-run.ts';
import type { Workspace } from './peers.ts';
import { Project } from './project.ts';

function howItDependsOn(file: string, receipt: Receipt, inputs: Inputs): string | undefined {
  const has = (...key: Parameters<typeof inputKey>): boolean => inputKey(...key) in inputs;
  const functions = receipt.code[file]?.[1];
  if (functions) return `runs ${count(functions.split(' ').length, 'function')} of it`;
  if (functions === '') return 'loads it, and calls nothing in it';
  if (has('file', file)) return 'depends on its bytes';
  if (has('dir', file)) return 'lists it';
  if (has('path', file) || has('stat', file) || has('manifest', file)) return 'looks for it';
  if (has('dir', folderOf(file))) return 'lists its folder';
  const isWidened = Object.keys(inputs).some((key) => splitKey(key)[0] === 'tree');
  return isWidened ? `depends on the whole workspace: ${receipt.widenedBy.join('; ')}` : undefined;
}

/** Answers from stored receipts, and runs nothing. */
export async function explain(
  settings: Settings,
  workspace: Workspace,
  request: { path?: string; env: Environment },
): Promise<Explanation> {
  const { root } = settings;
  const asked = request.path === undefined ? undefined : fromRoot(root, path.resolve(root, request.path));
  const project = new Project(settings, workspace, { env: request.env, release: false });
  const last = readLastRun(settings);
  const explanation: Explanation = { path: asked, tests: [], dependents: [] };
  await workspace.capture();
  for (const ledger of (await project.read()).ledgers) {
    const units = (await ledger.check()).units ?? ledger.newest()?.units ?? [];
    const matches = await ledger.matchStored(units);
    for (const [index, unit] of units.entries()) {
      const { receipt: valid, differences = [] } = matches[index] ?? {};
      const receipt = valid ?? ledger.newest(unit);
      const inputs = Object.assign(
        {},
        receipt?.inputs,
        ...(receipt?.sets ?? []).map((id) => project.store.set(id)),
      ) as Inputs;
      const how = asked !== undefined && receipt ? howItDependsOn(asked, receipt, inputs) : undefined;
      for (const name of namesOf(unit)) {
        if (asked !== undefined && name !== asked) {
          if (how) explanation.dependents.push({ name, how });
          continue;
        }
        explanation.tests.push({
          name,
          gate: ledger.sources.gate.name,
          last: last?.ran[name] ? 'ran' : last?.reused.includes(name) ? 'reused' : 'unknown',
          ranBecause: last?.ran[name] ?? [],
          wouldRunBecause: valid ? [] : ledger.whyUnproven(unit, differences),
          widenedBy: receipt?.widenedBy ?? [],
        });
      }
    }
  }
  await workspace.release();
  return explanation;
}
