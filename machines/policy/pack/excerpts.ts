import type { LineRange } from '../../contracts/search.ts';

export interface Source {
  path: string;
  /** Empty for a file that cannot be shown. */
  lines: string[];
  /** Best first. */
  ranges: LineRange[];
}

/** A longer line is data or minified code, and would crowd out everything else. */
export const LINE_CHARS = 500;
/** Of the space, for one range: of the best file, and of any other. */
const [LEADING_SHARE, SHARE] = [0.4, 0.2];
/** A file's next range is worth as much as the first range of the file this many places further down. */
const PLACES_PER_RANGE = 2;
const HEAD_LINES = 40;
const FEWEST_CHARS = 200;

const numbered = (line: string, number: number): string => `${number}: ${line}`;
const heading = (path: string, start: number, end: number): string => `### ${path}:${start}-${end}`;

/** The ranges first, then the file's head and the whole of it, where there is room. */
function wishesOf(sources: Source[]): (LineRange & { place: number })[] {
  const wishes = sources.flatMap(({ lines, ranges }, place) => {
    const whole = { start: 1, end: lines.length };
    const wanted = ranges.length > 0 ? ranges : [{ start: 1, end: HEAD_LINES }];
    const rest = place === 0 || lines.length <= HEAD_LINES ? [whole] : [];
    return [...wanted, ...rest].map((range, index) => ({ ...range, place, order: place + index * PLACES_PER_RANGE }));
  });
  return wishes.sort((a, b) => a.order - b.order);
}

/** Whole lines, each run of them under its `path:start-end`. With their line breaks they take at most `chars`. */
export function excerptsOf(sources: Source[], chars: number): Map<string, string[]> {
  const chosen = sources.map(() => new Set<number>());
  let left = chars;
  for (const { start, end, place } of wishesOf(sources)) {
    const [source, taken] = [sources[place], chosen[place]];
    if (!source || !taken || left < FEWEST_CHARS) continue;
    const { path, lines } = source;
    const headingChars = heading(path, lines.length, lines.length).length + 1;
    let allowed = Math.min(left, chars * (place === 0 ? LEADING_SHARE : SHARE));
    for (let number = Math.max(1, start); number <= Math.min(end, lines.length); number++) {
      const line = lines[number - 1] ?? '';
      if (taken.has(number) || line.length > LINE_CHARS) continue;
      const cost = numbered(line, number).length + 1 + (taken.has(number - 1) ? 0 : headingChars);
      if (cost > allowed) break;
      [allowed, left] = [allowed - cost, left - cost];
      taken.add(number);
    }
  }
  const shown = sources.map(
    ({ path, lines }, place) => [path, render(path, lines, chosen[place] ?? new Set())] as const,
  );
  return new Map(shown.filter(([, rows]) => rows.length > 0));
}

function render(path: string, lines: string[], taken: Set<number>): string[] {
  return [...taken]
    .sort((a, b) => a - b)
    .flatMap((number) => {
      const line = numbered(lines[number - 1] ?? '', number);
      if (taken.has(number - 1)) return [line];
      let end = number;
      while (taken.has(end + 1)) end++;
      return [heading(path, number, end), line];
    });
}
