import { fromPromise, toPromise } from 'xstate';
import { createChart } from '../actors/shared/chart.ts';
import type { Trace } from '../actors/shared/trace.ts';
import type { Send } from '../machines/contracts/service.ts';
import { requestMachine, type RequestOutput } from '../machines/request.ts';

/** Puts a question that is safe to repeat, and puts it again when a worker dies under it. */
export async function request<Answer>(trace: Trace, ask: () => Promise<Answer>): Promise<RequestOutput<Answer>> {
  const chart = createChart(trace, requestMachine.provide({ actors: { ask: fromPromise<unknown>(ask) } }));
  return (await toPromise(chart.start())) as RequestOutput<Answer>;
}

/** A way to send that puts each message as such a question. */
export function persistent({ send, settings }: { send: Send; settings: { trace: Trace } }): Send {
  return async (message, signal) => {
    const outcome = await request(settings.trace, () => send(message, signal));
    if ('answer' in outcome) return outcome.answer;
    signal?.throwIfAborted();
    throw outcome.fault;
  };
}
