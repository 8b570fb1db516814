// What speaks for each file. Every signal is a column with one value for each file.
import type { Catalog } from './catalog.ts';
import type { Corpus } from './corpus.ts';
import type { Query, QueryTerm } from './query.ts';

const BM25 = { saturation: 1.2, lengthShare: 0.75 };
const TITLE_WEIGHT = 3;

export type Column = Float32Array;

export function add(column: Column, index: number, value: number): void {
  column[index] = (column[index] ?? 0) + value;
}

export function raise(column: Column, index: number, value: number): void {
  if (value > (column[index] ?? 0)) column[index] = value;
}

function rarity(holders: number, all: number): number {
  return Math.log(1 + (all - holders + 0.5) / (holders + 0.5));
}

function emphasis({ count, isInTitle }: QueryTerm): number {
  return (1 + Math.log(count)) * (isInTitle ? TITLE_WEIGHT : 1);
}

function saturate(count: number, relativeSize: number): number {
  return count / (count + BM25.saturation * (1 - BM25.lengthShare + BM25.lengthShare * relativeSize));
}

export function textSignals(
  catalog: Catalog,
  corpus: Corpus,
  query: Query,
): Record<'file' | 'chunk' | 'defines' | 'name' | 'folder' | 'chunks', Column> {
  const column = (): Column => new Float32Array(catalog.paths.length);
  const [file, chunk, defines, name, folder] = [column(), column(), column(), column(), column()];
  const { chunkFiles, chunkSizes, fileSizes, totals } = corpus;
  const chunks = new Float32Array(chunkFiles.length);
  const [meanFile, meanChunk] = [totals.size / totals.files, totals.size / totals.chunks];
  for (const word of query.words) {
    const hits = corpus.hitsOf(word.term);
    const inFiles = emphasis(word) * rarity(hits.files, totals.files);
    const inChunks = emphasis(word) * rarity(hits.chunks.length, totals.chunks);
    for (let index = 0, count = 0; index < hits.chunks.length; index++) {
      const at = hits.chunks[index] ?? 0;
      const holder = chunkFiles[at] ?? 0;
      add(chunks, at, inChunks * saturate(hits.counts[index] ?? 0, (chunkSizes[at] ?? 0) / meanChunk));
      count += hits.counts[index] ?? 0;
      if (chunkFiles[hits.chunks[index + 1] ?? -1] === holder) continue;
      add(file, holder, inFiles * saturate(count, (fileSizes[holder] ?? 0) / meanFile));
      count = 0;
    }
    const named = catalog.withNameTerm(word.term);
    for (const holder of named)
      add(
        name,
        holder,
        (emphasis(word) * rarity(named.length, name.length)) / Math.sqrt(catalog.nameTerms(holder).length),
      );
    const inFolder = catalog.withFolderTerm(word.term);
    for (const holder of inFolder) add(folder, holder, emphasis(word) * rarity(inFolder.length, name.length));
  }
  for (const word of query.names) {
    const hits = corpus.hitsOf(word.term);
    for (const holder of new Set(Array.from(hits.chunks, (at) => chunkFiles[at] ?? 0)))
      add(defines, holder, emphasis(word) / Math.sqrt(hits.files));
  }
  for (let at = 0; at < chunks.length; at++) if (chunks[at]) raise(chunk, chunkFiles[at] ?? 0, chunks[at] ?? 0);
  return { file, chunk, defines, name, folder, chunks };
}
