import { once } from 'node:events';
import type { Command } from 'commander';
import { findRoot, openVisualizer } from '../index.ts';
import { print, printNote, wholeNumber } from './terminal.ts';

export function addInspectCommand(ues: Command, signal: AbortSignal): void {
  ues
    .command('inspect')
    .description('serve a local page that shows the statecharts live, and replays earlier runs; prints its URL')
    .option('--port <port>', 'the port on 127.0.0.1; a free one by default', wholeNumber(0, 65_535))
    .option('--json', 'print the URL as JSON')
    .action(async ({ port, json }: { port?: number; json?: boolean }) => {
      await using visualizer = await openVisualizer({ root: findRoot(process.cwd()), port, signal });
      print({ url: visualizer.url }, json, ({ url }) => url);
      visualizer.notes.forEach(printNote);
      console.error('Open it in a browser. Ctrl-C stops the server.');
      if (!signal.aborted) await once(signal, 'abort');
    });
}
