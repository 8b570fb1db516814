// Whether a test can reach an edit to a module's shell. docs/receipts.md has the argument.
import {
  EVERY_EXPORT,
  type Link,
  type Outline,
  type OutlinedFunction,
  type Parts,
  type Statement,
} from '../../contracts/outline.ts';
import type { UsedCode } from '../../contracts/receipt.ts';
import type { LoadEdit, Proviso } from '../../contracts/workspace.ts';
import { QUOTED, wordsOf } from './function-match.ts';
import { changedLoads } from './load-edits.ts';
import { isOwnSpecifier } from '../paths.ts';

export const NO_PROVISO: Proviso = { exports: [], builtIns: false, loads: [] };

/** The language and the runners ask a namespace for these. */
export const PROTOCOL = new Set(['then', 'default', '__esModule']);

interface Placed extends Statement {
  /** The number of its first function. */
  first: number;
  /** How many statements with effects come before it. */
  effectsBefore: number;
}

/** The functions that ran. The text of one that was read holds those inside it too. */
export function functionsUsed({ functions }: Outline, used: string): OutlinedFunction[] {
  const ids = new Set(wordsOf(used));
  const quoted = [...ids].filter((id) => id.endsWith(QUOTED)).map((id) => `${id.slice(0, -1)}.`);
  return functions.filter(({ id }) => ids.has(id) || quoted.some((start) => `${id}.`.startsWith(start)));
}

function place({ statements }: Parts): Placed[] {
  let [first, effectsBefore] = [0, 0];
  return statements.map((statement) => {
    const placed = { ...statement, first, effectsBefore };
    first += statement.functionCount;
    effectsBefore += Number(!statement.declares);
    return placed;
  });
}

function holds({ first, functionCount }: Placed, id: string): boolean {
  const outermost = Number.parseInt(id, 10);
  return outermost >= first && outermost < first + functionCount;
}

function isLive({ declares }: Statement, names: Set<string>): boolean {
  return declares?.some((name) => names.has(name)) ?? true;
}

/** Every variable that the run could touch: those that its code named, and those that their declarations name. */
function namesInReach(statements: Placed[], ran: OutlinedFunction[], exported: Link[]): Set<string> {
  const names = new Set(ran.flatMap((fn) => wordsOf(fn.names)));
  for (const { origin, from } of exported) if (from === undefined) names.add(origin);
  for (const one of statements) {
    if (ran.some(({ id }) => holds(one, id))) for (const name of one.declares ?? []) names.add(name);
  }
  const pending = new Set(statements);
  for (let size = -1; size !== names.size;) {
    size = names.size;
    for (const one of pending) {
      if (isLive(one, names) && pending.delete(one)) for (const name of wordsOf(one.names)) names.add(name);
    }
  }
  return names;
}

/** Undefined if the test may behave differently now. Otherwise what is left to show of the rest of its code. */
export function provisoOfEdit(before: Outline, after: Outline, [, used, , reads]: UsedCode): Proviso | undefined {
  const [was, now] = [before.parts, after.parts];
  if (reads === null || !was || !now || was.frame !== now.frame) return undefined;
  const isSame = (view: (parts: Parts) => unknown): boolean => JSON.stringify(view(was)) === JSON.stringify(view(now));

  // Only under Vite are reads observed. It also links nothing, and binds an import only where it is used.
  const isObserved = reads !== EVERY_EXPORT;
  const read = new Set(wordsOf(reads));
  const isForeign = ({ from }: Link): boolean => from !== undefined && !isOwnSpecifier(from);
  const exportsRead = ({ exports }: Parts): Link[] =>
    exports.filter((link) => !isObserved || read.has(link.name) || isForeign(link));
  const [old, fresh] = [place(was), place(now)];
  const names = namesInReach(old, functionsUsed(before, used), exportsRead(was));
  const importsNamed = ({ imports }: Parts): Link[] =>
    imports.filter((link) => !isObserved || names.has(link.name) || isForeign(link));
  if (!isSame(exportsRead) || !isSame(importsNamed)) return undefined;

  const loads = isObserved ? changedLoads(old, fresh) : new Map<Statement, LoadEdit>();
  const [liveBefore = [], liveNow = []] = [old, fresh].map((all) =>
    all.filter((one) => isLive(one, names) && !loads.has(one)),
  );
  if (liveBefore.length !== liveNow.length || liveBefore.some(({ syntax }, at) => syntax !== liveNow[at]?.syntax))
    return undefined;

  const [oldById, freshById] = [before, after].map(({ functions }) => new Map(functions.map((fn) => [fn.id, fn])));
  for (const word of wordsOf(used)) {
    const [id, measure] = word.endsWith(QUOTED) ? [word.slice(0, -1), 'text' as const] : [word, 'syntax' as const];
    const at = liveBefore.findIndex((one) => holds(one, id));
    const shift = (liveNow[at]?.first ?? NaN) - (liveBefore[at]?.first ?? NaN);
    const twin = freshById?.get(id.replace(/^\d+/, (outermost) => String(Number(outermost) + shift)));
    if (!twin || twin[measure] !== oldById?.get(id)?.[measure]) return undefined;
  }

  const exports = changedKeys(was, now);
  if (exports.some((name) => PROTOCOL.has(name))) return undefined;
  const [callsBefore, callsNow] = [old, fresh].map((all) =>
    all
      .flatMap(({ callsBuiltIns, syntax, effectsBefore }) => (callsBuiltIns ? `${effectsBefore} ${syntax}` : []))
      .join(),
  );
  return { exports, builtIns: callsBefore !== callsNow, loads: [...loads.values()] };
}

/** The exports that came, went or moved: Vite lists a namespace's keys in the order of the source. */
function changedKeys(was: Parts, now: Parts): string[] {
  const [old = [], fresh = []] = [was, now].map(({ exports }) => exports.map(({ name }) => name));
  const [inOld, inFresh] = [new Set(old), new Set(fresh)];
  const kept = fresh.filter((name) => inOld.has(name));
  return [
    ...old.filter((name) => !inFresh.has(name)),
    ...fresh.filter((name) => !inOld.has(name)),
    ...old.filter((name) => inFresh.has(name)).filter((name, at) => name !== kept[at]),
  ];
}
