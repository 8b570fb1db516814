import type { Discovery } from '../../../machines/contracts/search.ts';
import { Corpus } from '../../../machines/policy/search/corpus.ts';
import { Indexer } from '../../../machines/policy/search/indexer.ts';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import { queryOf } from '../../../machines/policy/search/query.ts';
import { rank } from '../../../machines/policy/search/rank.ts';
import type { LightSearch } from './finder.ts';
import type { Listing } from './listing.ts';
import { findQuotes } from './quotes.ts';
import { readingOrder, scan } from './scan.ts';

/** Ranks as FULL does, but from the task's own words, counted in the likeliest files. */
export async function searchLight(
  listing: Listing,
  task: string,
  { mentions }: Discovery,
  signal: AbortSignal,
): Promise<LightSearch> {
  const { catalog } = listing;
  const query = queryOf(catalog, task);
  const grounded = mentions.flatMap(({ path }) => catalog.fileAt(path) ?? []);
  const phrases = query.isShort ? query.phrases : [];
  const quotes = await findQuotes(
    listing,
    readingOrder(listing, grounded, query.kinds),
    phrases,
    SEARCH_LIMITS.scanBytes,
    signal,
  );
  const alike = query.words
    .map(({ term }) => catalog.withNameTerm(term))
    .sort((a, b) => a.length - b.length)
    .flat();
  const order = readingOrder(listing, [...grounded, ...quotes.keys(), ...alike], query.kinds);
  const indexer = new Indexer(new Set([...query.words, ...query.names].map(({ term }) => term)));
  const files: number[] = [];
  const visit = (file: number, text: string): void => {
    files.push(file);
    indexer.add(catalog.pathOf(file), '', text);
  };
  const unread = await scan(listing, order, SEARCH_LIMITS.lightBytes, visit, signal);
  const corpus = new Corpus([{ segment: indexer.finish(), files: Int32Array.from(files) }], catalog.paths.length);
  const isPinned = query.isShort && grounded.length + quotes.size > 0;
  const shortfall =
    isPinned || unread.length === 0 ? undefined : `the bounded search read ${files.length} of ${order.length} files`;
  return { candidates: rank(catalog, corpus, query, quotes), shortfall };
}
