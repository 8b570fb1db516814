import type { Catalog } from './catalog.ts';
import { Corpus } from './corpus.ts';
import { Indexer } from './indexer.ts';
import { SEARCH_LIMITS } from './limits.ts';
import type { Part, Segment } from './segment.ts';

export interface Commit {
  hash: string;
  message: string;
  paths: string[];
}

/** Recent commits, newest first, against one listing. */
export interface History {
  /** Of their messages. Its files are the commits. */
  corpus: Corpus;
  /** The listed files that each changed, and each file's share in it. */
  changes: { files: number[]; share: number }[];
  /** For each file, the sum of its shares. */
  churn: Float32Array;
}

export function indexCommits(commits: Commit[]): Segment {
  const indexer = new Indexer();
  for (const { hash, message, paths } of commits) {
    const isTelling = paths.length > 0 && paths.length <= SEARCH_LIMITS.commitFiles;
    const text = message.slice(0, SEARCH_LIMITS.commitChars).replaceAll('\n', ' ');
    indexer.add(hash, isTelling ? paths.join('\0') : '', isTelling ? text : undefined);
  }
  return indexer.finish();
}

export function historyOf(catalog: Catalog, parts: Part[], commits: number): History | undefined {
  const corpus = new Corpus(parts, commits);
  if (corpus.totals.files < SEARCH_LIMITS.commits.least) return undefined;
  const changes = Array.from({ length: commits }, (): History['changes'][number] => ({ files: [], share: 0 }));
  const churn = new Float32Array(catalog.paths.length);
  for (const { segment, files: places } of parts) {
    for (const [local, commit] of places.entries()) {
      if (commit < 0) continue;
      const files = (segment.notes[local] ?? '').split('\0').flatMap((path) => catalog.fileAt(path) ?? []);
      const share = 1 / Math.max(1, files.filter((file) => catalog.kindOf(file) === 'source').length);
      changes[commit] = { files, share };
      for (const file of files) churn[file] = (churn[file] ?? 0) + share;
    }
  }
  return { corpus, changes, churn };
}
