import { count } from '../wording.ts';
import { MATERIAL } from './bounds.ts';

/** Sent whole or not at all. The lowest ranks get room first. */
export interface Row {
  text: string;
  rank: number;
}

export interface Fitted {
  text: string;
  kept: number;
  dropped: number;
}

/** Of a long text, one row from its end for every few from its start. */
const START_PER_END = 3;

const gapNote = (rows: number): string => `[${count(rows, 'row')} left out for room]`;

export function inOrder(texts: string[]): Row[] {
  return texts.map((text, rank) => ({ text, rank }));
}

export function fromBothEnds(texts: string[]): Row[] {
  return texts.map((text, at) => ({ text, rank: Math.min(at, (texts.length - at) * START_PER_END) }));
}

/** Every group gets its first row before any gets a second. */
export function inTurns(groups: string[][]): Row[] {
  return groups.flatMap(inOrder);
}

/** Rows of whole lines, each after the heading. A line that no row can hold is replaced by its length. */
export function blocksOf(lines: string[], heading?: string): string[] {
  const blocks: string[] = [];
  for (const whole of lines) {
    const line = whole.length > MATERIAL.rowChars ? `[a line of ${whole.length} characters left out]` : whole;
    const open = blocks.at(-1);
    if (open !== undefined && open.length + line.length < MATERIAL.rowChars) blocks[blocks.length - 1] += `\n${line}`;
    else blocks.push(heading === undefined ? line : `${heading}\n${line}`);
  }
  return blocks;
}

export function sentencesOf(line: string): string[] {
  return line.split(/(?<=[.!?;]) +(?=\P{Ll})|(?<=[。！？])/u);
}

/** Prose loses no line for its length: a long one is broken between sentences, then between words. */
export function proseRows(text: string): string[] {
  const piece = new RegExp(String.raw`.{1,${MATERIAL.rowChars / 2}}(?: |$)|.{1,${MATERIAL.rowChars / 2}}`, 'gsu');
  const broken = (sentence: string): string[] =>
    sentence.length > MATERIAL.rowChars ? (sentence.match(piece) ?? []) : [sentence];
  const lines = text.trim().split(/\r?\n/);
  return lines.flatMap((line) => (line.length > MATERIAL.rowChars ? sentencesOf(line).flatMap(broken) : [line]));
}

/** The best rows that fit, in their own order. With `isUnbroken`, the first that does not fit ends the choice. */
export function fitRows(rows: Row[], maxChars: number, isUnbroken = false): Fitted {
  if (rows.reduce((sum, { text }) => sum + text.length + 1, -1) <= maxChars)
    return { text: rows.map(({ text }) => text).join('\n'), kept: rows.length, dropped: 0 };
  const chosen = new Set<Row>();
  let room = maxChars - gapNote(rows.length).length;
  for (const row of rows.toSorted((a, b) => a.rank - b.rank)) {
    if (row.text.length < room) {
      chosen.add(row);
      room -= row.text.length + 1;
    } else if (isUnbroken) break;
  }
  const dropped = rows.length - chosen.size;
  const texts = rows.filter((row) => chosen.has(row)).map(({ text }) => text);
  const gap = isUnbroken ? rows.findIndex((row) => !chosen.has(row)) : texts.length;
  return { text: room < 0 ? '' : texts.toSpliced(gap, 0, gapNote(dropped)).join('\n'), kept: chosen.size, dropped };
}
