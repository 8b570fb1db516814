import type { Command } from 'commander';
import { LIMITS } from '../../machines/policy/limits.ts';
import { printable } from '../../machines/policy/wording.ts';
import { createSupervisor, Fault, findRoot, lookOnce, type RunOptions } from '../index.ts';
import { renderAgentResult, renderBudget } from './render-run.ts';
import { print, printNote, printVerdict, secondsAsMs, textOf, wholeNumber } from './terminal.ts';

interface TaskFlags extends Pick<RunOptions, 'risk' | 'mode'> {
  json?: boolean;
}

interface RunFlags extends TaskFlags {
  attempts?: number;
  timeout?: number;
  turnTimeout?: number;
}

/** The one word that is not a flag. */
function taskOf(words: string[], signal: AbortSignal): Promise<string> {
  const [task, ...rest] = words.filter((word) => word !== '--');
  const flag = words.find((word) => /^--?[a-z][\w-]*(?:=.*)?$/i.test(word));
  if (flag !== undefined) throw new Fault('BAD_OPTION', `There is no option ${flag}. --help lists them.`);
  if (task === undefined || rest.length > 0) throw new Fault('BAD_OPTION', 'Give the task as one argument, in quotes.');
  return textOf(task, signal);
}

/** The words after `--`. Of two separators, the first ends the flags and the second ends the task. */
function agentOf(operands: string[]): string[] {
  const { argv } = process;
  const first = argv.indexOf('--');
  const isTaskGuarded = operands.length === argv.length - first - 1;
  const separator = isTaskGuarded ? first + 2 : first;
  const agent = argv[separator] === '--' ? argv.slice(separator + 1) : [];
  if (agent.length > 0) return agent;
  throw new Fault('BAD_OPTION', 'Give the task, then -- and the agent: ues run "TASK" -- AGENT');
}

/** `ues plan`, `ues context` and `ues run`. */
export function addTaskCommands(ues: Command, signal: AbortSignal): void {
  const command = (name: string, description: string): Command =>
    ues
      .command(name)
      .description(description)
      .argument('<task>', 'what to do; - reads it from standard input')
      // A task may start with a dash. `taskOf` tells it from a misspelt flag.
      .allowUnknownOption()
      .allowExcessArguments()
      .option('--json', 'print the result as JSON')
      .addOption(ues.createOption('--risk <level>', 'high makes the run DEEP').choices(['normal', 'high']))
      .addOption(
        ues.createOption('--mode <mode>', 'long-horizon makes the run DEEP').choices(['normal', 'long-horizon']),
      );

  async function look<T>(ask: Parameters<typeof lookOnce<T>>[1]): Promise<T> {
    return await lookOnce({ root: findRoot(process.cwd()) }, (supervisor) => {
      supervisor.notes.forEach(printNote);
      return ask(supervisor);
    });
  }

  command('plan', 'the budget for a task after discovery, with its reasons').action(
    async (_: string, { json, ...flags }: TaskFlags, { args }: Command) => {
      const task = await taskOf(args, signal);
      print(
        await look((supervisor) => supervisor.plan({ ...flags, task, cwd: process.cwd(), signal })),
        json,
        renderBudget,
      );
    },
  );

  command('context', 'the context pack for a task').action(
    async (_: string, { json, ...flags }: TaskFlags, { args }: Command) => {
      const task = await taskOf(args, signal);
      print(
        await look((supervisor) => supervisor.context({ ...flags, task, cwd: process.cwd(), signal })),
        json,
        ({ text }) => printable(text),
      );
    },
  );

  command('run', 'brief an agent, verify its work, and retry on FAIL: exits as verify does')
    .usage('[options] <task> -- <agent...>')
    .argument(
      '<agent...>',
      'a program and its arguments; the prompt replaces {prompt} or {prompt-file}, or else is its input',
    )
    .option(
      '--attempts <count>',
      `editing turns at most (default ${LIMITS.attempts})`,
      wholeNumber(1, LIMITS.mostAttempts),
    )
    .option('--timeout <seconds>', 'for each verification', secondsAsMs)
    .option('--turn-timeout <seconds>', 'for each turn of the agent', secondsAsMs)
    .action(async (_: string, __: string[], flags: RunFlags, { args }: Command) => {
      const { json, timeout: timeoutMs, turnTimeout: turnTimeoutMs, ...rest } = flags;
      const agent = agentOf(args);
      const task = await taskOf(args.slice(0, -agent.length), signal);
      await using supervisor = await createSupervisor({ root: findRoot(process.cwd()), progress: true });
      // A result holds the notes. Without one, they must still say where the user's work was kept.
      const notes: string[] = [];
      using _notes = { [Symbol.dispose]: () => notes.forEach(printNote) };
      const result = await supervisor
        .runAgent({
          ...rest,
          task,
          agent,
          cwd: process.cwd(),
          timeoutMs,
          turnTimeoutMs,
          signal,
          onNote: (note) => notes.push(note),
        })
        .catch((error: unknown) => {
          // A program that reads the verdict gets one.
          if (json && error instanceof Fault && error.code === 'ADVISOR_FAILED') {
            const reasons = [{ code: error.code, message: error.message }];
            print({ verdict: 'UNVERIFIED', reasons, ran: [], reused: [], failures: [], notes }, json, String);
          }
          throw error;
        });
      notes.length = 0;
      await printVerdict(supervisor.root, result, json, renderAgentResult);
    });
}
