import type { Candidate, Discovery } from '../../../machines/contracts/search.ts';

export interface LightSearch {
  candidates: Candidate[];
  /** Set where a measurement says that this ranking is not to be trusted: what was measured. */
  shortfall: string | undefined;
}

export interface IndexUpdate {
  files: number;
  /** Those that had to be read. */
  indexed: number;
}

/** The repository's files as they were listed once. None is secret, ignored by git or outside the root. */
export interface Survey {
  /** POSIX, from the root, sorted. */
  paths: string[];
  /** What a text names. Uses no index. */
  discover(text: string, signal: AbortSignal): Promise<Discovery>;
  /** A bounded search that neither builds nor loads the index. Ten or more candidates, where there are as many files. */
  searchLight(task: string, signal: AbortSignal): Promise<LightSearch>;
  /** Brings the persistent index up to date. The two methods below need it. */
  updateIndex(signal: AbortSignal): Promise<IndexUpdate>;
  /** Best first; ten or more, where there are as many files. */
  searchFull(task: string, signal: AbortSignal): Promise<Candidate[]>;
  /** The files that may hold this identifier or word. */
  filesWith(word: string): string[];
}

export interface Finder {
  survey(signal: AbortSignal): Promise<Survey>;
  close(): Promise<void>;
}
