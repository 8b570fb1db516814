import type { Receipt, UsedCode } from '../../machines/contracts/receipt.ts';
import type { Claim } from '../../machines/contracts/workspace.ts';
import type { Workspace } from './peers.ts';

/** A module whose bytes are no longer those in a receipt. */
export interface EditedModule {
  receipt: Receipt;
  path: string;
  used: UsedCode;
}

export interface EditOutcome<E> {
  /** The edits that may change what their receipt proved. */
  reached: E[];
  /** For a receipt that holds: the modules that its test would now load besides. */
  newModules: Map<Receipt, string[]>;
  /** The inputs beyond the receipts' own on which this rests. */
  keys: string[];
}

export async function reachedEdits<E extends EditedModule>(workspace: Workspace, edits: E[]): Promise<EditOutcome<E>> {
  const provisos = await workspace.compareCode(edits.map(({ path, used }) => ({ path, used })));
  const reached = edits.filter((_, index) => !provisos[index]);
  const lost = new Set(reached.map(({ receipt }) => receipt));
  const pending = new Map<Receipt, { claim: Claim; edits: E[] }>();
  for (const [index, edit] of edits.entries()) {
    const { receipt, path } = edit;
    const proviso = provisos[index];
    if (!proviso || lost.has(receipt) || (proviso.exports.length + proviso.loads.length === 0 && !proviso.builtIns))
      continue;
    const { code, otherModules, loadOrder = [] } = receipt;
    if (!otherModules) {
      reached.push(edit);
      continue;
    }
    const open = pending.get(receipt) ?? { claim: { terms: [], code, otherModules, loadOrder }, edits: [] };
    pending.set(receipt, open);
    open.claim.terms.push({ path, proviso });
    open.edits.push(edit);
  }
  const newModules = new Map<Receipt, string[]>();
  if (pending.size === 0) return { reached, newModules, keys: [] };
  const answer = await workspace.checkProvisos(Array.from(pending.values(), ({ claim }) => claim));
  for (const [index, [receipt, open]] of [...pending].entries()) {
    const modules = answer.newModules[index];
    if (modules) newModules.set(receipt, modules);
    else reached.push(...open.edits);
  }
  return { reached, newModules, keys: answer.keys };
}
