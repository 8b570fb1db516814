import { randomUUID } from 'node:crypto';
import { Readable, Writable } from 'node:stream';
import type { Peers } from '../peers.ts';

export interface ServerStreams {
  input: Writable;
  /** Closes when the process ends. */
  output: Readable;
}

/** Has the kernel start a server in `scope`, and gives its standard input and output as streams. */
export async function startServerProcess(
  processes: Peers['processes'],
  launch: { scope: string; argv: string[]; cwd: string },
  signal: AbortSignal,
): Promise<ServerStreams> {
  const id = randomUUID();
  // With no PATH, a language server cannot run a package manager to fetch types.
  await processes.spawn({ ...launch, id, env: { PATH: '' }, isServer: true }, signal);

  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (;;) {
      const chunk = await processes.read({ id }, signal).catch(() => null);
      if (!chunk) return;
      yield chunk;
    }
  }
  const input = new Writable({
    write(bytes: Buffer, _encoding, done) {
      // A write fails only when the process has gone, which the end of its output reports.
      const written = (): void => done();
      processes.feed({ id, bytes }, signal).then(written, written);
    },
  });
  return { input, output: Readable.from(chunks(), { objectMode: false }) };
}
