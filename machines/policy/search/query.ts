import type { Catalog } from './catalog.ts';
import type { FileKind } from './file-kinds.ts';
import { SEARCH_LIMITS } from './limits.ts';
import { referencesIn, type Reference } from './references.ts';
import { bothEnds, isFiller, isShortTask } from './task-text.ts';
import { definitionTerm, partsOf, stemTerm, termsOf, wordsOf } from './terms.ts';

export interface QueryTerm {
  term: number;
  /** The first word that gave it. */
  word: string;
  count: number;
  isInTitle: boolean;
}

export interface Query {
  words: QueryTerm[];
  /** Each word, as the name of a definition. */
  names: QueryTerm[];
  /** Quoted texts, to be found as they are. */
  phrases: string[];
  references: Reference[];
  /** The kinds of file that a short task asks for. */
  kinds: FileKind[];
  isShort: boolean;
}

const QUOTED =
  /(?<![\w'"`])(?:'([^'\n]{3,120})'|"([^"\n]{3,120})"|`([^`\n]{3,120})`)(?![\w'"`])|[“‘«「]([^”’»」\n]{2,120})[”’»」]/g;
const KIND_WORDS: [FileKind, RegExp][] = [
  ['prose', /\b(?:docs?|documentation|readme|changelog|typos?|spelling|guide)\b|文档/i],
  ['test', /\b(?:tests?|specs?)\b|测试/i],
  ['config', /\b(?:bump|dependenc(?:y|ies)|workflow|CI|config(?:uration)? file)\b/i],
  ['example', /\b(?:examples?|demo|benchmarks?)\b/i],
];

function tally(words: { word: string; isInTitle: boolean }[], termsFor: (word: string) => number[]): QueryTerm[] {
  const terms = new Map<number, QueryTerm>();
  const known = new Map<string, number[]>();
  for (const { word, isInTitle } of words) {
    if (!known.has(word)) known.set(word, termsFor(word));
    for (const term of known.get(word) ?? []) {
      const entry = terms.get(term) ?? { term, word, count: 0, isInTitle };
      entry.count++;
      terms.set(term, entry);
    }
  }
  return [...terms.values()];
}

export function queryOf(catalog: Catalog, task: string): Query {
  const text = bothEnds(task, SEARCH_LIMITS.queryChars)
    .replace(/<!--[^]*?-->/g, '')
    .trim();
  const isShort = isShortTask(text);
  const title = (text.split('\n', 1)[0] ?? '').slice(0, SEARCH_LIMITS.shortTaskChars);
  const titleWords = wordsOf(title).length;
  const words = wordsOf(text)
    .map((word, index) => ({ word, isInTitle: index < titleWords }))
    .filter(({ word }) => !isFiller(word));
  const filler = (word: string): number[] => partsOf(word).filter(isFiller).map(stemTerm);
  const phrases = [...text.matchAll(QUOTED)].map((match) => match.slice(1).join(''));
  return {
    words: tally(words, (word) => termsOf(word).filter((term) => !filler(word).includes(term))),
    names: tally(words, (word) => [definitionTerm(word)]),
    phrases: [...new Set(phrases)].filter((phrase) => isShort || phrase.includes(' ')).slice(0, SEARCH_LIMITS.phrases),
    references: referencesIn(catalog, task),
    kinds: isShort ? KIND_WORDS.filter(([, words]) => words.test(title)).map(([kind]) => kind) : [],
    isShort,
  };
}
