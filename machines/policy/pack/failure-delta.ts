import type { Setback } from '../../contracts/context.ts';
import type { Failure } from '../../contracts/verdict.ts';
import { failureHeading, listOf, place, printable } from '../wording.ts';
import { fitRows, linesOf, shorten } from './rows.ts';

const LINE_CHARS = 300;
const SMALLEST_MESSAGE_CHARS = 400;
/** Roughly a failure's heading, place, command and log. */
const FRAME_CHARS = 350;

function identityOf({ gate, file, test }: Failure): string {
  return JSON.stringify([gate, file, test]);
}

/** Whether exactly the same checks failed. */
export function isSameFailure(a: Failure[], b: Failure[]): boolean {
  const [left, right] = [a, b].map((failures) => [...new Set(failures.map(identityOf))].sort().join());
  return left === right;
}

/** What the run has broken comes before what it found broken. */
export function regressionsFirst(failures: Failure[]): Failure[] {
  const isOld = (failure: Failure): number => Number(failure.status === 'already-failing');
  return failures.toSorted((a, b) => isOld(a) - isOld(b));
}

function describe(failure: Failure, isAgain: boolean, messageChars: number): string {
  const lines = linesOf(printable(failure.message)).filter((line) => line.trim());
  const message = lines.map((line) => `  ${line.length > LINE_CHARS ? shorten(line, LINE_CHARS) : line}`);
  return [
    `- ${shorten(failureHeading(failure), LINE_CHARS)}${isAgain ? ', as in the last attempt' : ''}`,
    ...fitRows(message, messageChars, (left) => `  (${left} more lines in the log)`),
    ...(failure.location ? [`  at ${place(failure.location)}`] : []),
    ...(failure.rerun.length <= LINE_CHARS ? [`  rerun: ${failure.rerun}`] : []),
    `  log: ${failure.log}`,
  ].join('\n');
}

/** What the latest verification found, against the one before it. No passing output is in it. */
export function failureDelta(setbacks: Setback[], chars: number): string[] {
  const [latest, earlier] = [setbacks.at(-1), setbacks.at(-2)];
  if (!latest) return [];
  if (latest.failures.length === 0) return latest.reasons.map(({ message }) => `- ${shorten(message, chars / 2)}`);
  const [now, before] = [latest, earlier].map((setback) => new Set(setback?.failures.map(identityOf)));
  const fixed = (earlier?.failures ?? []).filter((failure) => !now?.has(identityOf(failure)));
  const messageChars = Math.max(SMALLEST_MESSAGE_CHARS, chars / latest.failures.length - 2 * FRAME_CHARS);
  return [
    ...(fixed.length > 0 ? [`No longer failing: ${shorten(listOf(fixed.map(({ test }) => test)), LINE_CHARS)}`] : []),
    ...regressionsFirst(latest.failures).map((failure) =>
      describe(failure, before?.has(identityOf(failure)) ?? false, messageChars),
    ),
  ];
}
