import { isPlaceholder, isSecretName } from './names.ts';
import { patternSpans } from './patterns.ts';
import { LENGTHS, looksRandom, MARKER, mergeSpans, type Span } from './shapes.ts';

export type Finder = (text: string) => Span[];
export interface Finders {
  literals: Finder;
  library: Finder;
}

/** Raw, or as JSON and `util.inspect` write it. */
// oxlint-disable-next-line no-control-regex
const COLOUR_CODE = /(?:\x1b|\\{1,2}(?:u001[bB]|x1[bB]))\[[\d;:]{0,40}[A-Za-z]/g;
/** These end in a letter or digit, which would hide the start of a token from its pattern. */
const ESCAPED_GAP = /\\[nrt]|%(?:20|22|3[ADad])/g;
/** A marker can uncover a match beside it. Text that has not settled by then goes whole. */
const PASSES = 6;

function spansInPlain(text: string, { literals, library }: Finders): Span[] {
  const spaced = text.replace(ESCAPED_GAP, (escape) => ' '.repeat(escape.length));
  const views = spaced === text ? [text] : [text, spaced];
  const isInMarker = ([start, end]: Span): boolean =>
    end - start <= MARKER.length &&
    text.slice(Math.max(0, end - MARKER.length), start + MARKER.length).includes(MARKER);
  const spans = [literals(text), ...views.flatMap((view) => [library(view), patternSpans(view)])].flat();
  return mergeSpans(spans.filter((span) => !isInMarker(span)));
}

/** Where the secrets are, in order. Colour codes are looked through. */
export function secretSpans(text: string, finders: Finders): Span[] {
  const codes = [...text.matchAll(COLOUR_CODE)];
  if (codes.length === 0) return spansInPlain(text, finders);
  let next = 0;
  let shift = 0;
  const inText = (position: number): number => {
    for (let code = codes[next]; code && code.index <= position + shift; code = codes[++next]) shift += code[0].length;
    return position + shift;
  };
  const plain = text.replace(COLOUR_CODE, '');
  return spansInPlain(plain, finders).map(([start, end]) => [inText(start), inText(end - 1) + 1]);
}

export function redact(original: string, finders: Finders): string {
  let text = original;
  for (let pass = 0; pass < PASSES; pass++) {
    const spans = secretSpans(text, finders);
    if (spans.length === 0) return text;
    const kept = spans.map(([start], at) => text.slice(spans[at - 1]?.[1] ?? 0, start));
    text = [...kept, text.slice(spans.at(-1)?.[1])].join(MARKER);
  }
  return MARKER;
}

/** Every string of a JSON value, keys too. A random-looking string under a secret's name goes whole. */
export function redactValue<T>(value: T, finders: Finders): T {
  const visit = (item: unknown, name: string): unknown => {
    if (typeof item === 'string') {
      const isToken = item.length >= LENGTHS.piece && isSecretName(name) && !isPlaceholder(item) && looksRandom(item);
      return isToken ? MARKER : redact(item, finders);
    }
    if (Array.isArray(item)) return item.map((one) => visit(one, name));
    if (typeof item !== 'object' || item === null) return item;
    return Object.fromEntries(Object.entries(item).map(([key, one]) => [redact(key, finders), visit(one, key)]));
  };
  return visit(value, '') as T;
}
