import { chunkStarts } from './chunks.ts';
import { definitionsIn } from './definitions.ts';
import { kindOf } from './file-kinds.ts';
import { SEARCH_LIMITS } from './limits.ts';
import { SegmentWriter, type Segment } from './segment.ts';
import { definitionTerm, eachWord, inDefinition, stemTerm, termsOf } from './terms.ts';

/** Counts the terms of files, chunk by chunk. */
export class Indexer {
  readonly #writer = new SegmentWriter();
  readonly #wanted: ReadonlySet<number> | undefined;
  /** Splitting and stemming cost far more than a look-up, so each word pays once. */
  readonly #words = new Map<number, { length: number; size: number; slots: number[] }>();
  readonly #stems = new Map<string, number>();
  /** Of the chunk in hand: the count in each slot, the slots that have one, and the sum. */
  readonly #counts: number[] = [];
  readonly #counted: number[] = [];
  #size = 0;

  /** With `wanted`, no other term is kept. */
  constructor(wanted?: ReadonlySet<number>) {
    this.#wanted = wanted;
  }

  /** A file without text, or a minified one, is still noted, so that it is not read again. */
  add(path: string, note: string, text: string | undefined): void {
    this.#writer.addFile(path, note);
    if (!text) return;
    const kind = kindOf(path);
    const isData = kind === 'config' || kind === 'generated';
    const lines = (isData ? text.slice(0, SEARCH_LIMITS.dataChars) : text).split('\n');
    if (kind !== 'prose' && text.length / lines.length > SEARCH_LIMITS.minifiedLineChars) return;
    if (lines.at(-1) === '') lines.pop();
    const definitions = definitionsIn(path, lines);
    const starts = chunkStarts(lines, definitions, kind === 'prose');
    let [next, offset] = [0, 0];
    for (const [index, start] of starts.entries()) {
      const end = (starts[index + 1] ?? lines.length + 1) - 1;
      const from = offset;
      for (let line = start; line <= end; line++) offset += (lines[line - 1]?.length ?? 0) + 1;
      eachWord(text.slice(from, offset), this.#countWord);
      for (let definition; (definition = definitions[next]) && definition.start <= end; next++) {
        const parts = termsOf(definition.name, this.#stem).map(inDefinition);
        this.#count(this.#slotsOf([definitionTerm(definition.name), ...parts]));
      }
      this.#endChunk(start, end);
    }
  }

  finish(): Segment {
    return this.#writer.finish();
  }

  readonly #stem = (part: string): number => {
    let term = this.#stems.get(part);
    if (term === undefined) this.#stems.set(part, (term = stemTerm(part)));
    return term;
  };

  readonly #countWord = (key: number, start: number, end: number, text: string): void => {
    let word = this.#words.get(key);
    if (word?.length !== end - start) {
      const terms = termsOf(text.slice(start, end), this.#stem);
      this.#words.set(key, (word = { length: end - start, size: terms.length, slots: this.#slotsOf(terms) }));
    }
    this.#size += word.size;
    this.#count(word.slots);
  };

  #slotsOf(terms: number[]): number[] {
    const slots: number[] = [];
    for (const term of terms) {
      if (this.#wanted && !this.#wanted.has(term)) continue;
      const slot = this.#writer.slotOf(term);
      if (slot === this.#counts.length) this.#counts.push(0);
      slots.push(slot);
    }
    return slots;
  }

  #count(slots: number[]): void {
    for (const slot of slots) {
      const count = this.#counts[slot] ?? 0;
      if (count === 0) this.#counted.push(slot);
      this.#counts[slot] = count + 1;
    }
  }

  #endChunk(start: number, end: number): void {
    const chunk = this.#writer.addChunk(start, end, this.#size);
    for (const slot of this.#counted) {
      this.#writer.post(slot, chunk, this.#counts[slot] ?? 0);
      this.#counts[slot] = 0;
    }
    this.#counted.length = 0;
    this.#size = 0;
  }
}
