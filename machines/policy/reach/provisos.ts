// What must be shown of all the code that a test ran, before an edit counts as out of its reach.
// A name stands for every export of that name, in any of the test's modules.
import {
  CALLED,
  EVERY_EXPORT,
  LOADS_MODULES,
  TOUCHES_BUILT_INS,
  type Link,
  type Outline,
  type Parts,
} from '../../contracts/outline.ts';
import type { UsedCode } from '../../contracts/receipt.ts';
import type { Claim } from '../../contracts/workspace.ts';
import { functionsUsed } from './edit-reach.ts';
import { targetOf } from './export-reads.ts';
import { wordsOf } from './function-match.ts';
import { isOwnSpecifier, stemOf } from '../paths.ts';

/** Without `used` it counts by its bytes, and all of it is taken to have run. */
export interface RanModule {
  path: string;
  outline: Outline;
  used: UsedCode | undefined;
}

interface Witness extends Parts {
  path: string;
  /** Undefined where Vite did not tell which exports were read, nor where the imports led. */
  reads: string[] | undefined;
  uses: Set<string>;
  /** The exports that only hand on another module's. */
  forwards: Link[];
}

function witnessOf({ path, outline, used }: RanModule): Witness | undefined {
  const { parts } = outline;
  const reads = used ? used[3] : EVERY_EXPORT;
  if (!parts || reads === null) return undefined;
  const ran = [...parts.statements, ...(used ? functionsUsed(outline, used[1]) : outline.functions)];
  const forwards = parts.exports.flatMap((link) => {
    const source = link.from === undefined ? parts.imports.find(({ name }) => name === link.origin) : link;
    return source ? [{ ...source, name: link.name }] : [];
  });
  const uses = new Set(ran.flatMap((code) => wordsOf(code.uses)));
  return { ...parts, path, reads: reads === EVERY_EXPORT ? undefined : wordsOf(reads), uses, forwards };
}

interface Trail {
  /** Whether an import may lead to the namespace of an edited module, or to one that includes or holds it. */
  leads: (importer: Witness, from?: string) => boolean;
  /** The names under which such a namespace may be imported. */
  namespaces: Set<string>;
}

function trailOf(edited: string[], all: Witness[]): Trail {
  const holders = new Set(edited.map(stemOf));
  const namespaces = new Set([EVERY_EXPORT]);
  const leads = ({ path, reads }: Witness, from = ''): boolean =>
    !reads || !isOwnSpecifier(from) || holders.has(targetOf(path, from));
  for (let size = -1; size !== holders.size + namespaces.size;) {
    size = holders.size + namespaces.size;
    for (const one of all) {
      const handedOn = one.forwards.filter(({ origin, from }) => namespaces.has(origin) && leads(one, from));
      for (const { name } of handedOn) namespaces.add(name);
      if (handedOn.length > 0 || one.stars.some((from) => leads(one, from))) holders.add(stemOf(one.path));
    }
  }
  return { leads, namespaces };
}

/** Whether every export with one of these names, and all that it rests on, ignores its `this`. */
function areBlind(callees: Set<string>, all: Parts[]): boolean {
  const terms = new Map<string, (string[] | undefined)[]>();
  for (const { exports, blind } of all) {
    const known = new Map(blind);
    for (const key of exports.flatMap(({ name }) => [name, name + CALLED]))
      terms.set(key, [...(terms.get(key) ?? []), known.get(key)]);
  }
  for (const callee of callees) {
    for (const more of terms.get(callee) ?? []) {
      if (!more) return false;
      for (const name of more) callees.add(name);
    }
  }
  return true;
}

/** Whether no use can ask a namespace for one of the keys, or lets a namespace go where we cannot follow it. */
function areKeysHidden(keys: Set<string>, edited: string[], all: Witness[]): boolean {
  const { leads, namespaces } = trailOf(edited, all);
  const callees = new Set<string>();
  for (const one of all) {
    const isRead = (name: string): boolean => one.reads?.includes(name) ?? true;
    if (one.uses.has(LOADS_MODULES) || one.forwards.some(({ name, origin }) => keys.has(origin) && isRead(name)))
      return false;
    for (const use of one.uses) {
      const isCall = use.endsWith(CALLED);
      const [variable, ...members] = (isCall ? use.slice(0, -CALLED.length) : use).split('.');
      const link = one.imports.find(({ name }) => name === variable);
      if (!link || !leads(one, link.from)) continue;
      const path = [link.origin, ...members];
      const end = path.findIndex((name) => !namespaces.has(name));
      if (path.slice(0, end < 0 ? undefined : end + 1).some((name) => keys.has(name))) return false;
      if (end < 0 && !isCall) return false;
      if (isCall && members.length > 0 && (end < 0 || end === members.length)) callees.add(path.at(-1) ?? '');
    }
  }
  return areBlind(callees, all);
}

/** Whether the order of loading may follow from more than the import statements, or an import may run code again. */
function disturbsLoading({ uses, exports }: Witness): boolean {
  return uses.has(LOADS_MODULES) || exports.some(({ name }) => name === 'then');
}

export function provisosHold(terms: Claim['terms'], modules: RanModule[]): boolean {
  const all = modules.map(witnessOf);
  if (!all.every((one) => one !== undefined)) return false;
  if (terms.some(({ proviso }) => proviso.loads.length > 0) && all.some(disturbsLoading)) return false;
  if (terms.some(({ proviso }) => proviso.builtIns) && all.some(({ uses }) => uses.has(TOUCHES_BUILT_INS)))
    return false;
  const exports = terms.flatMap(({ proviso }) => proviso.exports);
  const edited = terms.flatMap(({ path, proviso }) => (proviso.exports.length > 0 ? path : []));
  return exports.length === 0 || areKeysHidden(new Set(exports), edited, all);
}
