// What `ues` shows an agent has placeholders for secrets. Written back, one would destroy the value that it stands for.
import { linesOf, WITHHELD_LINE } from '../pack/rows.ts';
import { LENGTHS, looksRandom, MARKER } from '../redaction/shapes.ts';

export function mayHoldPlaceholder(text: string): boolean {
  return text.includes(WITHHELD_LINE) || text.includes(MARKER);
}

/** Whether `written` is `line`, or a part of it, with the marker in place of something that looks like a secret. */
function hidesValueOf(written: string, line: string): boolean {
  const [before = '', after = ''] = written.split(MARKER);
  const start = before === '' ? -1 : line.indexOf(before);
  if (start < 0) return false;
  const rest = line.slice(start + before.length);
  const value = after === '' ? rest.trim() : rest.slice(0, Math.max(0, rest.indexOf(after)));
  return value.length >= LENGTHS.piece && !/[\s()]/.test(value) && looksRandom(value);
}

/** The placeholder that `text` would put into a file that now holds `present`. Code may mention one all the same. */
export function placeholderIn(text: string, present: string): string | undefined {
  const lines = linesOf(present).map((line) => line.trim());
  const suspects = linesOf(text)
    .map((line) => line.replace(/^\d+: /, '').trim())
    .filter((line) => mayHoldPlaceholder(line) && !lines.includes(line));
  if (suspects.includes(WITHHELD_LINE)) return WITHHELD_LINE;
  const hides = (written: string): boolean =>
    written.includes(MARKER) && lines.some((line) => hidesValueOf(written, line));
  return suspects.some(hides) ? MARKER : undefined;
}
