import type { Discovery } from '../../../machines/contracts/search.ts';
import { definitionsOf, mayDefine } from '../../../machines/policy/search/definitions.ts';
import { ground, type Definers } from '../../../machines/policy/search/grounding.ts';
import { languageOf } from '../../../machines/policy/search/languages.ts';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import { referencesIn } from '../../../machines/policy/search/references.ts';
import { symbolsIn } from '../../../machines/policy/search/symbols.ts';
import { partsOf } from '../../../machines/policy/search/terms.ts';
import type { Listing } from './listing.ts';
import { readingOrder, scan } from './scan.ts';

/** The line around `index`, as far as a definition is told from it. */
function lineAround(text: string, index: number): string {
  const near = text.slice(Math.max(0, index - SEARCH_LIMITS.definitionChars), index);
  const line = near.slice(near.lastIndexOf('\n') + 1) + text.slice(index, index + SEARCH_LIMITS.definitionChars);
  return line.split('\n', 1)[0] ?? '';
}

async function findDefiners(
  listing: Listing,
  names: string[],
  first: number[],
  signal: AbortSignal,
): Promise<Definers> {
  const { catalog } = listing;
  const definers = new Map(names.map((name) => [name, new Map<number, number>()]));
  const anyName = new RegExp(`(?<![\\w$])(?:${names.join('|').replaceAll('$', '\\$')})(?![\\w$])`, 'g');
  const visit = (file: number, text: string): void => {
    const path = catalog.pathOf(file);
    for (const { 0: found, index } of text.matchAll(anyName)) {
      if (!mayDefine(path, lineAround(text, index), found)) continue;
      for (const { name, start } of definitionsOf(path, text).reverse()) definers.get(name)?.set(file, start);
      return;
    }
  };
  // Where the scan cannot reach every file, those named like a symbol are the best bet.
  const alike = names.flatMap((name) => [name, ...partsOf(name)]).flatMap((name) => catalog.modulesNamed(name));
  const isCode = (file: number): boolean =>
    languageOf(catalog.pathOf(file)) !== undefined && catalog.kindOf(file) !== 'generated';
  await scan(
    listing,
    readingOrder(listing, [...first, ...alike]).filter(isCode),
    SEARCH_LIMITS.scanBytes,
    visit,
    signal,
  );
  return definers;
}

/** The listing, a look-up of paths and, if the text has symbols, one scan for all of them. */
export async function discover(listing: Listing, text: string, signal: AbortSignal): Promise<Discovery> {
  const { catalog } = listing;
  const repositoryFiles = catalog.paths.length;
  const references = referencesIn(catalog, text);
  const symbols = symbolsIn(text, repositoryFiles);
  const names = symbols.map(({ name }) => name);
  const named = references.flatMap(({ files }) => files);
  const definers = names.length > 0 ? await findDefiners(listing, names, named, signal) : new Map();
  return { ...ground(catalog, references, symbols, definers), repositoryFiles, operations: names.length > 0 ? 3 : 2 };
}
