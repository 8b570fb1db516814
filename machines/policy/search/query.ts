import type { Catalog } from './catalog.ts';
import type { FileKind } from './file-kinds.ts';
import { SEARCH_LIMITS } from './limits.ts';
import { phrasesIn, type Phrase } from './phrases.ts';
import { referencesIn, type Reference } from './references.ts';
import { isFiller, isShortTask, linesOfTask, type Line } from './task-text.ts';
import { definitionTerm, tellingTermsOf, wholeTerm, wordsOf } from './terms.ts';

export interface QueryTerm {
  term: number;
  /** The first word that gave it. */
  word: string;
  /** How much the task makes of it; and the same, but less the later it first comes. */
  stress: number;
  weight: number;
  isQuoted: boolean;
  isCalled: boolean;
}

export interface Query {
  title: string;
  words: QueryTerm[];
  /** Each word, as the name of a definition. */
  names: QueryTerm[];
  /** Two or three words in a row, as one identifier. */
  compounds: QueryTerm[];
  phrases: Phrase[];
  references: Reference[];
  /** The kinds of file, besides source, that a short task asks for. */
  kinds: FileKind[];
  isShort: boolean;
}

type Zone = 'title' | 'quoted' | 'said' | 'pasted';

interface Use {
  word: string;
  zone: Zone;
  isQuoted: boolean;
  isCalled: boolean;
  /** In words, from the start. */
  position: number;
}

const KIND_WORDS: [FileKind, RegExp][] = [
  ['prose', /\b(?:docs?|documentation|readme|changelog|typos?|spelling|misspel\w+|guide)\b|文档|错别字/i],
  ['test', /\b(?:tests?|specs?)\b|测试/i],
  ['config', /\b(?:bump|dependenc(?:y|ies)|workflow|CI|config(?:uration)? file)\b/i],
  ['example', /\b(?:examples?|demo|benchmarks?)\b/i],
];
const VERSION_BUMP = /\b(?:bump|release|raise|set|update|change)\b.{0,30}\bversion\b|\bversion bump\b|\bbump to\b/i;
const MANIFESTS = ['package.json', 'pyproject.toml', 'Cargo.toml', 'setup.py', 'pom.xml', 'pubspec.yaml', 'mix.exs'];
/** Of an address, only a path into a repository has words of use. */
const NOISE = /!\[[^\]]{0,200}\]|<img[^>]{0,500}>|https?:\/\/(?:[^\s/]+\/[^\s/]+\/[^\s/]+\/blob\/[^\s/]+|\S+)/g;

function queryTermOf(term: number, entry: Use & Record<Zone, number>): QueryTerm {
  const { word, isQuoted, isCalled, position, title, quoted, said, pasted } = entry;
  const stress = (title > 0 ? 2.5 : 0) + Math.log1p(2 * quoted) + 0.7 * Math.log1p(said) + 0.35 * Math.log1p(pasted);
  return { term, word, stress, weight: stress * (0.3 + 50 / (50 + position)), isQuoted, isCalled };
}

/** The words, span by span. */
function usesIn(lines: Line[]): Use[][] {
  let position = 0;
  return lines.flatMap(({ text, kind }, number) => {
    const line = text.replace(NOISE, ' ');
    return (kind === 'said' ? line.split(/`+/) : [line]).map((span, index) => {
      const isQuoted = index % 2 === 1;
      const zone = isQuoted ? 'quoted' : kind === 'said' ? 'said' : 'pasted';
      const called = new Set(span.match(/\b\w+(?=\()/g));
      return wordsOf(span).map((word): Use => {
        // A first line as long as a paragraph is a title only as far as a title goes.
        const isTitle = ++position <= SEARCH_LIMITS.titleWords && number === 0;
        return {
          word,
          zone: isTitle ? 'title' : zone,
          isQuoted,
          isCalled: called.has(word),
          position,
        };
      });
    });
  });
}

function compoundsOf(span: Use[]): Use[] {
  return span.flatMap((use, index) =>
    [2, 3].flatMap((length) => {
      const words = span.slice(index, index + length).map(({ word }) => word);
      return use.zone === 'pasted' || words.length < length || words.some(isFiller)
        ? []
        : { ...use, word: words.join('_') };
    }),
  );
}

/** The weightiest terms of these words. */
function tally(uses: Use[], termsFor: (word: string) => number[]): QueryTerm[] {
  const entries = new Map<number, Use & Record<Zone, number>>();
  const known = new Map<string, number[]>();
  for (const use of uses) {
    const terms = known.get(use.word) ?? (isFiller(use.word) ? [] : termsFor(use.word));
    known.set(use.word, terms);
    for (const term of terms) {
      const entry = entries.get(term) ?? { ...use, title: 0, quoted: 0, said: 0, pasted: 0 };
      entry[use.zone]++;
      entry.isQuoted ||= use.isQuoted;
      entry.isCalled ||= use.isCalled;
      entries.set(term, entry);
    }
  }
  return [...entries]
    .map(([term, entry]) => queryTermOf(term, entry))
    .sort((a, b) => b.weight - a.weight)
    .slice(0, SEARCH_LIMITS.queryTerms);
}

export function queryOf(catalog: Catalog, task: string): Query {
  const lines = linesOfTask(task);
  const title = (lines[0]?.text ?? '').slice(0, SEARCH_LIMITS.shortTaskChars);
  const isShort = isShortTask(task);
  const spans = usesIn(lines);
  const words = tally(spans.flat(), tellingTermsOf);
  const known = new Set(words.map(({ term }) => term));
  const manifests = isShort && VERSION_BUMP.test(title) ? MANIFESTS.flatMap((path) => catalog.fileAt(path) ?? []) : [];
  const implied: Reference[] = manifests.map((file) => ({
    name: 'the version',
    files: [file],
    by: 'path',
    isSure: false,
  }));
  return {
    title,
    words,
    names: tally(spans.flat(), (word) => [definitionTerm(word)]),
    compounds: tally(spans.flatMap(compoundsOf), (word) => [wholeTerm(word)]).filter(({ term }) => !known.has(term)),
    phrases: phrasesIn(lines, isShort),
    references: [...referencesIn(catalog, task), ...implied],
    kinds: isShort ? KIND_WORDS.filter(([, pattern]) => pattern.test(title)).map(([kind]) => kind) : [],
    isShort,
  };
}
