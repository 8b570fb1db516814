import * as z from 'zod/mini';
import { LIMITS } from '../policy/limits.ts';
import type { Service } from './service.ts';

export const LeaseClass = z.enum(['CPU_HEAVY', 'IO_HEAVY', 'MODEL_CHILD', 'WRITER', 'LSP', 'BROWSER', 'SERVICE']);
export type LeaseClass = z.infer<typeof LeaseClass>;

export const LeaseRequest = z.object({
  /** Chosen by the holder, so that it can withdraw a request whose grant is still on its way. */
  id: z.string(),
  class: LeaseClass,
  /** Places wanted at once. More than the cap means all of them. */
  width: z.int().check(z.positive()),
  /** A held lease of the same class that this one re-enters. */
  within: z.optional(z.string()),
  /** A test file, a gate or one of our own words, for the journal. */
  purpose: z.optional(z.string()),
});
export type LeaseRequest = z.infer<typeof LeaseRequest>;

export const LeaseUsage = z.record(LeaseClass, z.object({ cap: z.number(), held: z.number(), waiting: z.number() }));
export type LeaseUsage = z.infer<typeof LeaseUsage>;

export const governorService = {
  name: 'governor',
  methods: {
    acquire: { input: LeaseRequest, output: z.object({ width: z.number() }), timeoutMs: LIMITS.longCallTimeoutMs },
    release: { input: z.object({ id: z.string() }), output: z.void(), timeoutMs: LIMITS.callTimeoutMs },
    releaseHolder: { input: z.object({ holder: z.string() }), output: z.void(), timeoutMs: LIMITS.callTimeoutMs },
    /** Refuses those who wait and all who come later. */
    drain: { input: z.void(), output: z.void(), timeoutMs: LIMITS.callTimeoutMs },
    usage: { input: z.void(), output: LeaseUsage, timeoutMs: LIMITS.callTimeoutMs },
  },
} satisfies Service;
