import type { Discovery } from '../../../machines/contracts/search.ts';
import { Corpus } from '../../../machines/policy/search/corpus.ts';
import { Indexer } from '../../../machines/policy/search/indexer.ts';
import { SEARCH_LIMITS } from '../../../machines/policy/search/limits.ts';
import { queryOf, type Query } from '../../../machines/policy/search/query.ts';
import { Ranking } from '../../../machines/policy/search/rank.ts';
import { linesOfTask } from '../../../machines/policy/search/task-text.ts';
import { inDefinition } from '../../../machines/policy/search/terms.ts';
import type { LightSearch } from './finder.ts';
import { costOf, type Listing } from './listing.ts';
import { rankFiles } from './rank-files.ts';
import { readingOrder, scan } from './scan.ts';

/** The files that hold each text that the task quotes, the rarest text first. */
async function holdersOf(listing: Listing, query: Query, signal: AbortSignal): Promise<number[][]> {
  const sought = query.phrases.filter(({ isQuoted }) => isQuoted).map(({ text }) => ({ text, files: [] as number[] }));
  const visit = (file: number, text: string): void => {
    for (const phrase of sought) if (text.includes(phrase.text)) phrase.files.push(file);
  };
  if (sought.length > 0)
    await scan(listing, readingOrder(listing, [], query.kinds), SEARCH_LIMITS.scanBytes, visit, signal);
  return sought
    .map(({ files }) => files)
    .filter(({ length }) => length > 0)
    .sort((a, b) => a.length - b.length);
}

/** Counts the task's own terms, and no others, in as many of these files as `bytes` allow. */
async function countTerms(
  listing: Listing,
  query: Query,
  order: number[],
  bytes: number,
  signal: AbortSignal,
): Promise<{ corpus: Corpus; unread: number[] }> {
  const { words, names, compounds, phrases } = query;
  const terms = [...words, ...names, ...compounds].map(({ term }) => term);
  const indexer = new Indexer(
    new Set([...terms, ...terms.map(inDefinition), ...phrases.flatMap((phrase) => phrase.terms)]),
  );
  const files: number[] = [];
  const visit = (file: number, text: string): void => {
    files.push(file);
    indexer.add(listing.catalog.pathOf(file), '', text);
  };
  const unread = await scan(listing, order, bytes, visit, signal);
  return {
    corpus: new Corpus([{ segment: indexer.finish(), files: Int32Array.from(files) }], listing.entries.length),
    unread,
  };
}

/** Ranks as FULL does, but with no history, and from the likeliest files only. */
export async function searchLight(
  listing: Listing,
  task: string,
  { mentions }: Discovery,
  signal: AbortSignal,
): Promise<LightSearch> {
  const { catalog } = listing;
  const query = queryOf(catalog, task);
  const named = [
    ...mentions.flatMap(({ path }) => catalog.fileAt(path) ?? []),
    ...query.references.flatMap(({ files }) => files),
  ];
  // What an example calls is seldom where the fault lies.
  const hasExample = linesOfTask(task).some(({ kind }) => kind === 'pasted');
  const isNamed =
    (mentions.length > 0 && !hasExample) ||
    query.references.some(({ files, by }) => by === 'path' && files.length === 1);
  const holders = query.isShort && !isNamed && !hasExample ? await holdersOf(listing, query, signal) : [];
  const isPinned = query.isShort && (isNamed || (holders[0]?.length ?? Infinity) <= SEARCH_LIMITS.phraseFiles);

  const alike = query.words.map(({ term }) => catalog.withNameTerm(term)).sort((a, b) => a.length - b.length);
  const order = readingOrder(listing, [named, ...holders, ...alike].flat(), query.kinds);
  const needed = [...new Set([...named, ...(holders[0] ?? [])])].slice(0, SEARCH_LIMITS.phraseFiles);
  const bytes = needed.reduce(
    (sum, file) => sum + Math.min(costOf(listing, file), SEARCH_LIMITS.fileBytes),
    isPinned ? SEARCH_LIMITS.pinnedBytes : SEARCH_LIMITS.lightBytes,
  );
  const { corpus, unread } = await countTerms(listing, query, order, bytes, signal);
  const ranking = new Ranking({ catalog, corpus, history: undefined }, query);
  const candidates = await rankFiles(listing, ranking, signal);
  if (isPinned) return { candidates, shortfall: undefined };
  if (unread.length > 0)
    return {
      candidates,
      shortfall: `the bounded search read ${order.length - unread.length} of ${order.length} files`,
    };
  const [best] = candidates;
  const isAgreed = mentions.length === 0 || mentions.some(({ path }) => path === best?.path);
  const isClear = ranking.lead() >= SEARCH_LIMITS.clearLead || catalog.paths.length <= SEARCH_LIMITS.candidates;
  if (!isAgreed)
    return { candidates, shortfall: `the task names other files than ${best?.path}, which matches it best` };
  return {
    candidates,
    shortfall: isClear ? undefined : `${best?.path} and ${candidates[1]?.path} match the task about equally`,
  };
}
