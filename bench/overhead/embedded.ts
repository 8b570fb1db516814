import { writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Place } from '../shared/run-command.ts';
import { WatcherProcess } from '../watch/watcher-process.ts';

const HOST = `const { createSupervisor } = await import(process.argv[2]);
const supervisor = await createSupervisor({ root: '.', offer: process.argv[3] === 'offers' });
process.on('disconnect', () => supervisor.close());
process.on('message', async ({ method, options }) => {
  const startMs = performance.now();
  const answer = await supervisor[method](options);
  const ms = performance.now() - startMs;
  console.log(JSON.stringify({ ms, verdict: answer.verdict, ran: answer.ran }));
});`;

/** A supervisor in a process of its own, which has the place's Node and variables. */
export class Embedded implements AsyncDisposable {
  readonly #process: WatcherProcess;

  constructor(cli: string, place: Place & { scratch: string }, role: 'offers' | 'private') {
    const host = join(place.scratch, 'host.mjs');
    writeFileSync(host, HOST);
    const library = pathToFileURL(join(dirname(resolve(cli)), 'index.js')).href;
    this.#process = new WatcherProcess([host, library, role], place, 'ipc');
  }

  /** How long the call took its host. A verdict must be a PASS for which nothing ran. */
  async time(method: string, options: object = {}): Promise<number> {
    this.#process.child.send({ method, options });
    const { ms, verdict, ran } = (await this.#process.next()) as { ms: number; verdict?: string; ran?: string[] };
    if (method === 'verify' && (verdict !== 'PASS' || ran?.length !== 0))
      throw new Error(`With nothing changed, supervisor.verify gave ${verdict} and ran ${ran?.length} files.`);
    return ms;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#process[Symbol.asyncDispose]();
  }
}
