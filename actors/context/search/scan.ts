import { setImmediate } from 'node:timers/promises';
import type { FileKind } from '../../../machines/policy/search/file-kinds.ts';
import { costOf, hasWords, type Listing } from './listing.ts';
import { readListed } from './read-text.ts';

const KINDS_IN_ORDER: FileKind[] = ['source', 'config', 'prose', 'test', 'example', 'generated'];
const FILES_BETWEEN_PAUSES = 256;

/** The files with words, in the order to read them: `first`, then kind by kind. */
export function readingOrder(listing: Listing, first: number[], kinds: FileKind[] = []): number[] {
  const all = [...listing.entries.keys()];
  const byKind = [...new Set([...kinds, ...KINDS_IN_ORDER])].flatMap((kind) =>
    all.filter((file) => listing.catalog.kindOf(file) === kind),
  );
  return [...new Set([...first, ...byKind])].filter((file) => hasWords(listing, file));
}

/** Reads these files in turn, as far as `bytes` go. Returns those that it had to leave out. */
export async function scan(
  listing: Listing,
  files: number[],
  bytes: number,
  visit: (file: number, text: string) => void,
  signal: AbortSignal,
): Promise<number[]> {
  const unread: number[] = [];
  let [left, read] = [bytes, 0];
  for (const file of files) {
    if (costOf(listing, file) > left && read > 0) {
      unread.push(file);
      continue;
    }
    left -= costOf(listing, file);
    if (++read % FILES_BETWEEN_PAUSES === 0) await setImmediate(undefined, { signal });
    const text = readListed(listing.root, listing.catalog.pathOf(file));
    if (text !== undefined) visit(file, text);
  }
  return unread;
}
