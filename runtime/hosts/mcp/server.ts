import { McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { callTool, TOOLS, type ToolHost } from '../tools/index.ts';

const INSTRUCTIONS = [
  'Begin a coding task with ues_code, action context, giving the task.',
  'Call ues_verify before you say that the work is done. Only its PASS means that the checks pass.',
].join(' ');

const IDENTITY = { name: 'ues', version: manifest.version };

/** With no host, it offers no tool. */
export async function createServer(host: ToolHost | undefined): Promise<McpServer> {
  if (!host) return new McpServer(IDENTITY, { capabilities: { tools: {} } });
  const server = new McpServer(IDENTITY, { instructions: INSTRUCTIONS });
  // All six fit the smallest cap, so nothing hangs on whether a client follows a changing list.
  const { shown } = await host.supervisor.tools({ tools: host.tools() });
  for (const tool of TOOLS) {
    const { name, title, isReadOnly: readOnlyHint } = tool;
    // The contracts within are zod/mini, which only this call can turn into JSON Schema. Its result still validates.
    const [inputSchema, outputSchema] = [z.toJSONSchema(tool.input), z.toJSONSchema(tool.output)];
    const description = shown.find((one) => one.name === name)?.description;
    const config = { title, description, inputSchema, outputSchema, annotations: { readOnlyHint } };
    server.registerTool(name, config, async (input, { mcpReq: request }) => {
      const progressToken = request._meta?.progressToken;
      let progress = 0;
      function onProgress(message: string): void {
        if (progressToken === undefined) return;
        const params = { progressToken, progress: ++progress, message };
        request.notify({ method: 'notifications/progress', params }).catch(() => undefined);
      }
      const { text, structured, isError } = await callTool(tool, host, input, { signal: request.signal, onProgress });
      return { content: [{ type: 'text', text }], structuredContent: structured, isError };
    });
  }
  return server;
}
