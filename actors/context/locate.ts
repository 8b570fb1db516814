import { stemOf } from '../../machines/policy/layout.ts';
import type { View } from './view.ts';

/** Of the files that the index gives for a symbol, those that are read to find it whole. */
const READ_FILES = 200;

/** Whether each path ends a listed one, and whether each symbol stands as a whole word in some file. Needs the index. */
export function locate(
  view: View,
  names: { paths: string[]; symbols: string[] },
): { paths: boolean[]; symbols: boolean[] } {
  function hasPath(name: string): boolean {
    const file = name.replace(/^\.\//, '');
    const folder = `${file.replace(/\/$/, '')}/`;
    return (
      view.layout.has(file) ||
      view.layout.paths.some((other) => other.startsWith(folder)) ||
      view.layout.withStem(stemOf(file)).some((other) => other.endsWith(`/${file}`))
    );
  }
  function hasSymbol(name: string): boolean {
    const word = name.match(/[\p{L}\p{N}_]+/gu)?.at(-1);
    if (word === undefined) return false;
    const whole = new RegExp(String.raw`(?<![\p{L}\p{N}_])${word}(?![\p{L}\p{N}_])`, 'u');
    return view.survey
      .filesWith(word)
      .slice(0, READ_FILES)
      .some((file) => whole.test(view.text(file) ?? ''));
  }
  return { paths: names.paths.map(hasPath), symbols: names.symbols.map(hasSymbol) };
}
