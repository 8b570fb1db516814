import { once } from 'node:events';
import { InvalidArgumentError, type Command } from 'commander';
import { printable } from '../../machines/policy/wording.ts';
import { findRoot, openVisualizer } from '../index.ts';
import { print } from './terminal.ts';

function portOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 0 to 65535.');
}

export function addInspectCommand(ues: Command, signal: AbortSignal): void {
  ues
    .command('inspect')
    .description('serve a local page that shows the statecharts live, and replays earlier runs; prints its URL')
    .option('--port <port>', 'the port on 127.0.0.1; a free one by default', portOf)
    .option('--json', 'print the URL as JSON')
    .action(async ({ port, json }: { port?: number; json?: boolean }) => {
      await using visualizer = await openVisualizer({ root: findRoot(process.cwd()), port, signal });
      print({ url: visualizer.url }, json, ({ url }) => url);
      for (const note of visualizer.notes) console.error(`note ${printable(note)}`);
      console.error('Open it in a browser. Ctrl-C stops the server.');
      if (!signal.aborted) await once(signal, 'abort');
    });
}
