import { existsSync } from 'node:fs';
import path from 'node:path';
import { Command, CommanderError } from 'commander';
import { printable } from '../../machines/policy/wording.ts';
import manifest from '../../package.json' with { type: 'json' };
import { Fault, findRoot, lookOnce, verifyOnce } from '../index.ts';
import { addAdvisorCommands } from './advisor.ts';
import { addHostCommands } from './hosts.ts';
import { addInspectCommand } from './inspect.ts';
import { renderExplanation, renderResult } from './render.ts';
import { addReviewCommands } from './reviews.ts';
import { addTaskCommands } from './tasks.ts';
import { addTeamCommands } from './team.ts';
import { EXIT_CODES, print, printVerdict, secondsAsMs } from './terminal.ts';
import type { WatchFlags } from './watch.ts';

const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

interface VerifyFlags {
  json?: boolean;
  release?: boolean;
  risk?: 'high' | 'normal';
  timeout?: number;
  acceptTestChanges?: boolean;
  distribute?: boolean;
}

/** A file is named from the current folder, and a gate is named the same in every folder. */
function subjectOf(word: string): string {
  return existsSync(word) || path.extname(word) !== '' ? path.resolve(word) : word;
}

function program(signal: AbortSignal): Command {
  const ues = new Command('ues').description(manifest.description).version(manifest.version).exitOverride();
  const verify = ues
    .command('verify')
    .description('prove the work tree: exits 0 on PASS, 1 on FAIL, 2 on UNVERIFIED')
    .option('--json', 'print the result as JSON')
    .option('--release', 'run everything fresh, and audit the receipts')
    .option('--distribute', "have the team's workers run the test files")
    .option('--timeout <seconds>', 'give up as UNVERIFIED, keeping what has passed', secondsAsMs)
    .option('--accept-test-changes', 'accept the tests that were removed, skipped or found flaky');
  verify
    .addOption(
      verify.createOption('--risk <level>', 'high also runs the integration gates fresh').choices(['normal', 'high']),
    )
    .action(async ({ json, timeout: timeoutMs, ...options }: VerifyFlags) => {
      const root = findRoot(process.cwd());
      const result = await verifyOnce({ root, progress: true }, { ...options, timeoutMs, signal });
      await printVerdict(root, result, json, renderResult);
    });
  ues
    .command('watch')
    .description('verify now, and whenever an input changes')
    .option('--json', 'print one line of JSON for each verdict')
    .option('--timeout <seconds>', 'give up on one verification as UNVERIFIED', secondsAsMs)
    .action(async (flags: WatchFlags) => (await import('./watch.ts')).watchCommand(flags, signal));
  ues
    .command('why')
    .description('why each test ran or was reused; which tests depend on a file')
    .argument('[path]', 'a test file, a source file or a gate')
    .option('--json', 'print the answer as JSON')
    .action(async (file: string | undefined, { json }: { json?: boolean }) => {
      const question = { path: file && subjectOf(file), signal };
      print(await lookOnce({ root: findRoot(process.cwd()) }, (looks) => looks.why(question)), json, renderExplanation);
    });
  ues
    .command('mcp')
    .description("serve the agent's tools over the Model Context Protocol, on standard input and output")
    .option('--root <folder>', 'the project; the one around the current folder by default')
    .action(async (flags: { root?: string }) => (await import('./mcp.ts')).mcpCommand(flags, signal));
  addTaskCommands(ues, signal);
  addTeamCommands(ues, signal);
  addInspectCommand(ues, signal);
  addReviewCommands(ues, signal);
  addAdvisorCommands(ues, signal);
  addHostCommands(ues, signal);
  return ues;
}

const interruption = new AbortController();
for (const [name, code] of Object.entries(SIGNAL_EXIT_CODES)) {
  // A second one ends this process at once, and the watchdog then ends its children.
  const interrupt = (): void => {
    process.exitCode = code;
    interruption.abort();
    // Not yet: a library that cleans up on signals ends the process if it finds no other listener.
    setImmediate(() => process.off(name, interrupt));
  };
  process.on(name, interrupt);
}

program(interruption.signal)
  .parseAsync()
  .catch((error: unknown) => {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT_CODES.misuse;
    } else if (interruption.signal.aborted) {
      console.error('Interrupted. What had passed is kept.');
    } else {
      const { code, message } = Fault.from(error);
      console.error(`ues: ${printable(message)}`);
      process.exitCode = code === 'BAD_OPTION' ? EXIT_CODES.misuse : EXIT_CODES.UNVERIFIED;
    }
  });
