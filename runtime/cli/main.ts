#!/usr/bin/env node
import path from 'node:path';
import { isatty } from 'node:tty';
import { Command, CommanderError, InvalidArgumentError } from 'commander';
import picocolors from 'picocolors';
import { LIMITS } from '../../machines/policy/limits.ts';
import manifest from '../../package.json' with { type: 'json' };
import { createSupervisor, Fault, findRoot, verifyOnce } from '../index.ts';
import { renderExplanation, renderResult } from './render.ts';

const EXIT_CODES = { PASS: 0, FAIL: 1, UNVERIFIED: 2, misuse: 3 };
const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };
const STANDARD_OUTPUT = 1;

interface VerifyFlags {
  json?: boolean;
  release?: boolean;
  risk?: 'high' | 'normal';
  timeout?: number;
  acceptTestChanges?: boolean;
}

function secondsAsMs(text: string): number {
  const ms = Number(text) * 1000;
  if (ms > 0 && ms <= LIMITS.longCallTimeoutMs) return ms;
  throw new InvalidArgumentError(`Give a number of seconds, above 0 and at most ${LIMITS.longCallTimeoutMs / 1000}.`);
}

function print<T>(
  value: T,
  asJson: boolean | undefined,
  render: (value: T, colours: typeof picocolors) => string,
): void {
  const colours = { ...picocolors, ...picocolors.createColors(isatty(STANDARD_OUTPUT) && picocolors.isColorSupported) };
  // A reader that has left, as `head` does, changes nothing about the verdict.
  process.stdout.on('error', () => undefined).write(`${asJson ? JSON.stringify(value) : render(value, colours)}\n`);
}

function program(signal: AbortSignal): Command {
  const ues = new Command('ues').description(manifest.description).version(manifest.version).exitOverride();
  const verify = ues
    .command('verify')
    .description('prove the work tree: exits 0 on PASS, 1 on FAIL, 2 on UNVERIFIED')
    .option('--json', 'print the result as JSON')
    .option('--release', 'run everything fresh, and audit the receipts')
    .option('--timeout <seconds>', 'give up as UNVERIFIED, keeping what has passed', secondsAsMs)
    .option('--accept-test-changes', 'accept the tests that were removed, skipped or found flaky');
  verify
    .addOption(
      verify.createOption('--risk <level>', 'high also runs the integration gates fresh').choices(['normal', 'high']),
    )
    .action(async ({ json, timeout: timeoutMs, ...options }: VerifyFlags) => {
      const result = await verifyOnce(
        { root: findRoot(process.cwd()), progress: true },
        { ...options, timeoutMs, signal },
      );
      print(result, json, renderResult);
      process.exitCode = EXIT_CODES[result.verdict];
    });
  ues
    .command('why')
    .description('why each test ran or was reused; which tests depend on a file')
    .argument('[path]', 'a test file, a source file or a gate')
    .option('--json', 'print the answer as JSON')
    .action(async (file: string | undefined, { json }: { json?: boolean }) => {
      await using supervisor = await createSupervisor({ root: findRoot(process.cwd()) });
      print(await supervisor.why({ path: file && path.resolve(file), signal }), json, renderExplanation);
    });
  return ues;
}

const interruption = new AbortController();
for (const [name, code] of Object.entries(SIGNAL_EXIT_CODES)) {
  // A second one ends this process at once, and the watchdog then ends its children.
  process.once(name, () => {
    process.exitCode = code;
    interruption.abort();
  });
}

program(interruption.signal)
  .parseAsync()
  .catch((error: unknown) => {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.misuse;
    } else if (interruption.signal.aborted) {
      console.error('Interrupted. What had passed is kept.');
    } else {
      console.error(`ues: ${Fault.from(error).message}`);
      process.exitCode = EXIT_CODES.UNVERIFIED;
    }
  });
