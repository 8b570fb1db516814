import type { SessionEvent } from '../../../machines/contracts/session.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { fieldsOf, type Adapter, type Payload } from './adapter.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { cursor } from './cursor.ts';
import { gemini } from './gemini.ts';

export const ADAPTERS = { claude, codex, gemini, cursor };
export type HookHost = keyof typeof ADAPTERS;

export function adapterOf(host: string): Adapter | undefined {
  return Object.hasOwn(ADAPTERS, host) ? ADAPTERS[host as HookHost] : undefined;
}

export function deadlineMsOf(adapter: Adapter, type: SessionEvent['type']): number {
  return type === 'stop' ? adapter.stopDeadlineMs : LIMITS.hookDeadlineMs;
}

/** Cursor on Windows starts with a byte-order mark. */
export function parsePayload(input: string): Payload {
  const payload = fieldsOf(JSON.parse(input.replace(/^\uFEFF/, '')));
  if (typeof payload.hook_event_name !== 'string') throw new Error('It has no "hook_event_name".');
  return payload;
}
