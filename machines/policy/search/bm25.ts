/** One value for each file, chunk or commit. */
export type Column = Float32Array;

export function add(column: Column, index: number, value: number): void {
  column[index] = (column[index] ?? 0) + value;
}

export function raise(column: Column, index: number, value: number): void {
  if (value > (column[index] ?? 0)) column[index] = value;
}

export function rarity(holders: number, all: number): number {
  return Math.log(1 + (Math.max(0, all - holders) + 0.5) / (holders + 0.5));
}

export interface Curve {
  /** BM25's k1 and b. */
  halfway: number;
  sizeShare: number;
}

/** From 0 to 1: what `count` uses of a term say, in a text of this size against the mean. */
export function saturate(count: number, relativeSize: number, { halfway, sizeShare }: Curve): number {
  return count / (count + halfway * (1 - sizeShare + sizeShare * relativeSize));
}

/** Scales a column so that the best source file has 1. Another kind of file may have somewhat more. */
export function scaled(column: Column, isSource: Column): Column {
  let [ofSource, ofAll] = [0, 0];
  for (let file = 0; file < column.length; file++) {
    const value = column[file] ?? 0;
    if (value > ofAll) ofAll = value;
    if (value > ofSource && isSource[file]) ofSource = value;
  }
  const unit = Math.max(ofSource, ofAll / 4) || 1;
  for (let file = 0; file < column.length; file++) column[file] = Math.min((column[file] ?? 0) / unit, 1.5);
  return column;
}
