// Runs on the pool's threads, or in the actor's own where there is little to do.
import { Indexer } from '../../../machines/policy/search/indexer.ts';
import type { Segment } from '../../../machines/policy/search/segment.ts';
import { readListed } from './read-text.ts';

export interface IndexTask {
  root: string;
  files: { path: string; signature: string }[];
}

export function indexFiles({ root, files }: IndexTask): Segment {
  const indexer = new Indexer();
  for (const { path, signature } of files) indexer.add(path, signature, readListed(root, path));
  return indexer.finish();
}
