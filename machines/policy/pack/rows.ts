/** The characters that rows take when each has a line break. */
export function sizeOf(rows: string[]): number {
  return rows.reduce((sum, row) => sum + row.length + 1, 0);
}

/** The first rows, whole, and then `rest` for those that did not fit. All of it takes at most `chars`. */
export function fitRows(rows: string[], chars: number, rest = (left: number): string => `(${left} more)`): string[] {
  if (sizeOf(rows) <= chars) return rows;
  let left = chars - rest(rows.length).length - 1;
  if (left < 0) return [];
  const kept = rows.slice(
    0,
    rows.findIndex((row) => (left -= row.length + 1) < 0),
  );
  return [...kept, rest(rows.length - kept.length)];
}

/** For a phrase of ours or of a tool's, on one line. A line of a file is never cut. */
export function shorten(text: string, chars: number): string {
  const line = text
    .slice(0, chars * 2)
    .replaceAll(/\s+/g, ' ')
    .trim();
  return line.length <= chars ? line : `${line.slice(0, chars - 1).replace(/\p{Surrogate}$/u, '')}…`;
}

/** Empty where no row fits. */
export function section(title: string, rows: string[], chars: number, rest?: (left: number) => string): string[] {
  const heading = ['', `## ${title}`];
  const kept = fitRows(rows, chars - sizeOf(heading), rest);
  return kept.length === 0 || (kept.length === 1 && kept[0] !== rows[0]) ? [] : [...heading, ...kept];
}

export function linesOf(text: string): string[] {
  return text.replace(/\r?\n$/, '').split(/\r?\n/);
}

export const WITHHELD_LINE = '(secret)';

/**
 * Leaves out each line that redaction alters, and never grows. An agent that saw a placeholder inside a line of code
 * might write it back to the file.
 */
export function withoutSecretLines(text: string, redacted: string): string {
  if (text === redacted) return text;
  const clean = new Set(redacted.split('\n'));
  const hide = (line: string): string => `${/^\d+: /.exec(line)?.[0] ?? ''}${WITHHELD_LINE}`.slice(0, line.length);
  return text
    .split('\n')
    .map((line) => (clean.has(line) ? line : hide(line)))
    .join('\n');
}
