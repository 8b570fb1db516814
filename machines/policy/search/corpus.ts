import type { LineRange } from '../../contracts/search.ts';
import { COUNT_BITS, MAX_COUNT, placeOf, postingsOf, type Part, type Segment } from './segment.ts';

/** Where a term is: chunks, ascending, and their files, each with the term's count. */
export interface Hits {
  chunks: Uint32Array;
  counts: Uint8Array;
  files: number[];
  fileCounts: number[];
}

function hasChunk(postings: Uint32Array, chunk: number): boolean {
  const posting = postings[placeOf(postings, chunk * 2 ** COUNT_BITS)];
  return posting !== undefined && posting >>> COUNT_BITS === chunk;
}

/** The live files of several segments, as one. Chunks are numbered through all of them. */
export class Corpus {
  readonly #parts: Part[];
  /** Each chunk's place in the listing, or -1. */
  readonly chunkFiles: Int32Array;
  readonly chunkSizes: Uint32Array;
  readonly fileSizes: Uint32Array;
  readonly #firstChunks: Uint32Array;
  /** Of the files that have any text. */
  readonly totals = { files: 0, chunks: 0, size: 0 };

  constructor(parts: Part[], listedFiles: number) {
    this.#parts = parts;
    const chunks = parts.reduce((sum, { segment }) => sum + segment.chunkFiles.length, 0);
    this.chunkFiles = new Int32Array(chunks);
    this.chunkSizes = new Uint32Array(chunks);
    this.fileSizes = new Uint32Array(listedFiles);
    this.#firstChunks = new Uint32Array(listedFiles);
    let chunk = 0;
    for (const { segment, files } of parts) {
      this.chunkSizes.set(segment.chunkSizes, chunk);
      for (let local = 0; local < segment.chunkFiles.length; local++, chunk++) {
        const file = files[segment.chunkFiles[local] ?? 0] ?? -1;
        this.chunkFiles[chunk] = file;
        if (file < 0) continue;
        if (this.chunkFiles[chunk - 1] !== file) {
          this.#firstChunks[file] = chunk;
          this.totals.files++;
        }
        const size = this.chunkSizes[chunk] ?? 0;
        this.fileSizes[file] = (this.fileSizes[file] ?? 0) + size;
        this.totals.chunks++;
        this.totals.size += size;
      }
    }
  }

  hitsOf(term: number): Hits {
    const lists = this.#parts.map(({ segment }) => postingsOf(segment, term));
    const most = lists.reduce((sum, list) => sum + list.length, 0);
    const [chunks, counts] = [new Uint32Array(most), new Uint8Array(most)];
    const [files, fileCounts]: [number[], number[]] = [[], []];
    let [length, base, lastFile, inFile] = [0, 0, -1, 0];
    for (const [part, list] of lists.entries()) {
      for (let index = 0; index < list.length; index++) {
        const posting = list[index] ?? 0;
        const chunk = base + (posting >>> COUNT_BITS);
        const file = this.chunkFiles[chunk] ?? -1;
        if (file < 0) continue;
        if (file !== lastFile) {
          files.push(file);
          lastFile = file;
          inFile = 0;
        }
        fileCounts[files.length - 1] = inFile += posting & MAX_COUNT;
        chunks[length] = chunk;
        counts[length++] = posting & MAX_COUNT;
      }
      base += this.#parts[part]?.segment.chunkFiles.length ?? 0;
    }
    return { chunks: chunks.subarray(0, length), counts, files, fileCounts };
  }

  /** The chunks that have all of these terms. */
  chunksWith(terms: number[]): number[] {
    const chunks: number[] = [];
    let base = 0;
    for (const { segment } of this.#parts) {
      const [rarest = [], ...others] = terms
        .map((term) => postingsOf(segment, term))
        .sort((a, b) => a.length - b.length);
      for (const posting of rarest) {
        const local = posting >>> COUNT_BITS;
        if (this.chunkFiles[base + local] !== -1 && others.every((list) => hasChunk(list, local)))
          chunks.push(base + local);
      }
      base += segment.chunkFiles.length;
    }
    return chunks;
  }

  /** The files in which one chunk has all of these terms. */
  filesWith(terms: number[]): number[] {
    return [...new Set(this.chunksWith(terms).map((chunk) => this.chunkFiles[chunk] ?? -1))];
  }

  has(chunk: number, term: number): boolean {
    const { segment, local } = this.#locate(chunk);
    return hasChunk(postingsOf(segment, term), local);
  }

  chunksOf(file: number): number[] {
    const chunks: number[] = [];
    for (let chunk = this.#firstChunks[file] ?? 0; this.chunkFiles[chunk] === file; chunk++) chunks.push(chunk);
    return chunks;
  }

  rangeOf(chunk: number): LineRange {
    const { segment, local } = this.#locate(chunk);
    return { start: segment.chunkStarts[local] ?? 1, end: segment.chunkEnds[local] ?? 1 };
  }

  #locate(chunk: number): { segment: Segment; local: number } {
    let local = chunk;
    for (const { segment } of this.#parts) {
      if (local < segment.chunkFiles.length) return { segment, local };
      local -= segment.chunkFiles.length;
    }
    throw new RangeError(`There is no chunk ${chunk}.`);
  }
}
