import { randomUUID } from 'node:crypto';
import type { Figure } from '../../../machines/contracts/figure.ts';
import type { Answer, ChatMessage, Observation, Setback } from '../../../machines/contracts/provider.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { CLOSED, Lifetime, tooSlow, type Deadline } from './lifetime.ts';
import type { Conversation, Provider } from './provider.ts';

/** An advisor that remembers nothing, and so is given the whole conversation each time. */
export interface Completer extends Pick<Provider, 'name' | 'model' | 'address'> {
  /** Says what takes the place of signing in. */
  readonly loginNotice: string;
  probe(signal: AbortSignal): Promise<Observation>;
  contextWindow(): Figure;
  complete(messages: ChatMessage[], signal: AbortSignal): Promise<Answer | Setback>;
}

/** Keeps the conversations of a `Completer`, and holds it to its deadline. */
export function chatProvider(completer: Completer, timeoutMs: number): Provider {
  const { name, model, address } = completer;
  const lifetime = new Lifetime();
  const within = (ms: number): Deadline => ({ timeoutMs: ms, late: () => tooSlow(`The advisor (${address})`, ms) });
  const probe: Provider['probe'] = (signal) =>
    lifetime.run(signal, within(Math.min(timeoutMs, LIMITS.probeMs)), (call) => completer.probe(call));

  function converse(history: ChatMessage[]): Conversation {
    const span = new Lifetime(lifetime);
    return {
      id: randomUUID(),
      async ask(text, signal) {
        const question: ChatMessage = { role: 'user', content: text };
        const reply = await span.run(signal, within(timeoutMs), (call) =>
          completer.complete([...history, question], call),
        );
        // A failed turn leaves no trace, so the conversation can go on.
        if (reply.state === 'ready') history.push(question, { role: 'assistant', content: reply.text });
        return reply;
      },
      health: async () => (span.isOver ? CLOSED : { state: 'ready', cause: 'The conversation is held in memory.' }),
      close: async () => span.end(),
    };
  }

  return {
    name,
    model,
    address,
    probe,
    contextWindow: () => completer.contextWindow(),
    async open(signal, instructions) {
      signal.throwIfAborted();
      if (lifetime.isOver) return CLOSED;
      return {
        state: 'ready',
        conversation: converse(instructions ? [{ role: 'system', content: instructions }] : []),
      };
    },
    login(signal, tell) {
      tell(completer.loginNotice);
      return probe(signal);
    },
    close: async () => lifetime.end(),
  };
}
