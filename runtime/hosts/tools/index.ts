// The agent's tools, for every host. Each translates to the public API.
import * as z from 'zod';
import { Fault, openCensor } from '../../index.ts';
import { adviseTool } from './advise.ts';
import { codeTool } from './code.ts';
import { delegateTool } from './delegate.ts';
import { evidenceTool } from './evidence.ts';
import { toolSearchTool } from './tool-search.ts';
import type { Tool, ToolHost } from './tool.ts';
import { verifyTool } from './verify.ts';

export type { Tool, ToolHost };

export const TOOLS: readonly Tool[] = [codeTool, verifyTool, adviseTool, evidenceTool, toolSearchTool, delegateTool];

export interface ToolCallOptions {
  signal?: AbortSignal | undefined;
  /** Called with one redacted line at a time. It must not throw. */
  onProgress?: ((line: string) => void) | undefined;
}

/** A FAIL is an answer. `isError` says that the tool could not do what was asked, and `text` why. */
export interface ToolResult {
  text: string;
  structured: Record<string, unknown> | undefined;
  isError: boolean;
}

/** The tool's input, as plain JSON Schema. */
export function parametersOf({ input }: Tool): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: 'input' });
  return schema;
}

/** Rejects only when the signal aborts. */
export async function callTool(
  tool: Tool,
  host: ToolHost,
  given: unknown,
  { signal, onProgress }: ToolCallOptions = {},
): Promise<ToolResult> {
  const censor = await openCensor(host.supervisor.root);
  const refuse = (why: string): ToolResult => ({ text: censor.text(why), structured: undefined, isError: true });
  const input = tool.input.safeParse(given ?? {});
  if (!input.success) return refuse(`${tool.name} does not take these arguments.\n${z.prettifyError(input.error)}`);
  try {
    const tell = (line: string): void => onProgress?.(censor.text(line));
    return { ...(await tool.execute(input.data, { host, signal, tell, censor })), isError: false };
  } catch (error) {
    signal?.throwIfAborted();
    return refuse(Fault.from(error).message);
  }
}
