import type { Candidate } from '../../../machines/contracts/search.ts';
import { candidatesOf } from '../../../machines/policy/search/candidates.ts';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import type { Ranking, Quote } from '../../../machines/policy/search/rank.ts';
import type { Listing } from './listing.ts';
import { scan } from './scan.ts';

function lineAt(text: string, index: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < index; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

/** Reads the few files that may hold the task's phrases, and gives the best candidates. */
export async function rankFiles(listing: Listing, ranking: Ranking, signal: AbortSignal): Promise<Candidate[]> {
  const leads = ranking.leads();
  const quotes: Quote[] = [];
  const visit = (file: number, text: string): void => {
    for (const { phrase, files } of leads) {
      const index = files.includes(file) ? text.indexOf(phrase.text) : -1;
      if (index >= 0) quotes.push({ phrase, file, line: lineAt(text, index) });
    }
  };
  const files = new Set(leads.flatMap((lead) => lead.files));
  await scan(listing, ranking.best(files.size, files), SEARCH_LIMITS.lightBytes, visit, signal);
  ranking.addQuotes(quotes);
  return candidatesOf(ranking);
}
