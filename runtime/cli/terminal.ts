// What every command shares: its streams, its exit codes and its kinds of argument.
import { isatty } from 'node:tty';
import { InvalidArgumentError } from 'commander';
import picocolors from 'picocolors';
import { LIMITS } from '../../machines/policy/limits.ts';
import { Fault, openCensor, type VerifyResult } from '../index.ts';

export const EXIT_CODES = { PASS: 0, FAIL: 1, UNVERIFIED: 2, misuse: 3 };

const STANDARD_OUTPUT = 1;

export function secondsAsMs(text: string): number {
  const ms = Number(text) * 1000;
  if (ms > 0 && ms <= LIMITS.longCallTimeoutMs) return ms;
  throw new InvalidArgumentError(`Give a number of seconds, above 0 and at most ${LIMITS.longCallTimeoutMs / 1000}.`);
}

/** The argument itself, or for `-` standard input. */
export async function textOf(argument: string, signal: AbortSignal): Promise<string> {
  if (argument !== '-') return argument;
  const { addAbortSignal } = await import('node:stream');
  let text = '';
  for await (const chunk of addAbortSignal(signal, process.stdin).setEncoding('utf8')) {
    text += chunk as string;
    if (text.length > LIMITS.taskChars)
      throw new Fault(
        'BAD_OPTION',
        `Standard input has over ${LIMITS.taskChars} characters. Put the bulk in a file, and name that.`,
      );
  }
  return text;
}

export type Render<T> = (value: T, colours: typeof picocolors) => string;

export function print<T>(value: T, asJson: boolean | undefined, render: Render<T>): void {
  const colours = { ...picocolors, ...picocolors.createColors(isatty(STANDARD_OUTPUT) && picocolors.isColorSupported) };
  // A reader that has left, as `head` does, changes nothing about the verdict.
  if (process.stdout.listenerCount('error') === 0) process.stdout.on('error', () => undefined);
  process.stdout.write(`${asJson ? JSON.stringify(value) : render(value, colours)}\n`);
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
