import { InvalidArgumentError, type Command } from 'commander';
import { LIMITS } from '../../machines/policy/limits.ts';
import { printable } from '../../machines/policy/wording.ts';
import { createSupervisor, findRoot, lookOnce, type RunOptions } from '../index.ts';
import { renderAgentResult, renderBudget, renderTurn } from './render-run.ts';
import { EXIT_CODES, print, secondsAsMs, textOf } from './terminal.ts';

interface TaskFlags extends Pick<RunOptions, 'risk' | 'mode'> {
  json?: boolean;
}

interface RunFlags extends TaskFlags {
  attempts?: number;
  timeout?: number;
  turnTimeout?: number;
}

function attemptsOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= LIMITS.mostAttempts) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${LIMITS.mostAttempts}.`);
}

function printNote(note: string): void {
  console.error(`note ${printable(note)}`);
}

/** `ues plan`, `ues context` and `ues run`. */
export function addTaskCommands(ues: Command, signal: AbortSignal): void {
  const command = (name: string, description: string): Command =>
    ues
      .command(name)
      .description(description)
      .argument('<task>', 'what to do; - reads it from standard input')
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
    async (argument: string, { json, ...flags }: TaskFlags) => {
      const task = await textOf(argument, signal);
      print(await look((supervisor) => supervisor.plan({ ...flags, task, signal })), json, renderBudget);
    },
  );

  command('context', 'the context pack for a task').action(async (argument: string, { json, ...flags }: TaskFlags) => {
    const task = await textOf(argument, signal);
    print(await look((supervisor) => supervisor.context({ ...flags, task, signal })), json, ({ text }) =>
      printable(text),
    );
  });

  command('run', 'brief an agent, verify its work, and retry on FAIL: exits as verify does')
    .usage('[options] <task> -- <agent...>')
    .argument(
      '<agent...>',
      'a program and its arguments; the prompt replaces {prompt} or {prompt-file}, or else is its input',
    )
    .option('--attempts <count>', `editing turns at most (default ${LIMITS.attempts})`, attemptsOf)
    .option('--timeout <seconds>', 'for each verification', secondsAsMs)
    .option('--turn-timeout <seconds>', 'for each turn of the agent', secondsAsMs)
    .action(async (argument: string, agent: string[], flags: RunFlags) => {
      const { json, timeout: timeoutMs, turnTimeout: turnTimeoutMs, ...rest } = flags;
      const task = await textOf(argument, signal);
      await using supervisor = await createSupervisor({ root: findRoot(process.cwd()), progress: true });
      // A result holds the notes. Without one, they must still say where the user's work was kept.
      const notes: string[] = [];
      using _notes = { [Symbol.dispose]: () => notes.forEach(printNote) };
      const result = await supervisor.runAgent({
        ...rest,
        task,
        agent,
        cwd: process.cwd(),
        timeoutMs,
        turnTimeoutMs,
        signal,
        onTurn: (turn) => console.error(renderTurn(turn)),
        onAdvisor: (notice) => console.error(printable(notice)),
        onNote: (note) => notes.push(note),
      });
      notes.length = 0;
      print(result, json, renderAgentResult);
      process.exitCode = EXIT_CODES[result.verdict];
    });
}
