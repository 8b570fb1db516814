import type { Definition } from '../../contracts/search.ts';
import { SEARCH_LIMITS } from './limits.ts';

const PREAMBLE = /^\s*(?:\/[/*]|\*|#|@|--|\[\w)/;
const HEADING = /^#{1,4} /;

/** The first lines of a file's function-sized parts, which together cover it. */
export function chunkStarts(lines: string[], definitions: Definition[], isProse: boolean): number[] {
  const { least, most } = SEARCH_LIMITS.chunkLines;
  const starts = [1];
  let last = 1;
  const cutAt = (line: number): void => {
    const pieces = Math.ceil((line - last) / most);
    for (let piece = 1; piece < pieces; piece++) starts.push(last + Math.round(((line - last) * piece) / pieces));
    if (line <= lines.length) starts.push(line);
    last = line;
  };

  if (isProse) {
    for (const [index, line] of lines.entries()) if (index + 1 - last >= least && HEADING.test(line)) cutAt(index + 1);
  }
  for (const { start, end } of definitions) {
    let line = start;
    while (line > last && PREAMBLE.test(lines[line - 2] ?? '')) line--;
    // Short definitions share a chunk; a longer one has its own.
    if (line - last >= (end - line >= least ? 2 : least)) cutAt(line);
  }
  cutAt(lines.length + 1);
  return starts;
}
