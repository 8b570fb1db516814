// Built as mcp.cjs, which only `ues mcp` loads.
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { onAbort } from '../../../actors/shared/abort.ts';
import { printable } from '../../../machines/policy/wording.ts';
import { createSupervisor, isDisabled } from '../../index.ts';
import { createServer } from './server.ts';
import { TaskHost } from './task-host.ts';

const tell = (text: string): void => console.error(`ues: ${printable(text)}`);

/** It closes itself when the input ends or breaks, when the output does, and on a message that is too large. */
class Transport extends StdioServerTransport {
  readonly #onEnd: () => void;

  constructor(onEnd: () => void) {
    super();
    this.#onEnd = onEnd;
  }

  override async close(): Promise<void> {
    await super.close();
    this.#onEnd();
  }
}

/** Serves on standard input and output until the input closes or the signal aborts. Nothing that it started is then left. */
export async function serveMcp(root: string, signal: AbortSignal): Promise<void> {
  await using supervisor = isDisabled(process.env) ? undefined : await createSupervisor({ root, offer: true, signal });
  for (const note of supervisor?.notes ?? ['UES_DISABLE is set, so no tool is offered.']) tell(note);
  const host = supervisor && new TaskHost(supervisor);
  await supervisor?.proveInBackground({ signal });
  let end = (): void => undefined;
  const ended = new Promise<void>((resolve) => (end = resolve));
  const transport = new Transport(end);
  const connection = serveStdio(() => createServer(host), { transport, onerror: ({ message }) => tell(message) });
  using _interruption = onAbort(signal, end);
  await ended;
  await connection.close();
  await host?.run()?.close();
}
