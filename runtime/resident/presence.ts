import type { Presence } from '../../machines/contracts/resident.ts';
import { LIMITS } from '../../machines/policy/limits.ts';
import { flawOf, placeOf } from './place.ts';
import { visit, type Visitor } from './visit.ts';

/** What a command would meet if it looked for the resident now. */
export async function presenceOf(visitor: Visitor, signal: AbortSignal | undefined): Promise<Presence> {
  const place = placeOf(visitor.settings);
  if (!visitor.settings.user.resident) return { state: 'off' };
  const flaw = flawOf(place);
  if (flaw) return { state: 'unsafe', flaw };
  const reply = await visit(visitor, 'status', { signal, timeoutMs: LIMITS.callTimeoutMs });
  if (!reply) return { state: 'none' };
  if ('answer' in reply) return { state: 'serving', ...reply.answer };
  const { pid, miss, differs } = reply;
  if (miss === 'MISMATCH') return { state: 'mismatched', pid, differs };
  return { state: miss === 'UNREACHABLE' ? 'stale' : 'unresponsive', pid, card: place.card };
}
