import type { Failure, Location } from '../contracts/verdict.ts';

export interface Palette {
  red: (text: string) => string;
  dim: (text: string) => string;
  bold: (text: string) => string;
}

const STATUS_WORDS = { new: ' (new)', 'already-failing': ' (already failing)', unknown: '' };

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Names the first few, and counts the rest. */
export function listOf(names: string[], shown = 5): string {
  const rest = names.length - shown;
  return names.slice(0, shown).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** Text from a project must not steer the reader's terminal. */
export function printable(text: string): string {
  return text.replaceAll(/[^\P{Cc}\n\t]/gu, '');
}

export function place({ file, line, column }: Location): string {
  return [file, line, column].filter((part) => part !== undefined).join(':');
}

export function failureHeading({ file, gate, test, status }: Failure): string {
  const owner = file ?? gate;
  return printable(`${owner}${test === owner ? '' : ` > ${test}`}${STATUS_WORDS[status]}`);
}

export function describeFailure(failure: Failure, { red, dim, bold }: Palette): string {
  const detail = (label: string, value: string): string => `  ${dim(label.padEnd(6))} ${printable(value)}`;
  return [
    `${red('✗')} ${bold(failureHeading(failure))}`,
    printable(failure.message).replaceAll(/^(?=.)/gm, '  '),
    ...(failure.location ? [detail('at', place(failure.location))] : []),
    detail('rerun', failure.rerun),
    detail('log', failure.log),
  ].join('\n');
}
