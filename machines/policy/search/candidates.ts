import type { Candidate } from '../../contracts/search.ts';
import { SEARCH_LIMITS } from './limits.ts';
import type { Ranking } from './rank.ts';

const NAMED_WORDS = 3;
const SHOWN_PHRASE_CHARS = 60;
/** A chunk is shown if it scores at least this share of its file's best; a history is cited from this signal up. */
const WORTH_SHOWING = 0.5;

/** A cause, and the line or chunk that it points to. */
interface Clue {
  reason: string;
  line?: number;
  chunk?: number;
}

function cluesOf(
  { query, quotes, text, signals, sources }: Ranking,
  file: number,
  bestChunk: number | undefined,
): Clue[] {
  const { catalog, corpus } = sources;
  const named = query.references
    .filter(({ files }) => files.includes(file))
    .map(({ name, line, depth }) => ({
      reason: depth === undefined ? `the task names ${name}` : 'in the stack trace',
      line,
    }));
  const quoted = quotes
    .filter((quote) => quote.file === file)
    .map(({ phrase, line }) => ({ reason: `holds ${JSON.stringify(phrase.text.slice(0, SHOWN_PHRASE_CHARS))}`, line }));
  const defined = text.definitions.slice(0, SEARCH_LIMITS.symbols).flatMap(({ word, chunks }) => {
    const chunk = chunks.find((each) => corpus.chunkFiles[each] === file);
    return chunk === undefined ? [] : { reason: `defines ${word}`, chunk };
  });
  const words = new Set<string>();
  for (const { term, word } of text.words.slice(0, SEARCH_LIMITS.symbols)) {
    if (catalog.nameTerms(file).includes(term) || (bestChunk !== undefined && corpus.has(bestChunk, term)))
      words.add(word);
    if (words.size === NAMED_WORDS) break;
  }
  return [
    ...named,
    ...quoted.slice(0, 1),
    ...defined.slice(0, 1),
    ...(words.size > 0 ? [{ reason: `matches ${[...words].join(', ')}`, chunk: bestChunk }] : []),
    ...((signals.commits?.[file] ?? 0) >= WORTH_SHOWING ? [{ reason: 'changed by commits like this task' }] : []),
  ];
}

function candidateOf(ranking: Ranking, file: number): Candidate {
  const { catalog, corpus } = ranking.sources;
  const scoreOf = (chunk: number | undefined): number => ranking.text.chunkScores[chunk ?? -1] ?? 0;
  const all = corpus.chunksOf(file);
  const scored = all.filter(scoreOf).sort((a, b) => scoreOf(b) - scoreOf(a));
  const clues = cluesOf(ranking, file, scored[0]);
  const pointedAt = clues.flatMap(
    ({ line = Infinity, chunk }) => chunk ?? all.find((each) => corpus.rangeOf(each).end >= line) ?? [],
  );
  const chunks = new Set([
    ...pointedAt,
    ...scored.filter((chunk) => scoreOf(chunk) >= WORTH_SHOWING * scoreOf(scored[0])),
  ]);
  const reasons = [...new Set(clues.map(({ reason }) => reason))].slice(0, 2);
  const isMatched = ranking.text.signals.words[file] || ranking.text.signals.folder[file];
  return {
    path: catalog.pathOf(file),
    reason: reasons.join('; ') || (isMatched ? 'shares a few words with the task' : 'nothing in the task points here'),
    ranges: [...chunks].slice(0, SEARCH_LIMITS.rangesPerFile).map((chunk) => corpus.rangeOf(chunk)),
  };
}

export function candidatesOf(ranking: Ranking): Candidate[] {
  return ranking.best(SEARCH_LIMITS.candidates).map((file) => candidateOf(ranking, file));
}
