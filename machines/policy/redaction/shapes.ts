export const MARKER = '[REDACTED]';

/** The lengths, in characters, that decide what is a secret. */
export const LENGTHS = {
  /** Under a name that says it is a secret. */
  named: 4,
  namedNumber: 6,
  /** Random-looking, in a `.env` file; also the least piece of a secret that is recognised. */
  piece: 8,
  /** Of any look, in a `.env` file; also the piece of a random-looking secret that is always removed. */
  unexplained: 12,
  /** Random-looking, in the environment; also the piece of a secret that is removed whatever it looks like. */
  telling: 16,
  /** A text this long may have been cut without a mark. */
  cutText: 200,
} as const;

export type Span = [start: number, end: number];

const WORD = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const UNSPEAKABLE = /[^aeiouy\d]{6}|^[^aeiouy\d]{5}$/i;
const UNUSUAL = /[^\p{L}\d\s_.,:/@'-]/u;

/** As opposed to words that a person put together, such as `us-east-1` or `getAccessToken`. */
export function looksRandom(text: string): boolean {
  if (new Set(text).size <= 2) return false;
  const words = text.match(WORD) ?? [];
  const joints = words.length - (text.match(/[A-Za-z\d]+/g)?.length ?? 0);
  if (words.some((word) => UNSPEAKABLE.test(word))) return true;
  return joints * 5 > text.length || (joints > 0 && /\d/.test(text) && UNUSUAL.test(text));
}

/** In order, with those that touch joined. */
export function mergeSpans(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}
