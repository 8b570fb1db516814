import type { Command } from 'commander';
import type { Colors } from 'picocolors/types.js';
import { printable } from '../../machines/policy/wording.ts';
import { answerHook, Fault, findRoot, initHost, stayResident, type Wiring } from '../index.ts';
import { print, textOf } from './terminal.ts';

function renderWiring({ title, file, change, command, gates, notes }: Wiring, { bold, dim }: Colors): string {
  const headline = {
    added: `Wired ${title} in ${file}`,
    kept: `${title} is already wired in ${file}`,
    removed: `Removed ues from ${file}`,
    absent: `${title} is not wired in ${file}`,
  }[change];
  const width = Math.max(0, ...gates.map(({ name }) => name.length));
  const rows = gates.map(
    ({ name, inBackground, because }) =>
      `  ${name.padEnd(width)}  ${inBackground ? 'in the background' : 'not in the background'}${because ? `: ${because}` : ''}`,
  );
  return [
    bold(printable(headline)),
    ...(command === undefined ? [] : [`Tested: ${printable(command)}`]),
    ...(rows.length > 0 ? ['Gates:', ...rows.map(printable)] : []),
    ...notes.map((note) => `${dim('note')} ${printable(note)}`),
  ].join('\n');
}

export function addHostCommands(ues: Command, signal: AbortSignal): void {
  ues
    .command('init')
    .description("wire ues into a host's settings in this project")
    .argument('<host>', 'pi, claude, codex, gemini or cursor')
    .option('--remove', 'undo it')
    .option('--json', 'print the result as JSON')
    .action(async (host: string, { remove, json }: { remove?: boolean; json?: boolean }) =>
      print(await initHost({ root: findRoot(process.cwd()), host, remove, signal }), json, renderWiring),
    );
  ues
    .command('hook')
    .description('answer one event of a host; ues init wires it')
    .argument('<host>', 'claude, codex, gemini or cursor')
    .argument('[payload]', "the event's JSON; standard input by default", '-')
    .action(async (host: string, payload: string) => {
      try {
        const input = await textOf(payload, signal);
        const { output, toUser } = await answerHook({ host, input, signal });
        if (output) print(output, true, String);
        if (toUser && !(output && 'systemMessage' in output)) console.error(printable(toUser));
      } catch (error) {
        // To a host, exit code 2 is a block, and nothing would count those.
        throw new Fault('BAD_OPTION', Fault.from(error).message);
      }
    });
  ues
    .command('resident', { hidden: true })
    .argument('<root>')
    .action((root: string) => {
      // Closing would write a journal, and so bring back the folder of a deleted project. The watchdog ends the checks.
      const onDeleted = (): never => process.exit();
      return stayResident({ root, signal }, { onPlaced: () => print('placed', false, String), onDeleted });
    });
}
