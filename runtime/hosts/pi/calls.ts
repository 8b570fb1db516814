import { homedir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ToolCallEvent } from '@earendil-works/pi-coding-agent';
import type { ToolCall } from '../../index.ts';
import { writtenBy } from '../hooks/adapter.ts';

const KINDS = new Map<string, 'read' | 'write' | 'shell'>([
  ['read', 'read'],
  ['grep', 'read'],
  ['find', 'read'],
  ['ls', 'read'],
  ['edit', 'write'],
  ['write', 'write'],
  ['bash', 'shell'],
  ['powershell', 'shell'],
]);

export function kindOf(tool: string): ToolCall['kind'] {
  return KINDS.get(tool) ?? 'other';
}

/** The file that Pi's own tools take this spelling for. */
function placeOf(given: string, cwd: string): string {
  if (given.startsWith('file://')) return fileURLToPath(given);
  return path.resolve(cwd, given.replace(/^~(?=$|[/\\])/, homedir));
}

export function toolCallOf({ toolCallId: id, toolName, input }: ToolCallEvent, cwd: string): ToolCall {
  const { path: given = '.', command = '', glob } = input as { path?: string; command?: string; glob?: string };
  const kind = KINDS.get(toolName);
  if (kind === undefined) return { id, cwd, kind: 'other' };
  return kind === 'shell'
    ? { id, cwd, kind, command }
    : { id, cwd, kind, paths: [placeOf(given, cwd)], filters: glob ? [glob] : [], text: writtenBy(input) };
}
