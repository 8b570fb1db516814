// Built as mcp.cjs, which only `ues mcp` loads.
import { finished } from 'node:stream/promises';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { printable } from '../../../machines/policy/wording.ts';
import { createSupervisor } from '../../index.ts';
import { createServer } from './server.ts';
import { TaskHost } from './task-host.ts';

const tell = (text: string): void => console.error(`ues: ${printable(text)}`);

/** Serves on standard input and output until the input closes or the signal aborts. Nothing that it started is then left. */
export async function serveMcp(root: string, signal: AbortSignal): Promise<void> {
  const isOff = process.env.UES_DISABLE === '1';
  await using supervisor = isOff ? undefined : await createSupervisor({ root, offer: true, signal });
  for (const note of supervisor?.notes ?? ['UES_DISABLE is set, so no tool is offered.']) tell(note);
  const host = supervisor && new TaskHost(supervisor);
  const connection = serveStdio(() => createServer(host), { onerror: ({ message }) => tell(message) });
  // However the input ends, the client has gone.
  await finished(process.stdin, { signal, writable: false }).catch(() => undefined);
  await connection.close();
  await host?.run()?.close();
}
