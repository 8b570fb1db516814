import { stripVTControlCharacters } from 'node:util';
import type { Colors } from 'picocolors/types.js';
import type { Figure } from '../index.ts';

/** Two cells: a number is never shown without how it came to be known. */
export function figure(
  { value, provenance }: Figure,
  { dim }: Colors,
  unit: (value: number) => string = String,
): string[] {
  return [value === null ? '-' : unit(value), dim(provenance)];
}

export function size(bytes: number): string {
  return bytes < 1024 ** 2 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

/** Indented lines with their cells in columns. The second column holds numbers. */
export function table(rows: string[][]): string[] {
  const widthOf = (cell = ''): number => stripVTControlCharacters(cell).length;
  return rows.map((row) => {
    const cells = row.map((cell, column) => {
      const gap = ' '.repeat(Math.max(...rows.map((other) => widthOf(other[column]))) - widthOf(cell));
      return column === 1 ? gap + cell : cell + gap;
    });
    return `  ${cells.join('  ')}`.trimEnd();
  });
}
