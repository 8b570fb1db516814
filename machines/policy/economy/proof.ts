import { weigh } from './evidence.ts';
import { plainOf, readMark, splitLines } from './lines.ts';

/**
 * Reads a compacted text back against the raw one, knowing nothing of how it was made or of what counts as noise.
 * Undefined when every line is either there, whole and in order, or inside a marked range and no evidence.
 */
export function lossIn(raw: string, compacted: string): string | undefined {
  const lines = splitLines(raw);
  const weights = weigh(lines.map(plainOf));
  const lookalike = lines.findIndex((line) => readMark(line));
  if (lookalike >= 0) return `line ${lookalike + 1} cannot be told from a mark`;
  let next = 0;
  for (const line of splitLines(compacted)) {
    const mark = readMark(line);
    if (!mark) {
      if (line !== lines[next++]) return `line ${next} is missing or altered`;
      continue;
    }
    if (mark.start !== next + 1 || mark.end < mark.start || mark.end >= lines.length)
      return `the mark for lines ${mark.start}-${mark.end} is out of place`;
    for (; next < mark.end; next++) {
      const isStillThere = weights[next] === 'line' && lines[next] === lines[mark.end];
      if (weights[next] !== 'none' && !isStillThere) return `line ${next + 1} is evidence`;
    }
  }
  return next === lines.length ? undefined : `line ${next + 1} is missing or altered`;
}
