import { createActor, fromPromise, toPromise } from 'xstate';
import type { Send } from '../machines/contracts/service.ts';
import { requestMachine, type RequestOutput } from '../machines/request.ts';

/** Puts a question that is safe to repeat, and puts it again when a worker dies under it. */
export async function request<Answer>(ask: () => Promise<Answer>): Promise<RequestOutput<Answer>> {
  const chart = createActor(requestMachine.provide({ actors: { ask: fromPromise<unknown>(ask) } }));
  return (await toPromise(chart.start())) as RequestOutput<Answer>;
}

export function persistent(send: Send): Send {
  return async (message, signal) => {
    const outcome = await request(() => send(message, signal));
    if ('answer' in outcome) return outcome.answer;
    signal?.throwIfAborted();
    throw outcome.fault;
  };
}
