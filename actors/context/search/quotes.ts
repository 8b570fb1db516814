import type { Listing } from './listing.ts';
import { scan } from './scan.ts';

export type Quotes = Map<number, { phrase: string; line: number }>;

/** Which of these files hold one of the phrases, and where. */
export async function findQuotes(
  listing: Listing,
  files: number[],
  phrases: string[],
  bytes: number,
  signal: AbortSignal,
): Promise<Quotes> {
  const quotes: Quotes = new Map();
  const visit = (file: number, text: string): void => {
    const phrase = phrases.find((each) => text.includes(each));
    if (phrase) quotes.set(file, { phrase, line: text.slice(0, text.indexOf(phrase)).split('\n').length });
  };
  if (phrases.length > 0) await scan(listing, files, bytes, visit, signal);
  return quotes;
}
