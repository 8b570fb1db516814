import { groupBy } from '../group-by.ts';
import { count } from '../wording.ts';

const DEPTH = 3;
const SIBLINGS = 8;

/** The top folders with their sizes, opened along the way to the files in `focus`. */
export function folderOutline(paths: string[], focus: string[]): string[] {
  function rowsUnder(prefix: string, inside: string[], depth: number): string[] {
    const nested = inside.filter((file) => file.includes('/', prefix.length));
    const folders = groupBy(nested, (file) => file.slice(0, file.indexOf('/', prefix.length) + 1));
    const isInFocus = (folder: string): boolean => focus.some((file) => file.startsWith(folder));
    return [...folders]
      .sort(([a, left], [b, right]) => Number(isInFocus(b)) - Number(isInFocus(a)) || right.length - left.length)
      .slice(0, SIBLINGS)
      .flatMap(([folder, files]) => [
        `${'  '.repeat(depth)}- ${folder} (${count(files.length, 'file')})`,
        ...(isInFocus(folder) && depth + 1 < DEPTH ? rowsUnder(folder, files, depth + 1) : []),
      ]);
  }
  return rowsUnder('', paths, 0);
}
