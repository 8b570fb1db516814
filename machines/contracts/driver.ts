import * as z from 'zod/mini';
import { GlobQuery } from './inputs.ts';
import { Finding } from './verdict.ts';

// A driver is our script inside a runner's main process. It talks in JSON lines on descriptor 3.
// Its paths are absolute.

const FileFinding = z.extend(Finding, { file: z.optional(z.string()) });
const OwnedFinding = z.extend(FileFinding, { unit: z.optional(z.string()) });

export const DriverMessage = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('listed'),
    /** `id` must not hold the root. `args` select the unit on the runner's command line. */
    units: z.array(z.object({ id: z.string(), files: z.array(z.string()), args: z.array(z.string()) })),
    /** The queries whose matches decide the units. */
    globs: z.array(GlobQuery),
    /** Checks that the configuration asks for. `args` are added to the gate's command. */
    followUps: z.array(z.object({ kind: z.enum(['tests', 'typecheck', 'coverage']), args: z.array(z.string()) })),
    /** The most workers that the configuration allows; null where it leaves that open. */
    maxWorkers: z.nullable(z.number()),
    /** A global teardown may still fail, so no pass counts before the runner has exited cleanly. */
    hasTeardown: z.boolean(),
    /** Of this process alone. */
    tempFolders: z.optional(z.array(z.string())),
  }),
  z.object({ type: z.literal('started'), unit: z.string() }),
  /** The first test to fail in a unit that is still running. */
  z.object({ type: z.literal('failing'), unit: z.string(), finding: FileFinding }),
  z.object({
    type: z.literal('finished'),
    unit: z.string(),
    findings: z.array(FileFinding),
    /** Why it proves nothing, although no test failed. */
    doubt: z.optional(z.string()),
    passed: z.number(),
    skipped: z.array(z.object({ file: z.string(), test: z.string() })),
    durationMs: z.number(),
    /** The recorder's logs of the workers that ran it. */
    eventLogs: z.array(z.string()),
  }),
  /** Errors outside any test. One without a unit is held against all that ran. */
  z.object({
    type: z.literal('ended'),
    findings: z.array(OwnedFinding),
    /** Given by a driver that stays for another order: a log of what the transforms that it keeps depend on. */
    cacheInputs: z.optional(z.string()),
  }),
  /**
   * The first message: the runner is loaded, and nothing of the project's has been read. An empty line lets it go on.
   * Later, the answer to an empty line in place of an order.
   */
  z.object({ type: z.literal('waiting') }),
]);
export type DriverMessage = z.infer<typeof DriverMessage>;

/** The line that a driver is sent, after it has listed. Units come in the order to run them. */
export interface DriverOrder {
  units: string[];
  workers: number;
  /** By the file system's clock. */
  startedAtMs: number;
}

/** A driver's one argument, as JSON. */
export interface DriverOptions {
  /** Absolute path of the runner's package. */
  runnerFolder: string;
  args: string[];
  /** Whether it may stay for further orders. */
  mayStay: boolean;
  /** Where it may keep transformed code for later processes. */
  transformFolder: string;
}
