import * as z from 'zod/mini';
import { LIMITS } from '../policy/limits.ts';
import { Environment } from './processes.ts';
import type { Service } from './service.ts';
import { Failure, Location, Verdict } from './verdict.ts';

const about = { verification: z.string() };

export const Progress = z.discriminatedUnion('type', [
  z.object({ ...about, type: z.literal('planned'), gate: z.string(), toRun: z.number(), reused: z.number() }),
  z.object({ ...about, type: z.literal('started'), name: z.string(), because: z.array(z.string()) }),
  z.object({
    ...about,
    type: z.literal('finished'),
    name: z.string(),
    outcome: z.enum(['passed', 'failed', 'incomplete', 'cancelled']),
    durationMs: z.number(),
  }),
  z.object({ ...about, type: z.literal('failure'), failure: Failure }),
  /** An early hint that `gate` may fail. It has no bearing on the verdict. */
  z.object({ ...about, type: z.literal('diagnostic'), gate: z.string(), location: Location, message: z.string() }),
  z.object({ ...about, type: z.literal('note'), text: z.string() }),
  z.object({
    ...about,
    type: z.literal('settled'),
    verdict: Verdict,
    ran: z.number(),
    reused: z.number(),
    durationMs: z.number(),
  }),
]);
export type Progress = z.infer<typeof Progress>;

/** The others hold only names and numbers, so a run that passes never loads the redactor. */
export function holdsText(type: Progress['type']): boolean {
  return !['planned', 'started', 'finished', 'settled'].includes(type);
}

export const Report = z.object({
  progress: Progress,
  /** That of the call that the event is about. Its secrets are kept out of the journal. */
  env: z.optional(Environment),
  /** When it happened, by the trace's clock: the observer's thread may have yet to start. */
  atMs: z.optional(z.number()),
});
export type Report = z.infer<typeof Report>;

export const observerService = {
  name: 'observer',
  methods: { report: { input: Report, output: z.void(), timeoutMs: LIMITS.callTimeoutMs } },
} satisfies Service;
