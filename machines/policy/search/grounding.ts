import type { Discovery, Mention } from '../../contracts/search.ts';
import { baseName } from '../paths.ts';
import { moduleName, type Catalog } from './catalog.ts';
import { SEARCH_LIMITS } from './limits.ts';
import type { Reference } from './references.ts';
import type { NamedSymbol } from './symbols.ts';
import { stemTerm } from './terms.ts';

/** For each name, the files that define it, with the line. */
export type Definers = ReadonlyMap<string, ReadonlyMap<number, number>>;

/** Source, where there is any among them. */
function preferSource(catalog: Catalog, files: number[]): number[] {
  const source = files.filter((file) => catalog.kindOf(file) === 'source');
  return source.length > 0 ? source : files;
}

function definersOf(catalog: Catalog, { name, owner, cause }: NamedSymbol, definers: Definers): number[] {
  const all = [...(definers.get(name)?.keys() ?? [])];
  const owns = (file: number): boolean =>
    definers.get(owner ?? '')?.has(file) ||
    baseName(moduleName(catalog.pathOf(file))).toLowerCase() === owner?.toLowerCase();
  const owned = all.filter(owns);
  if (owned.length > 0) return preferSource(catalog, owned);
  if (cause === 'shape') return preferSource(catalog, all);
  // `console.log()` is not our `log`, and a plain word in a test or an example is anyone's.
  return owner === undefined ? all.filter((file) => catalog.kindOf(file) === 'source') : [];
}

/** A word that another file is named for is the subject of the task, not one function's name. */
function namesOtherSource(catalog: Catalog, word: string, definers: number[]): boolean {
  return catalog
    .withNameTerm(stemTerm(word))
    .some((file) => catalog.kindOf(file) === 'source' && !definers.includes(file));
}

export function ground(
  catalog: Catalog,
  references: Reference[],
  symbols: NamedSymbol[],
  definers: Definers,
): Pick<Discovery, 'mentions' | 'missing' | 'ambiguous'> {
  const mentions = new Map<number, Mention>();
  const ambiguous = new Set<string>();
  const mention = (file: number, by: Mention['by'], name: string, line: number | undefined, isBare = false): void => {
    const earlier = mentions.get(file) ?? { path: catalog.pathOf(file), by, name, ...(isBare && { isBare }) };
    mentions.set(file, line === undefined ? earlier : { line, ...earlier });
  };

  for (const { name, files, isSure, line, depth } of references) {
    const [file, ...others] = preferSource(catalog, files);
    if (!isSure || file === undefined) continue;
    if (others.length > 0) ambiguous.add(name);
    else mention(file, depth === undefined ? 'path' : 'frame', name, line);
  }
  for (const symbol of symbols) {
    const { name, cause } = symbol;
    // A bare word is the last resort.
    if (cause === 'bare' && [...mentions.values()].some(({ by }) => by !== 'symbol')) continue;
    const all = definersOf(catalog, symbol, definers);
    if (cause === 'bare' && namesOtherSource(catalog, name, all)) continue;
    const named = all.filter((file) => mentions.has(file));
    const files = named.length > 0 ? named : all;
    if (files.length <= (cause === 'shape' ? SEARCH_LIMITS.filesPerName : 1)) {
      for (const file of files) mention(file, 'symbol', name, definers.get(name)?.get(file), cause === 'bare');
    } else if (named.length === 0) ambiguous.add(name);
  }
  const missing = references.filter(({ files }) => files.length === 0).map(({ name }) => name);
  return { mentions: [...mentions.values()], missing, ambiguous: [...ambiguous] };
}
