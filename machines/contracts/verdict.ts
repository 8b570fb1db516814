import * as z from 'zod/mini';

export const Verdict = z.enum(['PASS', 'FAIL', 'UNVERIFIED']);
export type Verdict = z.infer<typeof Verdict>;

export const ReasonCode = z.enum([
  'PROVEN',
  'CHECK_FAILED',
  'NO_CHECKS',
  'NO_TESTS',
  'MISSING_TOOL',
  'BAD_CONFIG',
  'REWRITES_FILES',
  'INCOMPLETE_RUN',
  'FILES_KEPT_CHANGING',
  'FLAKY',
  'WEAKENED_TESTS',
  'OUTSIDE_PROJECT',
  'DAG_DEADLOCK',
  'TIMED_OUT',
  'CANCELLED',
  'RUNTIME_FAILURE',
  'AGENT_FAILED',
]);
export type ReasonCode = z.infer<typeof ReasonCode>;

/** `message` names the cause and the way out. */
export const Reason = z.object({ code: ReasonCode, message: z.string() });
export type Reason = z.infer<typeof Reason>;

export const Location = z.object({ file: z.string(), line: z.optional(z.number()), column: z.optional(z.number()) });
export type Location = z.infer<typeof Location>;

/** A failure as a runner reports it. */
export const Finding = z.object({ test: z.string(), message: z.string(), location: z.optional(Location) });
export type Finding = z.infer<typeof Finding>;

export const Failure = z.extend(Finding, {
  gate: z.string(),
  /** The test file, as a POSIX path from the root. Absent when a whole command failed. */
  file: z.optional(z.string()),
  /** A shell command, to run from the root. */
  rerun: z.string(),
  /** Absolute path of the full output. */
  log: z.string(),
  /** Measured on the baseline; `unknown` where that could not be done. */
  status: z.enum(['new', 'already-failing', 'unknown']),
});
export type Failure = z.infer<typeof Failure>;

export const Shape = z.enum(['TINY', 'NORMAL', 'DEEP', 'RELEASE']);
export type Shape = z.infer<typeof Shape>;

export const VerifyResult = z.object({
  verdict: Verdict,
  reasons: z.array(Reason),
  /** Test files, as POSIX paths from the root, and the names of gates that run whole. */
  ran: z.array(z.string()),
  reused: z.array(z.string()),
  failures: z.array(Failure),
  /** Worth knowing, but of no effect on the verdict. */
  notes: z.array(z.string()),
  shape: Shape,
  durationMs: z.number(),
});
export type VerifyResult = z.infer<typeof VerifyResult>;
