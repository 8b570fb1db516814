/** An immutable inverted index of some files, cut into chunks. In the history's, a commit stands for a file. */
export interface Segment {
  /** A file's path, or a commit's hash. */
  names: string[];
  /** A file's signature when it was read, or the paths that a commit changed. */
  notes: string[];
  /** For each chunk: its file, its first and last lines, and how many terms it holds. A file's chunks are adjacent. */
  chunkFiles: Uint32Array;
  chunkStarts: Uint32Array;
  chunkEnds: Uint32Array;
  chunkSizes: Uint32Array;
  /** Ascending. The postings of `terms[i]` lie between `offsets[i]` and `offsets[i + 1]`. */
  terms: Uint32Array;
  offsets: Uint32Array;
  /** A chunk's number, above `COUNT_BITS` bits that count the term in it. Ascending within a term. */
  postings: Uint32Array;
}

export const COUNT_BITS = 8;
export const MAX_COUNT = 2 ** COUNT_BITS - 1;

/** The first place in an ascending array that holds `value` or more. */
export function placeOf(sorted: Uint32Array, value: number): number {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function postingsOf({ terms, offsets, postings }: Segment, term: number): Uint32Array {
  const low = placeOf(terms, term);
  return terms[low] === term ? postings.subarray(offsets[low], offsets[low + 1]) : postings.subarray(0, 0);
}

/** Collects files, chunks and postings in any order of terms, and sorts them once. */
export class SegmentWriter {
  readonly #names: string[] = [];
  readonly #notes: string[] = [];
  readonly #chunks: { file: number; start: number; end: number; size: number }[] = [];
  readonly #slots = new Map<number, number>();
  /** A term's slot and a posting, in turn. */
  #pairs = new Uint32Array(1 << 12);
  #length = 0;

  addFile(name: string, note: string): void {
    this.#names.push(name);
    this.#notes.push(note);
  }

  /** Adds a chunk to the last file, and returns its number. */
  addChunk(start: number, end: number, size: number): number {
    return this.#chunks.push({ file: this.#names.length - 1, start, end, size }) - 1;
  }

  /** A small number that stands for the term. */
  slotOf(term: number): number {
    let slot = this.#slots.get(term);
    if (slot === undefined) this.#slots.set(term, (slot = this.#slots.size));
    return slot;
  }

  post(slot: number, chunk: number, count: number): void {
    if (this.#length === this.#pairs.length) {
      const larger = new Uint32Array(this.#length * 2);
      larger.set(this.#pairs);
      this.#pairs = larger;
    }
    this.#pairs[this.#length++] = slot;
    this.#pairs[this.#length++] = (chunk << COUNT_BITS) | Math.min(count, MAX_COUNT);
  }

  finish(): Segment {
    const pairs = this.#pairs.subarray(0, this.#length);
    const terms = Uint32Array.from(this.#slots.keys()).sort();
    const next = new Uint32Array(terms.length);
    for (let index = 0; index < pairs.length; index += 2) {
      const slot = pairs[index] ?? 0;
      next[slot] = (next[slot] ?? 0) + 1;
    }
    const offsets = new Uint32Array(terms.length + 1);
    for (let rank = 0; rank < terms.length; rank++) {
      const slot = this.slotOf(terms[rank] ?? 0);
      offsets[rank + 1] = (offsets[rank] ?? 0) + (next[slot] ?? 0);
      next[slot] = offsets[rank] ?? 0;
    }
    const postings = new Uint32Array(pairs.length / 2);
    for (let index = 0; index < pairs.length; index += 2) {
      const slot = pairs[index] ?? 0;
      const place = next[slot] ?? 0;
      postings[place] = pairs[index + 1] ?? 0;
      next[slot] = place + 1;
    }
    const column = (name: 'file' | 'start' | 'end' | 'size'): Uint32Array =>
      new Uint32Array(this.#chunks.map((chunk) => chunk[name]));
    return {
      names: this.#names,
      notes: this.#notes,
      chunkFiles: column('file'),
      chunkStarts: column('start'),
      chunkEnds: column('end'),
      chunkSizes: column('size'),
      terms,
      offsets,
      postings,
    };
  }
}

/** A segment, with the place in the listing of each of its files: -1 for one that has changed or gone. */
export interface Part {
  segment: Segment;
  files: Int32Array;
}

/** One segment with the live files of these. No file is read. */
export function mergeParts(parts: Part[]): Segment {
  const writer = new SegmentWriter();
  for (const { segment, files } of parts) {
    const renumbered = new Int32Array(segment.chunkFiles.length).fill(-1);
    let chunk = 0;
    for (const [file, name] of segment.names.entries()) {
      const isLive = files[file] !== -1;
      if (isLive) writer.addFile(name, segment.notes[file] ?? '');
      for (; segment.chunkFiles[chunk] === file; chunk++) {
        if (!isLive) continue;
        const { chunkStarts, chunkEnds, chunkSizes } = segment;
        renumbered[chunk] = writer.addChunk(chunkStarts[chunk] ?? 0, chunkEnds[chunk] ?? 0, chunkSizes[chunk] ?? 0);
      }
    }
    for (const [rank, term] of segment.terms.entries()) {
      let slot: number | undefined;
      for (const posting of segment.postings.subarray(segment.offsets[rank], segment.offsets[rank + 1])) {
        const target = renumbered[posting >>> COUNT_BITS] ?? -1;
        if (target >= 0) writer.post((slot ??= writer.slotOf(term)), target, posting & MAX_COUNT);
      }
    }
  }
  return writer.finish();
}
