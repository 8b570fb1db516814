import path from 'node:path';
import type { Summary } from '../../machines/contracts/journal.ts';
import type { Message } from '../../machines/contracts/service.ts';
import type { VerifyResult } from '../../machines/contracts/verdict.ts';
import { ID_CHARS, ID_FIELDS } from '../../machines/policy/telemetry/journal.ts';

/** Fields that only ever hold one of our own words, or a lease's purpose. */
const WORDS = new Set([
  'class',
  'holder',
  'purpose',
  'stage',
  'source',
  'verdict',
  'shape',
  'state',
  'type',
  'outcome',
]);
const NESTED = new Set(['progress', 'exit', 'consultation']);

/** Numbers, flags that are set, and the lengths of lists. A text is left out unless it is a word of ours or an id. */
function add(summary: Summary, value: unknown, listName: string): void {
  if (Array.isArray(value)) summary[listName] = value.length;
  else if (typeof value === 'object' && value !== null) {
    for (const [name, item] of Object.entries(value)) {
      if (typeof item === 'string') {
        if (WORDS.has(name)) summary[name] = item;
        else if (ID_FIELDS.has(name)) summary[name] = item.slice(0, ID_CHARS);
      } else if (Array.isArray(item)) {
        if (item.length > 0) summary[name] = item.length;
      } else if (item === true || (typeof item === 'number' && !name.endsWith('Ms'))) summary[name] = item;
      else if (NESTED.has(name)) add(summary, item, name);
    }
  }
}

/** A new method needs no entry here, and can leak nothing. */
export function summarize({ to, method, input }: Message, reply?: unknown): Summary {
  const summary: Summary = {};
  add(summary, input, 'items');
  if (!ArrayBuffer.isView(reply)) add(summary, reply, 'answers');
  if (to === 'processes' && (method === 'spawn' || method === 'run')) {
    const { argv, shell } = input as { argv?: unknown[]; shell?: boolean };
    summary.program = shell ? 'shell' : path.basename(String(argv?.[0]));
  }
  if (to === 'verifier' && method === 'verify' && reply)
    summary.reasons = [...new Set((reply as Partial<VerifyResult>).reasons?.map(({ code }) => code))].join(', ');
  return summary;
}
