import { SEARCH_LIMITS } from './limits.ts';
import { isFiller, isTaskWord, type Line } from './task-text.ts';
import { termsOf, wordsOf } from './terms.ts';

/** Text of the task that some file may hold as it is. */
export interface Phrase {
  text: string;
  terms: number[];
  /** The writer quoted it. Otherwise it is a piece of a message. */
  isQuoted: boolean;
}

const QUOTED =
  /(?<![\w'"`])(?:'([^'\n]{3,120})'|"([^"\n]{3,120})"|`([^`\n]{3,120})`)(?![\w'"`])|[“‘«「]([^”’»」\n]{2,120})[”’»」]/g;
const MESSAGE = /error|warn|exception|["']/i;
const TYPO = /^(?:typos?|spelling|misspel\w+)$/i;
const PLACE = /^(?:docs?|documentation|comments?|messages?)$/i;
/** A message has values filled in, so it is sought in overlapping pieces. */
const PIECE = { words: 4, step: 2, leastChars: 18 };

function piecesOf(line: string): string[] {
  const words = line.trim().split(/\s+/);
  const pieces: string[] = [];
  for (let start = 0; start + PIECE.words <= words.length; start += PIECE.step) {
    pieces.push(words.slice(start, start + PIECE.words).join(' '));
  }
  return pieces.filter(({ length }) => length >= PIECE.leastChars && length <= SEARCH_LIMITS.definitionChars);
}

/** "Fix the typo recieve" quotes a word, with no marks. */
function misspelt(lines: Line[]): string[] {
  const words = lines.flatMap(({ text }) => wordsOf(text));
  if (!words.some((word) => TYPO.test(word))) return [];
  return words.filter((word) => !(isFiller(word) || isTaskWord(word) || TYPO.test(word) || PLACE.test(word)));
}

export function phrasesIn(lines: Line[], isShort: boolean): Phrase[] {
  const marked = lines.flatMap(({ text }) => [...text.matchAll(QUOTED)].map((match) => match.slice(1).join('')));
  // In a long task, one quoted word is a word like the others.
  const quoted = isShort ? (marked.length > 0 ? marked : misspelt(lines)) : marked.filter((text) => /\W/.test(text));
  const pieces = lines
    .filter(({ text, kind }) => kind !== 'frame' && MESSAGE.test(text))
    .flatMap(({ text }) => piecesOf(text));
  const phrases = (texts: string[], isQuoted: boolean): Phrase[] =>
    [...new Set(texts)]
      .slice(0, SEARCH_LIMITS.phrases)
      .map((text) => ({ text, terms: wordsOf(text).flatMap((word) => termsOf(word)), isQuoted }));
  return [...phrases(quoted, true), ...phrases(pieces, false)].filter(({ terms }) => terms.length > 0);
}
