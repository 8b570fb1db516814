import { hostAdvisorService } from '../../../machines/contracts/provider.ts';
import type { Send } from '../../../machines/contracts/service.ts';
import { messageOf } from '../../../machines/contracts/fault.ts';
import { connect } from '../../shared/messaging.ts';
import { answerOf, quoted, reported } from './answer.ts';
import type { Completer } from './chat-provider.ts';

/** The host's own function. It is never retried: the host knows best whether that is safe. */
export function hostCompleter(send: Send): Completer {
  const host = connect(hostAdvisorService, send);
  return {
    name: 'host',
    model: 'host',
    address: "the host's function",
    loginNotice: 'The host supplies the advisor, so there is nothing to sign in to.',
    probe: async () => ({ state: 'ready', cause: 'The host supplied a function.' }),
    contextWindow: () => reported(undefined),
    async complete(messages, signal) {
      try {
        const reply = await host.ask({ messages }, signal);
        if (reply === null)
          return { state: 'degraded', cause: "The host's advisor function must return a string or { text, usage }." };
        return typeof reply === 'string' ? answerOf(reply) : answerOf(reply.text, reply.usage);
      } catch (error) {
        signal.throwIfAborted();
        return { state: 'unavailable', cause: `The host's advisor function threw ${quoted(messageOf(error))}.` };
      }
    },
  };
}
