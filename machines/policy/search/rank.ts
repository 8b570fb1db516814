import type { Candidate } from '../../contracts/search.ts';
import type { Catalog } from './catalog.ts';
import type { Corpus } from './corpus.ts';
import { SEARCH_LIMITS } from './limits.ts';
import type { Query } from './query.ts';
import { add, textSignals } from './signals.ts';

const WEIGHTS = { file: 4, chunk: 3, defines: 1.5, name: 1.5, folder: 0.7 };
const KINDS = { source: 0, test: -4, prose: -4, config: -4, example: -3, generated: -5, asset: -6 };

/** `quotes` has, for each file that holds a quoted text, that text and its line. */
export function rank(
  catalog: Catalog,
  corpus: Corpus,
  query: Query,
  quotes: Map<number, { phrase: string; line: number }>,
): Candidate[] {
  const signals = textSignals(catalog, corpus, query);
  const scores = Float32Array.from(catalog.paths, (_, file) => {
    const kind = catalog.kindOf(file);
    return query.kinds.includes(kind) ? 0 : KINDS[kind];
  });
  for (const [signal, weight] of Object.entries(WEIGHTS)) {
    const column = signals[signal as keyof typeof WEIGHTS];
    const most = column.reduce((a, b) => Math.max(a, b), 0) || 1;
    column.forEach((value, file) => add(scores, file, (weight * value) / most));
  }
  const reasons = new Map<number, string>();
  for (const { files, depth, name } of query.references) {
    for (const file of files) {
      if (reasons.has(file)) continue;
      add(scores, file, (query.isShort ? 20 : 2) / files.length / (1 + (depth ?? 0)));
      reasons.set(file, depth === undefined ? `named as ${name}` : 'in the stack trace');
    }
  }
  for (const [file, { phrase }] of quotes) {
    add(scores, file, (query.isShort ? 10 : 1) / Math.sqrt(quotes.size));
    if (!reasons.has(file)) reasons.set(file, `holds "${phrase}"`);
  }
  const best = [...scores.keys()]
    .sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0))
    .slice(0, SEARCH_LIMITS.candidates);
  return best.map((file) => ({
    path: catalog.pathOf(file),
    reason: reasons.get(file) ?? (signals.file[file] ? "has the task's words" : 'no match with the task'),
    ranges: corpus
      .chunksOf(file)
      .filter((chunk) => signals.chunks[chunk])
      .sort((a, b) => (signals.chunks[b] ?? 0) - (signals.chunks[a] ?? 0))
      .slice(0, SEARCH_LIMITS.rangesPerFile)
      .map((chunk) => corpus.rangeOf(chunk)),
  }));
}
