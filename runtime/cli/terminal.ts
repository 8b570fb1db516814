// What every command shares: its streams, its exit codes and its kinds of argument.
import type { Readable } from 'node:stream';
import { isatty } from 'node:tty';
import { InvalidArgumentError } from 'commander';
import picocolors from 'picocolors';
import { LIMITS } from '../../machines/policy/limits.ts';
import { printable } from '../../machines/policy/wording.ts';
import { Fault, openCensor, type VerifyResult } from '../index.ts';

export const EXIT_CODES = { PASS: 0, FAIL: 1, UNVERIFIED: 2, misuse: 3 };

const STANDARD_OUTPUT = 1;

export function secondsAsMs(text: string): number {
  const ms = Number(text) * 1000;
  if (ms > 0 && ms <= LIMITS.longCallTimeoutMs) return ms;
  throw new InvalidArgumentError(`Give a number of seconds, above 0 and at most ${LIMITS.longCallTimeoutMs / 1000}.`);
}

/** Parses an option's value. */
export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** Reads no further than is needed to tell that there is more than `chars`. */
export async function readUpTo(chars: number, stream: Readable, signal: AbortSignal): Promise<string> {
  const { addAbortSignal } = await import('node:stream');
  let text = '';
  for await (const chunk of addAbortSignal(signal, stream).setEncoding('utf8')) {
    text += chunk as string;
    if (text.length > chars) break;
  }
  return text;
}

/** The argument itself, or for `-` standard input. */
export async function textOf(argument: string, signal: AbortSignal): Promise<string> {
  if (argument !== '-') return argument;
  const text = await readUpTo(LIMITS.taskChars, process.stdin, signal);
  if (text.length <= LIMITS.taskChars) return text;
  throw new Fault(
    'BAD_OPTION',
    `Standard input has over ${LIMITS.taskChars} characters. Put the bulk in a file, and name that.`,
  );
}

export type Render<T> = (value: T, colours: typeof picocolors) => string;

export function print<T>(value: T, asJson: boolean | undefined, render: Render<T>): void {
  const colours = { ...picocolors, ...picocolors.createColors(isatty(STANDARD_OUTPUT) && picocolors.isColorSupported) };
  // A reader that has left, as `head` does, changes nothing about the verdict.
  if (process.stdout.listenerCount('error') === 0) process.stdout.on('error', () => undefined);
  process.stdout.write(`${asJson ? JSON.stringify(value) : render(value, colours)}\n`);
}

export function printNote(note: string): void {
  console.error(`note ${printable(note)}`);
}

/** Only a failure quotes the output of a check, so no other result loads the secret library. */
export async function printVerdict<Result extends VerifyResult>(
  root: string,
  result: Result,
  asJson: boolean | undefined,
  render: Render<Result>,
): Promise<void> {
  process.exitCode = EXIT_CODES[result.verdict];
  if (result.verdict === 'PASS' && result.notes.length === 0) return print(result, asJson, render);
  const censor = await openCensor(root, { usesLibrary: result.failures.length > 0 });
  print(censor.result(result), asJson, (value, colours) => censor.rendered(render(value, colours)));
}
