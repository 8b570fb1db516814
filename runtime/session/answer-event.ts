import { SessionEvent, type SessionAnswer } from '../../machines/contracts/session.ts';
import type { SessionHost } from './host.ts';
import type { Session } from './session.ts';

/** One event of a hook host. No run outlives it, so the answer does not depend on which process gives it. */
export async function answerEvent(
  host: SessionHost,
  session: Session,
  given: unknown,
  signal: AbortSignal | undefined,
): Promise<SessionAnswer> {
  const event = SessionEvent.parse(given);
  await using _run = { [Symbol.asyncDispose]: () => session.endRun() };
  switch (event.type) {
    case 'prompt':
      return await session.onPrompt({ prompt: event.prompt, maxChars: event.maxChars, signal });
    case 'beforeTool':
      return await session.beforeTool({ call: event.call, signal });
    case 'stop': {
      const { result: _, ...answer } = await session.onStop({ waitMs: event.waitMs, signal });
      return answer;
    }
    case 'afterTool': {
      const { call, output: text } = event;
      await session.afterTool({ call, signal });
      if (text === undefined || call.kind !== 'shell') return {};
      const shorter = await (
        await import('../run/tool-calls.ts')
      ).compact(host, { text, command: call.command, signal });
      return shorter.isCompacted ? { output: shorter.text } : {};
    }
  }
}
