import { stripVTControlCharacters } from 'node:util';
import { SEARCH_LIMITS } from './limits.ts';

/** The start and the end of a text that is too long: a log gives its cause at one or the other. */
export function bothEnds(text: string, chars: number): string {
  const ends = text.length > 2 * chars ? `${text.slice(0, chars)}\n${text.slice(-chars)}` : text;
  return stripVTControlCharacters(ends)
    .replace(/^\uFEFF/, '')
    .replaceAll('\r\n', '\n')
    .trim();
}

export interface Line {
  text: string;
  /** `pasted` is code or output, as opposed to what the writer says. */
  kind: 'said' | 'pasted' | 'frame';
}

const FENCE = /^\s*(?:```|~~~)/;
const PASTED = /^(?: {4}|\t|>>> |\.\.\. |\$ |In \[|Out\[)/;
const FRAME = /^\s*(?:at .*:\d|File ")/;
const TEMPLATE_HINT = /<!--[^]{0,2000}?-->/g;

/** The lines that are read of a task, without the hints that an issue template leaves. */
export function linesOfTask(task: string): Line[] {
  let isFenced = false;
  const lines = bothEnds(task, SEARCH_LIMITS.queryChars).replace(TEMPLATE_HINT, '').trim().split('\n');
  return lines.map((text) => {
    if (FENCE.test(text) && text.split('```').length < 3) isFenced = !isFenced;
    return { text, kind: FRAME.test(text) ? 'frame' : isFenced || PASTED.test(text) ? 'pasted' : 'said' };
  });
}

export function isShortTask(text: string): boolean {
  return bothEnds(text, SEARCH_LIMITS.queryChars).length <= SEARCH_LIMITS.shortTaskChars;
}

const FILLER: ReadonlySet<string> = new Set(
  `a about above actual actually after again all also am an and any are as at be because been before behavior behaviour
  being below between both bug but by can cannot could describe description did didn do does doesn doing don during each
  etc example expect expected few fix fixed fixes following for from further had has have having he here hi how however
  i if in instead into is isn issue it its just like ll me might more most my need no nor not now of on once only or
  other our out over please problem re really reproduce same see seems she should since so some steps still such than
  thank thanks that the their them then there these they think this those through to too under until up us use used using
  ve very want was way we were what when where which while who why will with work works would you your`.split(/\s+/),
);

/** What tasks say of any code. */
const TASK_WORDS: ReadonlySet<string> = new Set(
  `add change check clean code correct create data default delete error file find get handle improve index init item list
  load log main make move name new number read refactor remove rename result return run set show start stop string
  support test text time type update value version word write`.split(/\s+/),
);

export function isTaskWord(word: string): boolean {
  return TASK_WORDS.has(word.toLowerCase());
}

/** English that says nothing of where to look. Code is mostly English, so other languages' filler matches little. */
export function isFiller(word: string): boolean {
  return FILLER.has(word.toLowerCase());
}
