import { createReadStream } from 'node:fs';
import type { Command } from 'commander';
import { LIMITS } from '../../machines/policy/limits.ts';
import { count, duration, listOf, printable } from '../../machines/policy/wording.ts';
import { createSupervisor, Fault, findRoot, startWorker, type Exported, type WorkerEvent } from '../index.ts';
import { EXIT_CODES, print, readUpTo } from './terminal.ts';

function renderEvent(event: WorkerEvent): string {
  switch (event.type) {
    case 'ready':
      return `Waiting for jobs for Node ${event.node}, in ${event.folder}. Ctrl-C stops the worker.`;
    case 'started':
      return `running ${listOf(event.files)}`;
    case 'installing':
      return `installing with ${event.command}`;
    case 'finished':
      return `${event.proven} proven and ${event.failed} failed of ${event.files.length}, ${duration(event.durationMs)}`;
    case 'note':
      return event.text;
  }
}

function renderExport({ receipts, withheld }: Omit<Exported, 'archive'>): string {
  const rest = withheld.map(({ name, because }) => `  ${name} cannot travel: ${because}`);
  return printable([`Exported ${count(receipts, 'receipt')}.`, ...rest].join('\n'));
}

async function readArchive(file: string, signal: AbortSignal): Promise<string> {
  const stream = file === '-' ? process.stdin : createReadStream(file);
  return await readUpTo(LIMITS.archiveChars, stream, signal).catch((error: unknown) => {
    throw new Fault('BAD_OPTION', `${file} cannot be read: ${Fault.from(error).message}`);
  });
}

async function writeArchive(file: string, archive: string): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  await writeFileAtomic(file, archive).catch((error: NodeJS.ErrnoException) => {
    throw new Fault('BAD_OPTION', `${file} cannot be written (${error.code}).`);
  });
}

export function addTeamCommands(ues: Command, signal: AbortSignal): void {
  const receipts = ues.command('receipts').description('carry receipts between machines, sealed with UES_TEAM_KEY');
  receipts
    .command('export')
    .description('write the receipts that are valid now')
    .argument('[file]', 'where to; standard output by default', '-')
    .option('--json', 'print the summary as JSON')
    .action(async (file: string, { json }: { json?: boolean }) => {
      await using supervisor = await createSupervisor({ root: findRoot(process.cwd()) });
      const { archive, ...summary } = await supervisor.exportReceipts({ signal });
      if (file === '-') {
        print(archive.trimEnd(), false, String);
        console.error(json ? JSON.stringify(summary) : renderExport(summary));
      } else {
        await writeArchive(file, archive);
        print(summary, json, renderExport);
      }
    });
  receipts
    .command('import')
    .description("store another machine's receipts; each counts only if it is valid here")
    .argument('[file]', 'where from; standard input by default', '-')
    .option('--json', 'print the summary as JSON')
    .action(async (file: string, { json }: { json?: boolean }) => {
      const archive = await readArchive(file, signal);
      await using supervisor = await createSupervisor({ root: findRoot(process.cwd()) });
      const imported = await supervisor.importReceipts({ archive, signal });
      const refusal = ` Ignored ${count(imported.refused, 'part')} of the archive: altered, or sealed with another key or for another project.`;
      print(imported, json, (is) => `Imported ${count(is.receipts, 'receipt')}.${is.refused > 0 ? refusal : ''}`);
    });
  ues
    .command('worker')
    .description("run test files for the team's other machines")
    .option('--folder <path>', "where to keep checkouts; in the user's data folder by default")
    .option('--json', 'print one line of JSON for each event')
    .action(async ({ folder, json }: { folder?: string; json?: boolean }) => {
      const onEvent = (event: WorkerEvent): void => print(event, json, (one) => printable(renderEvent(one)));
      const worker = await startWorker({ folder, onEvent, signal });
      signal.addEventListener('abort', () => void worker.close());
      await (signal.aborted ? worker.close() : worker.closed);
      if (signal.aborted) return;
      console.error("ues: another process has taken this worker's folder.");
      process.exitCode = EXIT_CODES.UNVERIFIED;
    });
}
