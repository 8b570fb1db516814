// Whether a test can feel the imports that came or went. docs/receipts.md has the argument.
import { posix } from 'node:path';
import { EVERY_EXPORT, type Parts } from '../../contracts/outline.ts';
import type { Claim, LoadEdit } from '../../contracts/workspace.ts';
import { NO_PROVISO, PROTOCOL } from './edit-reach.ts';

/** No declaration file, hidden file or JSX. */
const ORDINARY_NAME = /^(?!.*\.d\.)\w[\w.-]*\.m?[jt]s$/;

/** The workspace as it is now. Undefined stands for what is not sure. */
export interface LoadSurvey {
  targetOf(importer: string, specifier: string): string | undefined;
  moduleAt(path: string): { digest: string; parts: Parts | undefined } | undefined;
}

export interface Loading {
  /** What is left to show of the test's code. */
  terms: Claim['terms'];
  newModules: string[];
}

export function specifiersOf({ statements }: Parts): string[] {
  return statements.flatMap(({ loads }) => loads?.from ?? []);
}

/** Modules of one kind have the same manifests and tsconfig files above them, and pass the same transformer. */
function kindOf(path: string): string {
  return `${posix.dirname(path)} ${posix.extname(path)}`;
}

/** Undefined if the test may behave differently now. */
export function loadingOf({ terms, code, otherModules, loadOrder }: Claim, survey: LoadSurvey): Loading | undefined {
  const loading: Loading = { terms: [], newModules: [] };
  if (terms.every(({ proviso }) => proviso.loads.length === 0)) return loading;
  const modules = Object.keys(code);
  const order = loadOrder.flatMap((place) => modules[place] ?? []).filter((path) => code[path]?.[3] !== EVERY_EXPORT);
  const ranks = new Map<string | undefined, number>(order.map((path, rank) => [path, rank]));
  const kinds = new Set(order.map(kindOf));

  const canArrive = (path: string): boolean =>
    !(path in code) &&
    !otherModules.includes(path) &&
    ORDINARY_NAME.test(posix.basename(path)) &&
    kinds.has(kindOf(path));
  // It may still be loaded later, when the keys that an `export *` copies could be others.
  const canLeave = (path: string, { stars }: Parts): boolean =>
    ranks.has(path) && survey.moduleAt(path)?.digest === code[path]?.[0] && stars.length === 0;

  function isUnfelt(importer: string, { from, isStar, isRemoved, after }: LoadEdit): boolean {
    const own = ranks.get(importer);
    if (own === undefined) return false;
    // Whatever began to load before one of these has begun by now.
    const latest = Math.max(own, ...after.map((earlier) => ranks.get(survey.targetOf(importer, earlier)) ?? own));
    const target = survey.targetOf(importer, from);
    const reached = new Set([target]);
    // A set's iterator also visits what is added meanwhile.
    for (const path of reached) {
      if ((ranks.get(path) ?? Infinity) <= latest) continue;
      const parts = path === undefined ? undefined : survey.moduleAt(path)?.parts;
      if (path === undefined || !parts?.isInert || parts.exports.some(({ name }) => name === 'then')) return false;
      if (!(isRemoved ? canLeave(path, parts) : canArrive(path))) return false;
      if (!isRemoved) loading.newModules.push(path);
      const builtIns = parts.statements.some(({ callsBuiltIns }) => callsBuiltIns);
      loading.terms.push({ path, proviso: { ...NO_PROVISO, builtIns } });
      for (const specifier of specifiersOf(parts)) reached.add(survey.targetOf(path, specifier));
    }
    if (!isStar) return true;
    const parts = survey.moduleAt(target ?? '')?.parts;
    const exports = parts?.exports.flatMap(({ name }) => (name === 'default' ? [] : name)) ?? [];
    loading.terms.push({ path: importer, proviso: { ...NO_PROVISO, exports } });
    return parts?.stars.length === 0 && !exports.some((name) => PROTOCOL.has(name));
  }

  return terms.every(({ path, proviso }) => proviso.loads.every((edit) => isUnfelt(path, edit))) ? loading : undefined;
}
