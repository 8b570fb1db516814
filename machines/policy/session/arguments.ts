// A program's words, told apart as the program itself would: `-A` takes a value for `grep`, and none for `cat`.
import { literal, type Word } from '../scripts/words.ts';

export interface Arguments {
  operands: Word[];
  /** A cluster such as `-rn` is taken apart. */
  options: { name: string; value?: Word }[];
}

/** The letters that take a value. */
const LETTERS: [program: RegExp, letters: string][] = [
  [/^[ef]?grep$/, 'efmdDABC'],
  [/^rg$/, 'efgmtTdjrEMABC'],
  [/^(?:ag|ack)$/, 'mGABC'],
  [/^sed$/, 'ef'],
  [/^[gm]?awk$/, 'efvF'],
  [/^(?:perl|ruby)$/, 'eEIMr'],
  [/^(?:head|tail)$/, 'nc'],
  [/^(?:cut|paste)$/, 'dfcb'],
  [/^sort$/, 'tk'],
  [/^(?:diff|zip)$/, 'x'],
  [/^tar$/, 'C'],
  [/^(?:cp|mv|ln|install)$/, 'tmog'],
  [/^rsync$/, 'ef'],
  [/^scp$/, 'iPoF'],
  [/^git$/, 'CSG'],
];
const LONG =
  /^--(?:exclude(?:-dir)?|include|i?glob|ignore|type(?:-not)?|regexp|expression|max-(?:count|depth)|(?:after-|before-)?context|indent)$/;
const LONG_WITH_TWO = /^--arg(?:json)?$/;

export function argumentsOf(program: string, args: Word[]): Arguments {
  const letters = LETTERS.find(([name]) => name.test(program))?.[1] ?? '';
  const { operands, options }: Arguments = { operands: [], options: [] };
  const rest = args.values();
  for (const word of rest) {
    const [, long, attached] = /^(--[^=]+)(?:=([^]*))?$/.exec(word.text) ?? [];
    if (word.text === '--') operands.push(...rest);
    else if (!word.text.startsWith('-')) operands.push(word);
    else if (long) {
      if (LONG_WITH_TWO.test(long)) rest.next();
      const takesNext = attached === undefined && (LONG.test(long) || LONG_WITH_TWO.test(long));
      options.push({ name: long, value: takesNext ? rest.next().value : literal(attached ?? '') });
    } else {
      const [, flags = '', letter, value] = new RegExp(`^-(\\w*?)(?:([${letters}])([^]*)|\\W|$)`).exec(word.text) ?? [];
      options.push(...flags.split('').map((flag) => ({ name: `-${flag}` })));
      if (letter) options.push({ name: `-${letter}`, value: value ? literal(value) : rest.next().value });
    }
  }
  return { operands, options };
}

export function hasOption({ options }: Arguments, option: RegExp): boolean {
  return options.some(({ name }) => option.test(name));
}

export function optionValues({ options }: Arguments, option: RegExp): Word[] {
  return options.flatMap(({ name, value }) => (value && option.test(name) ? [value] : []));
}
