// What past commits say for each file.
import { add, rarity, saturate, scaled, type Column } from './bm25.ts';
import type { History } from './history.ts';
import type { Query } from './query.ts';

export type HistorySignal = 'commits' | 'vocabulary' | 'recency' | 'churn';

const IN_MESSAGE = { halfway: 1.2, sizeShare: 0.75 };
const IN_FILE = { halfway: 1.2, sizeShare: 0.5 };
/** Only commits nearly as alike as the best one count. */
const SHARPNESS = 4;
const RECENT_COMMITS = 200;

export function weighHistory(
  { corpus, changes, churn }: History,
  query: Query,
  isSource: Column,
): Record<HistorySignal, Column> {
  const column = (): Column => new Float32Array(churn.length);
  const [commits, vocabulary, recency, uses] = [column(), column(), column(), column()];
  const likeness = new Float32Array(changes.length);
  const meanSize = corpus.totals.size / corpus.totals.files;
  const changed = churn.filter(Boolean);
  const meanChurn = changed.reduce((a, b) => a + b, 0) / changed.length;

  for (const word of query.words) {
    const hits = corpus.hitsOf(word.term);
    const weight = word.stress * rarity(hits.files.length, corpus.totals.files);
    const touched: number[] = [];
    for (const [index, commit] of hits.files.entries()) {
      add(
        likeness,
        commit,
        weight * saturate(hits.fileCounts[index] ?? 0, (corpus.fileSizes[commit] ?? 0) / meanSize, IN_MESSAGE),
      );
      const { files = [], share = 0 } = changes[commit] ?? {};
      for (const file of files) {
        if (uses[file] === 0) touched.push(file);
        add(uses, file, share);
      }
    }
    for (const file of touched) {
      add(vocabulary, file, weight * saturate(uses[file] ?? 0, (churn[file] ?? 0) / meanChurn, IN_FILE));
      uses[file] = 0;
    }
  }
  const best = likeness.reduce((a, b) => Math.max(a, b), 0) || 1;
  changes.forEach(({ files, share }, age) => {
    const [alike, recent] = [((likeness[age] ?? 0) / best) ** SHARPNESS, Math.exp(-age / RECENT_COMMITS)];
    for (const file of files) {
      add(commits, file, share * alike);
      add(recency, file, share * recent);
    }
  });
  return {
    commits: scaled(commits.map(Math.sqrt), isSource),
    vocabulary: scaled(vocabulary, isSource),
    recency: recency.map(Math.log1p),
    churn: churn.map(Math.log1p),
  };
}
