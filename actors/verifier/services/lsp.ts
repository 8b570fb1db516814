import { pathToFileURL } from 'node:url';
import { createMessageConnection, ResponseError } from 'vscode-jsonrpc/node';
import * as z from 'zod/mini';
import type { Dialect } from './dialect.ts';
import type { ServerStreams } from '../../shared/server-process.ts';

const ERROR = 1;
const CHANGE_TYPES = { created: 1, changed: 2, deleted: 3 };

const Report = z.object({
  items: z.array(
    z.object({
      range: z.object({ start: z.object({ line: z.number(), character: z.number() }) }),
      severity: z.optional(z.number()),
      code: z.optional(z.union([z.number(), z.string()])),
      message: z.string(),
    }),
  ),
});

const uriOf = (file: string): string => pathToFileURL(file).href;

/** The Language Server Protocol, as TypeScript 7 speaks it. */
export async function speakLsp({ input, output }: ServerStreams, root: string): Promise<Dialect> {
  const connection = createMessageConnection(output, input);
  // The server waits for a reply to each of its own requests, such as to watch files.
  connection.onRequest(() => null);
  connection.onClose(() => connection.dispose());
  connection.listen();
  await connection.sendRequest('initialize', {
    processId: null,
    rootUri: uriOf(root),
    capabilities: {
      textDocument: { diagnostic: {} },
      workspace: { didChangeWatchedFiles: { dynamicRegistration: true, relativePatternSupport: true } },
    },
    initializationOptions: { disablePushDiagnostics: true },
  });
  await connection.sendNotification('initialized', {});

  return {
    async ping() {
      // The protocol has no ping, but a server must refuse a request that it does not know.
      await connection.sendRequest('$/ping').catch((error: unknown) => {
        if (!(error instanceof ResponseError)) throw error;
      });
    },
    tellChanges: (changes) =>
      connection.sendNotification('workspace/didChangeWatchedFiles', {
        changes: changes.map(({ file, kind }) => ({ uri: uriOf(file), type: CHANGE_TYPES[kind] })),
      }),
    async errorsIn({ file, text }) {
      const uri = uriOf(file);
      const languageId = file.endsWith('x') ? 'typescriptreact' : 'typescript';
      await connection.sendNotification('textDocument/didOpen', {
        textDocument: { uri, languageId, version: 1, text },
      });
      const report = await connection.sendRequest('textDocument/diagnostic', { textDocument: { uri } });
      await connection.sendNotification('textDocument/didClose', { textDocument: { uri } });
      return Report.parse(report)
        .items.filter(({ severity = ERROR }) => severity === ERROR)
        .map(({ range: { start }, code, message }) => ({
          message: code === undefined ? message : `TS${code}: ${message}`,
          line: start.line + 1,
          column: start.character + 1,
        }));
    },
  };
}
