// What the small bundle can settle from a session's record.
import { readFileSync } from 'node:fs';
import net from 'node:net';
import { statOf } from '../../../actors/shared/paths.ts';
import type { Nudge, SessionRecord } from '../../../machines/contracts/session.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { afterSilence } from '../../../machines/policy/session/assessment.ts';
import type { Hook } from './adapter.ts';
import { whereaboutsOf, type Whereabouts } from './whereabouts.ts';

/** Unchecked. A damaged one throws, here or where it is used, and the whole command takes over. */
function recordAt({ file }: Whereabouts): SessionRecord | undefined {
  const line = statOf(file) && readFileSync(file, 'utf8');
  return line ? (JSON.parse(line.slice(line.indexOf(' '))) as SessionRecord) : undefined;
}

async function isUnchanged({ checkout }: Whereabouts, record: SessionRecord | undefined): Promise<boolean> {
  const { changesBetween, glance } = await import('../../session/glance.ts');
  const now = await glance(checkout);
  return changesBetween(record?.mark ?? { head: now.head, files: {} }, now).length === 0;
}

/** Whether a resident that knows the session has taken it. One request needs no JSON-RPC library. */
function send(address: string, nudge: Nudge): Promise<boolean> {
  // Nothing follows from the answer to this one, so the agent's command does not wait for it.
  const needsAnswer = nudge.type !== 'shellStarted';
  const body = JSON.stringify({ jsonrpc: '2.0', id: needsAnswer ? 1 : undefined, method: 'nudge', params: nudge });
  return new Promise((resolve) => {
    let reply = '';
    const socket = net.connect({ path: address, timeout: LIMITS.residentGreetingMs });
    socket.on('error', () => undefined).on('timeout', () => socket.destroy());
    socket.on('data', (chunk) => (reply += chunk.toString()).endsWith('}') && socket.destroy());
    socket.on('close', () => resolve(reply.includes('"result":true')));
    socket.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`, () => needsAnswer || socket.destroy());
  });
}

export function hasDeferred(hook: Hook): boolean {
  return statOf(whereaboutsOf(hook).deferred) !== undefined;
}

/** False where background proof is due, and a resident must first be started or told of the session. */
export async function passesOn(hook: Hook, nudge: Nudge): Promise<boolean> {
  const place = whereaboutsOf(hook);
  const record = recordAt(place);
  if (record?.address === '' || (record && (await send(record.address, nudge)))) return true;
  return nudge.type === 'shellStarted' || (nudge.type === 'shellEnded' && (await isUnchanged(place, record)));
}

export async function stopsUnchanged(hook: Hook): Promise<boolean> {
  const place = whereaboutsOf(hook);
  const record = recordAt(place);
  if (!(await isUnchanged(place, record))) return false;
  if (record?.standing.task !== 'open') return true;
  const { writeRecord } = await import('../../../actors/shared/records.ts');
  return writeRecord(place.file, { ...record, standing: afterSilence(record.standing) });
}
