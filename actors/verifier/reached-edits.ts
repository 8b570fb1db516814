import type { Receipt, UsedCode } from '../../machines/contracts/receipt.ts';
import type { Claim } from '../../machines/contracts/workspace.ts';
import type { Workspace } from './peers.ts';

/** A module whose bytes are no longer those in a receipt. */
export interface EditedModule {
  receipt: Receipt;
  path: string;
  used: UsedCode;
}

/** Those of the edits that may change what their receipt proved. */
export async function reachedEdits<E extends EditedModule>(workspace: Workspace, edits: E[]): Promise<E[]> {
  const provisos = await workspace.compareCode(edits.map(({ path, used }) => ({ path, used })));
  const reached = new Set(edits.filter((_, index) => !provisos[index]));
  const lost = new Set(Array.from(reached, ({ receipt }) => receipt));
  const pending = new Map<Receipt, { claim: Claim; edits: E[] }>();
  for (const [index, edit] of edits.entries()) {
    const { receipt } = edit;
    const { exports = [], builtIns = false } = provisos[index] ?? {};
    if (lost.has(receipt) || (exports.length === 0 && !builtIns)) continue;
    const { code, otherModules } = receipt;
    if (!otherModules) {
      reached.add(edit);
      continue;
    }
    const open = pending.get(receipt) ?? {
      claim: { proviso: { exports: [], builtIns }, edited: [], code, otherModules },
      edits: [],
    };
    pending.set(receipt, open);
    open.claim.proviso.exports.push(...exports);
    open.claim.proviso.builtIns ||= builtIns;
    if (exports.length > 0) open.claim.edited.push(edit.path);
    open.edits.push(edit);
  }
  const open = [...pending.values()];
  const held = open.length > 0 ? await workspace.checkProvisos(open.map(({ claim }) => claim)) : [];
  return [...reached, ...open.flatMap((one, index) => (held[index] ? [] : one.edits))];
}
