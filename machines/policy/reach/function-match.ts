import type { Outline, OutlinedFunction, Script } from '../../contracts/outline.ts';
import { groupBy } from '../group-by.ts';

/** Marks the id of a function whose text was read, and so counts by its text. */
export const QUOTED = '!';

const ROOT = '';
const LOWERED_LOOP = 'loop';
const HAS_NAME = /[\p{L}\d]/u;

/** The items of a list that is joined by spaces. */
export function wordsOf(list: string): string[] {
  return list === '' ? [] : list.split(' ');
}

/** A label without what lowering changes: its kind, its parameters, and whether it is a member or a variable. */
function nameIn(label: string): string {
  return label.slice(0, label.lastIndexOf('(')).replace(/^(?:async )?\*?[.=]?/, '');
}

function isSubsequence(few: OutlinedFunction[], many: OutlinedFunction[]): boolean {
  return many.reduce((found, { label }) => found + Number(label === few[found]?.label), 0) === few.length;
}

function parentOf(id: string): string {
  return id.slice(0, Math.max(0, id.lastIndexOf('.')));
}

/**
 * What a source function's fate can be read from.
 * One that was not found in the emitted code has none: it may have run if its parent did.
 */
type Evidence =
  | { kind: 'twin'; id: string }
  /** Several look alike: it ran if any of them did. */
  | { kind: 'any'; ids: string[] };

/** Tells which functions of a module ran, from V8's ranges in the code that was really evaluated. */
export class FunctionMatcher {
  readonly #source: Outline;
  readonly #byEnd: Map<number, OutlinedFunction[]>;
  readonly #inlineEnds: Set<number>;
  readonly #evidence = new Map<string, Evidence>();
  readonly #isTransformed: boolean;

  constructor(source: Outline, emitted: Outline = source) {
    this.#source = source;
    this.#isTransformed = emitted !== source;
    this.#byEnd = groupBy(emitted.functions, ({ end }) => end);
    this.#inlineEnds = new Set(emitted.inlineEnds);
    if (this.#isTransformed) this.#pair(emitted);
  }

  /** Undefined when a range is no function that we know: the module must then count by its bytes. */
  used({ ran, quoted }: Script): string[] | undefined {
    const ranIds = this.#locate(ran, true);
    const quotedIds = this.#locate(quoted, false);
    if (!ranIds || !quotedIds) return undefined;
    if (!this.#isTransformed) return [...ranIds, ...[...quotedIds].map((id) => id + QUOTED)];

    const used = new Set([ROOT]);
    for (const { id } of this.#source.functions) {
      const evidence = this.#evidence.get(id);
      if (evidence?.kind === 'twin') {
        if (quotedIds.delete(evidence.id)) used.add(id + QUOTED);
        if (ranIds.has(evidence.id)) used.add(id);
      } else if (evidence ? evidence.ids.some((twin) => ranIds.has(twin)) : used.has(parentOf(id))) {
        used.add(id);
      }
    }
    used.delete(ROOT);
    return quotedIds.size === 0 ? [...used] : undefined;
  }

  #locate(ranges: number[], mayBeInline: boolean): Set<string> | undefined {
    const ids = new Set<string>();
    for (let index = 0; index < ranges.length; index += 2) {
      const [start = 0, end = 0] = [ranges[index], ranges[index + 1]];
      // V8 and the parser agree on where a function ends. In `a => b => c` two end together.
      const found = this.#byEnd.get(end)?.find(({ bodyStart }) => bodyStart > start);
      if (found) ids.add(found.id);
      else if (!mayBeInline || !this.#inlineEnds.has(end)) return undefined;
    }
    return ids;
  }

  /** Pairs the children of paired functions by name and order. Any disagreement errs towards "ran". */
  #pair(emitted: Outline): void {
    const namesakes = ({ id, label }: OutlinedFunction): string => `${parentOf(id)} ${nameIn(label)}`;
    const emittedGroups = groupBy(emitted.functions, namesakes);
    this.#evidence.set(ROOT, { kind: 'twin', id: ROOT });
    for (const group of groupBy(this.#source.functions, namesakes).values()) {
      const [{ id: first, label }] = group as [OutlinedFunction];
      const parent = this.#evidence.get(parentOf(first));
      if (parent?.kind !== 'twin') continue;
      const name = nameIn(label);
      const twins = emittedGroups.get(`${parent.id} ${name}`) ?? [];
      const isNamed = HAS_NAME.test(name);
      // The functions of a lowered loop have moved into a function of its own.
      if (!isNamed && emittedGroups.has(`${parent.id} ${LOWERED_LOOP}`)) continue;
      const isIntact = isSubsequence(group, twins);
      // A function keeps its name when its kind or parameters are lowered. One without a name may have gone anywhere.
      if (!isIntact && !(isNamed && twins.length >= group.length)) continue;
      const any: Evidence = { kind: 'any', ids: twins.map(({ id }) => id) };
      for (const [index, { id }] of group.entries()) {
        const twin = isIntact && twins.length === group.length ? twins[index] : undefined;
        this.#evidence.set(id, twin ? { kind: 'twin', id: twin.id } : any);
      }
    }
  }
}

/** What a receipt's digest of a module is made from; undefined if one of the functions is gone. */
export function codeFingerprint(shell: string, byId: Map<string, OutlinedFunction>, used: string): string | undefined {
  let fingerprint = shell;
  for (const id of wordsOf(used)) {
    const part = id.endsWith(QUOTED) ? byId.get(id.slice(0, -1))?.text : byId.get(id)?.syntax;
    if (part === undefined) return undefined;
    fingerprint += part;
  }
  return fingerprint;
}
