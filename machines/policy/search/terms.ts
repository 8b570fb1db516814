// A term is the hash of a word's stem, of a whole identifier, or of a definition's name. No word itself is stored.
import { stemmer } from 'stemmer';
import { SEARCH_LIMITS } from './limits.ts';
import { isFiller } from './task-text.ts';

const FNV_OFFSET = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;

const PART = /\p{Lu}{2,}s?(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|[\p{L}\p{M}]+|\d{2,}/gu;
const ASCII_PART = /[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|\d{2,}/g;
const NOT_ASCII = /[^ -~]/;

const OTHER = 0;
const LETTER = 1;
/** Of a script that puts no spaces between its words. */
const UNSPACED = 2;
const ASCII_CLASSES = Uint8Array.from({ length: 128 }, (_, code) =>
  /\w/.test(String.fromCharCode(code)) ? LETTER : OTHER,
);

function classOf(code: number): number {
  if (code < 0x80) return ASCII_CLASSES[code] ?? OTHER;
  if (code < 0x2000) return code < 0xc0 ? OTHER : code >= 0xe00 && code < 0xf00 ? UNSPACED : LETTER;
  return code >= 0x3040 && code < 0xd7b0 ? UNSPACED : OTHER;
}

function hashOf(text: string): number {
  let hash = FNV_OFFSET;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), FNV_PRIME);
  return hash >>> 1;
}

export function partsOf(word: string): string[] {
  return word.match(NOT_ASCII.test(word) ? PART : ASCII_PART) ?? [];
}

export function stemTerm(part: string): number {
  return hashOf(stemmer(part));
}

/** The same for `fooBar`, `foo_bar` and `FooBar`. */
export function wholeTerm(word: string): number {
  return hashOf(`=${word.replaceAll('_', '').toLowerCase()}`);
}

export function definitionTerm(name: string): number {
  return hashOf(`:${name.replaceAll('_', '').toLowerCase()}`);
}

/** The same term, where it is part of a definition's name. */
export function inDefinition(term: number): number {
  return term ^ 0x2aaaaaaa;
}

/** The stem of each part and, where there is more to the word than one part, the whole word, which comes last. */
export function termsOf(word: string, stem: (part: string) => number = stemTerm): number[] {
  const parts = partsOf(word);
  const terms = parts.filter((part) => part.length > 1).map(stem);
  if (word.length > 1 && (parts.length !== 1 || /\d/.test(word))) terms.push(wholeTerm(word));
  return terms;
}

/** Without the parts that are filler. */
export function tellingTermsOf(word: string): number[] {
  const filler = partsOf(word).filter(isFiller).map(stemTerm);
  return termsOf(word).filter((term) => !filler.includes(term));
}

/** Visits each identifier or word, and each pair of characters in unspaced scripts. `key` is a hash of its text. */
export function eachWord(text: string, visit: (key: number, start: number, end: number, text: string) => void): void {
  for (let index = 0; index < text.length;) {
    const start = index;
    let code = text.charCodeAt(index);
    const kind = classOf(code);
    if (kind === LETTER) {
      let key = FNV_OFFSET;
      do key = Math.imul(key ^ code, FNV_PRIME);
      while (++index < text.length && classOf((code = text.charCodeAt(index))) === LETTER);
      if (index - start > 1 && index - start <= SEARCH_LIMITS.wordChars) visit(key, start, index, text);
    } else if (++index < text.length && kind === UNSPACED && classOf(text.charCodeAt(index)) === UNSPACED) {
      visit((code << 16) | text.charCodeAt(index), start, index + 1, text);
    }
  }
}

export function wordsOf(text: string): string[] {
  const words: string[] = [];
  eachWord(text, (_, start, end) => words.push(text.slice(start, end)));
  return words;
}
