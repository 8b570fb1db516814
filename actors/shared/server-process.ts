import { Readable, Writable } from 'node:stream';
import type { processesService, SpawnRequest } from '../../machines/contracts/processes.ts';
import type { Client } from '../../machines/contracts/service.ts';

export interface ServerStreams {
  input: Writable;
  /** Closes when the process ends. */
  output: Readable;
}

/** Has the kernel start a server, and gives its input and output as streams. */
export async function startServerProcess(
  processes: Client<typeof processesService>,
  launch: SpawnRequest,
  signal?: AbortSignal,
): Promise<ServerStreams> {
  const { id } = launch;
  await processes.spawn({ ...launch, isServer: true }, signal);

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
