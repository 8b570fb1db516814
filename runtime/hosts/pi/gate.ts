import type { AgentBeforeSettleEvent, BoundaryResult, ExtensionContext } from '@earendil-works/pi-coding-agent';
import { firstAbortOf } from '../../../actors/shared/abort.ts';
import { messageOf } from '../../../machines/contracts/fault.ts';
import type { StopAnswer } from '../../index.ts';
import type { Attachment } from './attachment.ts';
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

/** For a script that calls `pi -p`. An agent that `ues` started leaves the verdict to its supervisor. */
function setExitCode({ hasUI }: ExtensionContext, { outcome, result }: StopAnswer): void {
  if (hasUI || process.env.UES_TURN !== undefined || outcome === 'unchanged') return;
  process.exitCode = outcome === 'unverified' && result?.verdict === 'FAIL' ? 1 : undefined;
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
  try {
    const { session, screen, signal } = await attachment.open(context);
    using waiting = firstAbortOf(signal, escape.signal);
    const decision = await session
      .onStop({ signal: waiting.signal, onProgress: screen.follower() })
      .finally(() => screen.show(''));
    const { outcome, toAgent, toUser, result } = decision;
    if (session.run) screen.decided(session.run.budget);
    screen.show(result?.verdict ?? (outcome === 'unchanged' ? '' : 'UNVERIFIED'));
    tell(context, toUser, outcome === 'proven' ? 'info' : 'warning');
    setExitCode(context, decision);
    if (outcome !== 'blocked') return undefined;
    const refusal = { type: 'custom_message', customType: 'ues-gate', content: toAgent ?? '', display: true } as const;
    return { entries: [...event.entries, refusal], continue: true };
  } catch (error) {
    tell(
      context,
      `ues: UNVERIFIED. ${escape.signal.aborted ? 'The checks were cancelled.' : messageOf(error)}`,
      'warning',
    );
    return undefined;
  }
}
