import * as z from 'zod/mini';
import type { ToolInfo } from '../../machines/contracts/tools.ts';
import { TOOL_BOUNDS } from '../../machines/policy/tools/bounds.ts';
import { CALL, checkAgainst, flag, signal, text } from '../options.ts';
import type { Abortable } from './options.ts';

export interface PathOptions extends Abortable {
  /** From the root, or absolute. */
  path: string;
}

export interface SymbolOptions extends Abortable {
  symbol: string;
  /** A file in which it appears, and the line: they say which of several namesakes is meant. */
  path?: string;
  line?: number;
}

export interface EvidenceOptions extends PathOptions {
  /** Lines count from 1, and both ends are included. */
  start?: number;
  end?: number;
  /** Only the lines that hold this. */
  text?: string;
}

export interface CompactOptions extends Abortable {
  /** What a shell command printed. Never the text of a file that the agent reads. */
  text: string;
  command?: string;
  exitCode?: number;
}

export interface ToolsOptions extends Abortable {
  /** All that the host has, in its own order. */
  tools: ToolInfo[];
  provider?: string;
  model?: string;
  /** Only its digest is kept, for the prefix guard. */
  systemPrompt?: string;
}

export interface FindToolsOptions extends Pick<ToolsOptions, 'tools' | 'signal'> {
  /** A tool's name, or what it should do. */
  query: string;
}

export interface ToolUse {
  name: string;
  /** There is no such tool, or it does not take those arguments. */
  isMisuse?: boolean;
}

const path = z.string('a path');
const line = z.optional(z.int('a line number, from 1').check(z.gte(1, 'a line number, from 1')));
const upTo = (chars: number): z.ZodMiniType => text.check(z.maxLength(chars, `at most ${chars} characters long`));
const words = upTo(TOOL_BOUNDS.taskChars).check(z.regex(/\S/, 'more than blanks'));
const list = `a list of at most ${TOOL_BOUNDS.listedTools} tools, each with a name of its own and a description`;
const tools = z
  .array(z.object({ name: text, description: upTo(TOOL_BOUNDS.descriptionChars), isCore: flag }, list), list)
  .check(
    z.maxLength(TOOL_BOUNDS.listedTools, list),
    z.refine((all) => new Set(all.map(({ name }) => name)).size === all.length, list),
  );
const symbol = { signal, symbol: words, path: z.optional(path), line };

const SHAPES = {
  symbols: { signal, path },
  diagnostics: { signal, path },
  definition: symbol,
  references: symbol,
  verificationPlan: CALL,
  evidence: { signal, path, start: line, end: line, text: z.optional(text) },
  compact: { signal, text, command: z.optional(text), exitCode: z.optional(z.int('a whole number')) },
  tools: { signal, tools, provider: z.optional(text), model: z.optional(text), systemPrompt: z.optional(text) },
  findTools: { signal, tools, query: words },
  toolCalled: { name: text, isMisuse: flag },
};

export function checkToolOptions(method: keyof typeof SHAPES, options: unknown): void {
  checkAgainst(z.strictObject(SHAPES[method]), method, options);
}
