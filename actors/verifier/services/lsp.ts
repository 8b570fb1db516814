import { fileURLToPath, pathToFileURL } from 'node:url';
import { createMessageConnection, ResponseError } from 'vscode-jsonrpc/node';
import * as z from 'zod/mini';
import { isTypeScriptSource } from '../../../machines/policy/hints.ts';
import type { Dialect, SourceText } from './dialect.ts';
import type { ServerStreams } from '../../shared/server-process.ts';

const ERROR = 1;
const CHANGE_TYPES = { created: 1, changed: 2, deleted: 3 };

const Range = z.object({ start: z.object({ line: z.number(), character: z.number() }) });
const Location = z.object({ uri: z.string(), range: Range });
const Locations = z.nullable(z.union([Location, z.array(Location)]));
const Report = z.object({
  items: z.array(
    z.object({
      range: Range,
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

  async function askAbout({ file, text }: SourceText, method: string, question?: object): Promise<unknown> {
    const uri = uriOf(file);
    const languageId = `${isTypeScriptSource(file) ? 'typescript' : 'javascript'}${file.endsWith('x') ? 'react' : ''}`;
    await connection.sendNotification('textDocument/didOpen', { textDocument: { uri, languageId, version: 1, text } });
    const answer = await connection.sendRequest(`textDocument/${method}`, { textDocument: { uri }, ...question });
    await connection.sendNotification('textDocument/didClose', { textDocument: { uri } });
    return answer;
  }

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
    async placesOf(relation, source, { line, column }) {
      const question = { position: { line: line - 1, character: column - 1 }, context: { includeDeclaration: true } };
      const found = Locations.parse(await askAbout(source, relation, question));
      return [found ?? []]
        .flat()
        .filter(({ uri }) => uri.startsWith('file:'))
        .map(({ uri, range: { start } }) => ({
          file: fileURLToPath(uri),
          line: start.line + 1,
          column: start.character + 1,
        }));
    },
    async errorsIn(source) {
      const report = await askAbout(source, 'diagnostic');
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
