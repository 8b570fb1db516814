import type { MessagePort, Worker } from 'node:worker_threads';
import type { Endpoint } from 'comlink';
import nodeEndpoint from 'comlink/dist/umd/node-adapter.js';
import * as z from 'zod/mini';
import type { Service } from '../../../machines/contracts/service.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';

const Payload = z.object({ id: z.string(), keys: z.array(z.string()) });
export type Payload = z.infer<typeof Payload>;
export const PAYLOAD: Payload = {
  id: '0b9c6e1e-53a4-4c53-9d3b-7a0f2f1c8e11',
  keys: ['file:src/a.js', 'file:src/b.js'],
};

const Load = z.object({ inFlight: z.number(), durationMs: z.number() });
export type Load = z.infer<typeof Load>;

const timeoutMs = LIMITS.callTimeoutMs;
export const echoService = {
  name: 'echo',
  methods: { echo: { input: Payload, output: Payload, timeoutMs } },
} satisfies Service;
export const callerService = {
  name: 'caller',
  methods: { drive: { input: Load, output: z.number(), timeoutMs } },
} satisfies Service;

export interface BareEcho {
  echo(payload: Payload): Payload | Promise<Payload>;
}

export interface BareCaller {
  drive(load: Load): Promise<number>;
}

/** Comlink's own adapter, whose types describe its ES module. */
export const endpointOf = nodeEndpoint as unknown as (port: MessagePort | Worker) => Endpoint;

/** Calls a second. */
export async function drive(call: () => Promise<unknown>, { inFlight, durationMs }: Load): Promise<number> {
  const startMs = performance.now();
  let calls = 0;
  const lane = async (): Promise<void> => {
    for (; performance.now() - startMs < durationMs; calls++) await call();
  };
  await Promise.all(Array.from({ length: inFlight }, lane));
  return (calls * 1000) / (performance.now() - startMs);
}
