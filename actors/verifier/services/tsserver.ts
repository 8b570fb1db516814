import { readFile } from 'node:fs/promises';
import { StreamMessageReader } from 'vscode-jsonrpc/node';
import * as z from 'zod/mini';
import { isTypeScriptSource } from '../../../machines/policy/hints.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import type { Dialect, SourceText } from './dialect.ts';
import type { ServerStreams } from '../../shared/server-process.ts';

const Response = z.object({ request_seq: z.number(), success: z.boolean(), body: z.optional(z.unknown()) });
const Start = z.object({ line: z.number(), offset: z.number() });
const Spans = z.array(z.object({ file: z.string(), start: Start }));
const Places = z.union([Spans, z.object({ refs: Spans })]);
const Diagnostics = z.array(
  z.object({
    start: Start,
    category: z.string(),
    code: z.number(),
    text: z.string(),
  }),
);

/** The protocol of TypeScript 5 and 6: a line of JSON for each request, and LSP's framing for each reply. */
export async function speakTsserver({ input, output }: ServerStreams): Promise<Dialect> {
  const awaited = new Map<number, (response: z.infer<typeof Response>) => void>();
  let lastSeq = 0;
  const reader = new StreamMessageReader(output);
  // Its timer would go on ticking after a server died in mid-reply.
  reader.partialMessageTimeout = 0;
  reader.listen((message) => {
    const { data: response } = Response.safeParse(message);
    if (response) awaited.get(response.request_seq)?.(response);
  });

  const tell = (command: string, args?: object): void =>
    void input.write(`${JSON.stringify({ seq: ++lastSeq, type: 'request', command, arguments: args })}\n`);

  async function request(command: string, args?: object): Promise<unknown> {
    tell(command, args);
    const seq = lastSeq;
    const { success, body } = await new Promise<z.infer<typeof Response>>((resolve) => awaited.set(seq, resolve));
    awaited.delete(seq);
    if (!success) throw new Error(`tsserver refused ${command}.`);
    return body;
  }

  const open = ({ file, text }: SourceText): Promise<unknown> =>
    request('updateOpen', { openFiles: [{ file, fileContent: text }] });
  const close = (file: string): Promise<unknown> => request('updateOpen', { closedFiles: [file] });
  const ping = (): Promise<void> => request('status').then(() => undefined);

  await ping();
  return {
    ping,
    async tellChanges(changes) {
      const areEdits = changes.every(({ file, kind }) => kind === 'changed' && isTypeScriptSource(file));
      if (!areEdits || changes.length > LIMITS.hintedFiles) return tell('reloadProjects');
      // Opening a file replaces the server's copy, at far less cost than reloading its project.
      for (const { file } of changes) {
        await open({ file, text: await readFile(file, 'utf8') });
        await close(file);
      }
    },
    async placesOf(relation, source, { line, column }) {
      await open(source);
      const found = Places.parse(await request(relation, { file: source.file, line, offset: column }));
      await close(source.file);
      return ('refs' in found ? found.refs : found).map(({ file, start }) => ({
        file,
        line: start.line,
        column: start.offset,
      }));
    },
    async errorsIn(source) {
      await open(source);
      const found = await request('semanticDiagnosticsSync', { file: source.file });
      await close(source.file);
      return Diagnostics.parse(found)
        .filter(({ category }) => category === 'error')
        .map(({ start, code, text }) => ({ message: `TS${code}: ${text}`, line: start.line, column: start.offset }));
    },
  };
}
