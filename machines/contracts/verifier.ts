import * as z from 'zod/mini';
import { LIMITS } from '../policy/limits.ts';
import { Environment } from './processes.ts';
import type { Service } from './service.ts';
import { VerifyResult } from './verdict.ts';
import { Currency, Watched } from './watch.ts';

/** Some units of one gate, with the steps that they need: all that a worker runs. No verdict on it is ever given out. */
export const Part = z.object({ gate: z.string(), units: z.array(z.string()) });
export type Part = z.infer<typeof Part>;

export const VerifyRequest = z.object({
  id: z.string(),
  env: Environment,
  release: z.boolean(),
  /** The caller knows the task to be of high risk. */
  deep: z.boolean(),
  acceptTestChanges: z.boolean(),
  /** The git tree that a supervised run began with. HEAD's by default. */
  baseline: z.optional(z.nullable(z.string())),
  /** A `WRITER` lease that the caller holds. A build step re-enters it, or it would wait for its own caller. */
  writer: z.optional(z.string()),
  timeoutMs: z.number().check(z.positive(), z.maximum(LIMITS.longCallTimeoutMs)),
  /** The caller's whole limit, of which `timeoutMs` is what is left. */
  limitMs: z.optional(z.number()),
  /** Answer only if nothing has to run, parse or wait. */
  onlyIfUnchanged: z.boolean(),
  /** With `onlyIfUnchanged`: the answer is only looked at, and is not kept as the last verdict. */
  isProbe: z.optional(z.boolean()),
  watched: z.optional(Watched),
  /** It only earns receipts: what writes files or uses a service is left out, and it never gives PASS. */
  inBackground: z.optional(z.boolean()),
  /** More verifications are expected soon, so runners stay warm. */
  keepsWarm: z.boolean(),
  /** The variables that lead to a team's server, where there is one or workers were asked for. */
  team: z.optional(z.object({ variables: Environment, distributes: z.boolean() })),
  part: z.optional(Part),
});
export type VerifyRequest = z.infer<typeof VerifyRequest>;

export const TestExplanation = z.object({
  /** A test file, or a gate that runs whole. */
  name: z.string(),
  gate: z.string(),
  /** What the last verification did with it. */
  last: z.enum(['ran', 'reused', 'unknown']),
  ranBecause: z.array(z.string()),
  /** Why the next one would run it; empty when it would be reused. */
  wouldRunBecause: z.array(z.string()),
  widenedBy: z.array(z.string()),
});
export type TestExplanation = z.infer<typeof TestExplanation>;

export const Explanation = z.object({
  /** From the root. Absent when all tests were asked about. */
  path: z.optional(z.string()),
  tests: z.array(TestExplanation),
  /** The tests whose newest receipt depends on the path. */
  dependents: z.array(z.object({ name: z.string(), how: z.string() })),
});
export type Explanation = z.infer<typeof Explanation>;

export const Reach = z.object({
  /** For each path that was asked about, the tests that run a function of it. */
  testsOf: z.array(z.array(z.string())),
  /** The modules in which the tests that were asked about ran functions, and how many tests do so. */
  executed: z.array(
    z.object({ test: z.string(), path: z.string(), digest: z.string(), functions: z.string(), sharedBy: z.number() }),
  ),
});
export type Reach = z.infer<typeof Reach>;

export const Exported = z.object({
  /** Signed and encrypted text. */
  archive: z.string(),
  receipts: z.number(),
  /** The tests and gates that are proven here, but whose receipts cannot travel. */
  withheld: z.array(z.object({ name: z.string(), because: z.string() })),
});
export type Exported = z.infer<typeof Exported>;

export const Imported = z.object({
  receipts: z.number(),
  /** Parts of the archive that were altered, or sealed with another key or for another project. */
  refused: z.number(),
});
export type Imported = z.infer<typeof Imported>;

export const verifierService = {
  name: 'verifier',
  methods: {
    /** Null only for `onlyIfUnchanged`. */
    verify: {
      input: VerifyRequest,
      output: z.nullable(VerifyResult),
      timeoutMs: LIMITS.longCallTimeoutMs + LIMITS.verifyGraceMs,
    },
    /** Answers once all earlier requests have wound down, and the warm runners have ended. */
    settle: { input: z.void(), output: z.void(), timeoutMs: LIMITS.windDownMs },
    /** Of the last watched verification, as are the next two. */
    currency: { input: z.void(), output: Currency, timeoutMs: LIMITS.callTimeoutMs },
    /** Has the workspace watch its inputs. */
    follow: { input: z.void(), output: z.void(), timeoutMs: LIMITS.scanTimeoutMs },
    /** Names some of its inputs that have changed since; none if none has. `hinted` are absolute paths to try first. */
    rescan: {
      input: z.object({ hinted: z.array(z.string()) }),
      output: z.array(z.string()),
      timeoutMs: LIMITS.scanTimeoutMs,
    },
    /** Files may have changed under the watched verification that is running. */
    cancelStaleWork: { input: z.void(), output: z.void(), timeoutMs: LIMITS.scanTimeoutMs },
    /** Forgets the watch and ends the warm runners, once all earlier requests have wound down. */
    unwatch: { input: z.void(), output: z.void(), timeoutMs: LIMITS.windDownMs },
    reach: {
      input: z.object({ paths: z.array(z.string()), tests: z.array(z.string()) }),
      output: Reach,
      timeoutMs: LIMITS.callTimeoutMs,
    },
    exportReceipts: {
      input: z.object({ env: Environment, team: Environment }),
      output: Exported,
      timeoutMs: LIMITS.longCallTimeoutMs,
    },
    importReceipts: {
      input: z.object({ archive: z.string(), env: Environment, team: Environment }),
      output: Imported,
      timeoutMs: LIMITS.longCallTimeoutMs,
    },
    /** Sealed for the job, so that no receipt is parsed on its way through. */
    answerJob: {
      input: z.object({ env: Environment, team: Environment, part: Part, job: z.string() }),
      output: z.object({ sealed: z.string(), proven: z.number(), failed: z.number() }),
      timeoutMs: LIMITS.scanTimeoutMs,
    },
    why: {
      input: z.object({ path: z.optional(z.string()), env: Environment }),
      output: Explanation,
      timeoutMs: LIMITS.longCallTimeoutMs,
    },
  },
} satisfies Service;
