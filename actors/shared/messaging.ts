import * as z from 'zod/mini';
import { Fault } from '../../machines/contracts/fault.ts';
import type { Call, Client, Handlers, Send, Service } from '../../machines/contracts/service.ts';

const NEVER_ABORTED = new AbortController().signal;

function parse(schema: z.ZodMiniType, value: unknown, what: string): unknown {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new Fault('BAD_MESSAGE', `${what} broke its contract: ${z.prettifyError(parsed.error)}`);
}

/** Typed calls to a service. A reply is parsed here, where it arrives. */
export function connect<S extends Service>(service: S, send: Send): Client<S> {
  const calls = Object.entries(service.methods).map(([method, { output, timeoutMs, isBackground }]) => [
    method,
    async (input: unknown, signal?: AbortSignal) => {
      const reply = await send({ from: '', to: service.name, method, input, timeoutMs, isBackground }, signal);
      return parse(output, reply, `The reply of ${service.name}.${method}`);
    },
  ]);
  return Object.fromEntries(calls) as Client<S>;
}

/** The receiving end of a service. A request is parsed here, where it arrives. */
export function serve<S extends Service>(service: S, handlers: Handlers<S>): Send {
  const untyped = handlers as Record<string, (input: unknown, call: Call) => unknown>;
  return async ({ from, method, input }, signal = NEVER_ABORTED) => {
    const contract = service.methods[method];
    const handle = untyped[method];
    if (!contract || !handle) throw new Fault('BAD_MESSAGE', `${service.name} has no method ${method}.`);
    return await handle(parse(contract.input, input, `A call to ${service.name}.${method}`), { from, signal });
  };
}
