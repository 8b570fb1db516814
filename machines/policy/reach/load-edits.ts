// The relative imports and re-exports that an edit adds or removes.
import type { Request, Statement } from '../../contracts/outline.ts';
import type { LoadEdit } from '../../contracts/workspace.ts';

/** The requests of one version that the other lacks. */
function unmatched(own: Statement[], other: Statement[], isRemoved: boolean): [Statement, LoadEdit][] {
  const twins = other.flatMap(({ loads, syntax }) => (loads ? syntax : []));
  const earlier: Request[] = [];
  const edits: [Statement, LoadEdit][] = [];
  for (const statement of own) {
    const { loads, syntax } = statement;
    if (!loads) continue;
    if (twins.includes(syntax)) {
      twins.splice(twins.indexOf(syntax), 1);
      if (loads.isKept) earlier.push(loads);
      continue;
    }
    // Some versions of Vite lift imports above re-exports.
    const after = earlier.flatMap(({ from, form }) => (form === 'import' || loads.form !== 'import' ? from : []));
    edits.push([statement, { from: loads.from, isStar: loads.form === 'star', isRemoved, after }]);
  }
  return edits;
}

export function changedLoads(was: Statement[], now: Statement[]): Map<Statement, LoadEdit> {
  return new Map([...unmatched(was, now, true), ...unmatched(now, was, false)]);
}
