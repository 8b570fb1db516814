import { escapeRegExp } from '../escape-regexp.ts';
import { LENGTHS, looksRandom, type Span } from './shapes.ts';

const { piece: PIECE, telling: TELLING } = LENGTHS;
const ARMOUR = /-----(?:BEGIN|END) [A-Z\d ]{1,60}-----/g;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };
const HASH_BASE = 31;
const HASH_BITS = 20;

/** Inside longer data a secret starts at any of three offsets. Only the characters that it alone decides are kept. */
function inBase64(secret: string): string[] {
  const bytes = Buffer.byteLength(secret);
  return [0, 1, 2].flatMap((offset) => {
    const data = Buffer.from(' '.repeat(offset) + secret);
    const own = [Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes) * 4) / 3)];
    return [data.toString('base64').slice(...own), data.toString('base64url').slice(...own)];
  });
}

function formsOf(secret: string): string[] {
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  const inAscii = (text: string): string =>
    text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const bare = secret.replace(ARMOUR, '\n');
  const lines = bare.split(/[\r\n]+|(?<=^|[\w=+/]{16})\\n/).map((line) => line.trim());
  const written = lines.flatMap((line) => {
    if (lines.length > 1 && line.length < PIECE && !looksRandom(line)) return [];
    const whole = Buffer.from(line).toString();
    return [
      line,
      inJson(line),
      inJson(inJson(line)),
      inAscii(inJson(line)),
      line.replace(/['\\]/g, '\\$&'),
      line.replace(/[&<>"']/g, (sign) => ENTITIES[sign] ?? sign),
      encodeURI(whole),
      encodeURIComponent(whole),
      new URLSearchParams({ '': whole }).toString().slice(1),
    ];
  });
  const encoded = [...inBase64(secret), Buffer.from(secret).toString('hex')];
  return [...written, ...encoded.filter((form) => form.length >= PIECE)].filter((form) => form.length >= LENGTHS.named);
}

/** Calls `visit` with a hash of each stretch of `PIECE` characters. */
function forEachPiece(text: string, visit: (slot: number, start: number) => void): void {
  let weight = 1;
  for (let power = 0; power < PIECE; power++) weight = Math.imul(weight, HASH_BASE);
  for (let hash = 0, at = 0; at < text.length; at++) {
    const leaving = at < PIECE ? 0 : Math.imul(text.charCodeAt(at - PIECE), weight);
    hash = (Math.imul(hash, HASH_BASE) + text.charCodeAt(at) - leaving) | 0;
    if (at >= PIECE - 1) visit(Math.imul(hash, 0x9e3779b1) >>> (32 - HASH_BITS), at - PIECE + 1);
  }
}

/** A short word or number counts only where it stands alone. */
function asPattern(form: string): string {
  const escaped = escapeRegExp(form);
  if (/^\d+$/.test(form)) return `(?<!\\d)${escaped}(?!\\d)`;
  return /^[A-Za-z][a-z]+$/.test(form) ? `(?<!(?<!\\\\)[A-Za-z])${escaped}(?![a-z])` : escaped;
}

/** Beside an ellipsis, or at the end of a long text, which a limit may have cut. */
function isCut(text: string, [start, end]: Span): boolean {
  if (end === text.length && start > LENGTHS.cutText) return true;
  return (
    /^['"]?(?:\.{3}|…)/.test(text.slice(end, end + 4)) || /\.{3}$|…$/.test(text.slice(Math.max(0, start - 3), start))
  );
}

/**
 * Finds known secrets, and pieces of them, in one pass. Pieces are what is left of a secret
 * that a test runner has truncated, wrapped or split over the lines of a diff.
 */
export function literalFinder(secrets: string[]): (text: string) => Span[] {
  if (secrets.length === 0) return () => [];
  const forms = new Set([...new Set(secrets)].flatMap(formsOf));
  /** With whether each is part of something that looks random. */
  const pieces = new Map<string, boolean>();
  const mayBePiece = new Uint8Array(2 ** HASH_BITS);
  for (const form of forms) {
    const isRandom = looksRandom(form);
    forEachPiece(form, (slot, start) => {
      mayBePiece[slot] = 1;
      const piece = form.slice(start, start + PIECE);
      pieces.set(piece, isRandom || pieces.get(piece) === true);
    });
  }
  const short = [...forms].filter((form) => form.length < PIECE).sort((a, b) => b.length - a.length);
  const shortPattern = new RegExp(short.map(asPattern).join('|') || '(?!)', 'g');

  const holdsWholeForm = (run: string): boolean => {
    for (let start = 0; start + PIECE <= run.length; start++) {
      for (let end = start + PIECE; end <= run.length; end++) if (forms.has(run.slice(start, end))) return true;
    }
    return false;
  };

  return (text) => {
    const runs: Span[] = [];
    forEachPiece(text, (slot, start) => {
      if (!mayBePiece[slot] || !pieces.has(text.slice(start, start + PIECE))) return;
      const last = runs.at(-1);
      if (last && start <= last[1]) last[1] = start + PIECE;
      else runs.push([start, start + PIECE]);
    });
    // A short piece that reads as a word is probably just that word.
    const telling = runs.filter(([start, end]) => {
      if (end - start >= TELLING) return true;
      const run = text.slice(start, end);
      const isOfRandom = run.length >= LENGTHS.unexplained && pieces.get(run.slice(-PIECE));
      return isOfRandom || isCut(text, [start, end]) || looksRandom(run) || holdsWholeForm(run);
    });
    return [
      ...telling,
      ...[...text.matchAll(shortPattern)].map(({ 0: form, index }): Span => [index, index + form.length]),
    ];
  };
}
