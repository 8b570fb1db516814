import type { Candidate } from '../../../machines/contracts/search.ts';
import type { Corpus } from '../../../machines/policy/search/corpus.ts';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import { queryOf } from '../../../machines/policy/search/query.ts';
import { rank } from '../../../machines/policy/search/rank.ts';
import { termsOf, wordsOf } from '../../../machines/policy/search/terms.ts';
import type { Listing } from './listing.ts';
import { findQuotes } from './quotes.ts';

export function filesWith(corpus: Corpus, text: string): number[] {
  return corpus.filesWith(wordsOf(text).flatMap((word) => termsOf(word)));
}

export async function searchFull(
  listing: Listing,
  corpus: Corpus,
  task: string,
  signal: AbortSignal,
): Promise<Candidate[]> {
  const query = queryOf(listing.catalog, task);
  const holders = query.phrases
    .map((phrase) => filesWith(corpus, phrase))
    .filter(({ length }) => length <= SEARCH_LIMITS.phraseFiles);
  const quotes = await findQuotes(
    listing,
    [...new Set(holders.flat())],
    query.phrases,
    SEARCH_LIMITS.lightBytes,
    signal,
  );
  return rank(listing.catalog, corpus, query, quotes);
}
