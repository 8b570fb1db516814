// A gate's command has its variables expanded, and so may hold secrets. Its units' commands repeat its words.
// Their receipts are found by a digest of that command, so they can point into it instead, and lose nothing.
import type { Receipt } from '../contracts/receipt.ts';
import { escapeRegExp } from './escape-regexp.ts';

const WORD = /[^\s'"\\]{4,}/g;
const REFERENCE = /\0(\d+)\0/g;

function mapCommands(receipt: Receipt, change: (command: string) => string): Receipt {
  const { units } = receipt;
  return units ? { ...receipt, units: units.map((unit) => ({ ...unit, command: change(unit.command) })) } : receipt;
}

export function withoutCommandWords(receipt: Receipt, gateCommand: string): Receipt {
  const words: string[] = gateCommand.match(WORD) ?? [];
  if (!receipt.units || words.length === 0) return receipt;
  const longestFirst = words.toSorted((a, b) => b.length - a.length);
  const anyWord = new RegExp(longestFirst.map(escapeRegExp).join('|'), 'g');
  return mapCommands(receipt, (command) => command.replace(anyWord, (word) => `\0${words.indexOf(word)}\0`));
}

export function withCommandWords(receipt: Receipt, gateCommand: string): Receipt {
  const words = gateCommand.match(WORD) ?? [];
  return mapCommands(receipt, (command) =>
    command.replace(REFERENCE, (_, index: string) => words[Number(index)] ?? ''),
  );
}
