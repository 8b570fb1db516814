import { stripVTControlCharacters } from 'node:util';
import { ECONOMY } from './bounds.ts';

/** Each with its own ending, so that they join to the text. A progress frame ends at a lone carriage return. */
export function splitLines(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
}

/** As a reader sees it. */
export function plainOf(line: string): string {
  return stripVTControlCharacters(line.slice(0, ECONOMY.lineChars)).trimEnd();
}

export function indentOf(plain: string): number {
  return plain.length - plain.trimStart().length;
}

/** Lines count from 1, and both ends are included. */
export interface Omission {
  start: number;
  end: number;
  what: string;
}

const MARK = /^\[ues: lines (\d+)-(\d+) left out: [^\]]+\]\n$/;

export const headerFor = (evidence: string): string => `[ues: shortened; the whole output is in ${evidence}]\n`;
export const markFor = ({ start, end, what }: Omission): string => `[ues: lines ${start}-${end} left out: ${what}]\n`;

export function readMark(line: string): { start: number; end: number } | undefined {
  const [, start, end] = MARK.exec(line) ?? [];
  return start === undefined ? undefined : { start: Number(start), end: Number(end) };
}
