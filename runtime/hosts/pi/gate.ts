import type { AgentBeforeSettleEvent, BoundaryResult, ExtensionContext } from '@earendil-works/pi-coding-agent';
import { firstAbortOf } from '../../../actors/shared/abort.ts';
import { messageOf } from '../../../machines/contracts/fault.ts';
import { regressionKeys } from '../../../machines/policy/session/assessment.ts';
import { errorNotice } from '../../../machines/policy/session/gate-wording.ts';
import type { Attached, Attachment } from './attachment.ts';
import { tell } from './screen.ts';

/** Plain, and in the Kitty keyboard protocol. */
const ESCAPES = ['\u001b', '\u001b[27u', '\u001b[27;1u'];

/** Pi tells this event of no abort, and waits for it all the same. */
function escapeKey({ ui }: ExtensionContext): Disposable & { signal: AbortSignal } {
  const pressed = new AbortController();
  const stop = ui.onTerminalInput((keys) => {
    if (ESCAPES.includes(keys)) pressed.abort();
    return undefined;
  });
  return { signal: pressed.signal, [Symbol.dispose]: stop };
}

/** Never rejects: Pi would let "done" through without a word to the user. */
export async function gate(
  attachment: Attachment,
  event: AgentBeforeSettleEvent,
  context: ExtensionContext,
): Promise<BoundaryResult | undefined> {
  // To go on after an error would only call the failing provider again.
  if (event.outcome !== 'completed') return undefined;
  using escape = escapeKey(context);
  let attached: Attached | undefined;
  try {
    const { session, screen, signal } = (attached = await attachment.open(context));
    using waiting = firstAbortOf(signal, escape.signal);
    screen.show('verifying');
    const { outcome, toAgent, toUser, result } = await session.onStop({
      signal: waiting.signal,
      onProgress: screen.follower(),
    });
    screen.show(outcome === 'unchanged' ? '' : (result?.verdict ?? 'UNVERIFIED'));
    if (session.run) screen.decided(session.run.budget);
    tell(context, toUser, outcome === 'proven' ? 'info' : 'warning');
    if (result) screen.exitWith(outcome === 'unverified' && regressionKeys(result).length > 0);
    if (outcome !== 'blocked') return undefined;
    const refusal = { type: 'custom_message', customType: 'ues-gate', content: toAgent ?? '', display: true } as const;
    return { entries: [...event.entries, refusal], continue: true };
  } catch (error) {
    // Pi's context must not be used once its session has ended.
    if (attached?.signal.aborted) return undefined;
    attached?.screen.show('UNVERIFIED');
    const text = escape.signal.aborted ? 'ues: UNVERIFIED. The checks were cancelled.' : errorNotice(messageOf(error));
    tell(context, text, 'warning');
    return undefined;
  }
}
