import * as z from 'zod/mini';
import { Numbers, Strings, StringTable, tableOf } from './bulk.ts';

/** Input key to digest. */
export const Inputs = StringTable;
export type Inputs = z.infer<typeof Inputs>;

/** What one receipt proves: a test file, the files that share module state, or a whole command. */
export const Unit = z.object({
  id: z.string(),
  /** POSIX paths from the root; none for a whole command. */
  files: z.array(z.string()),
  /** A shell command that runs just this, from the gate's folder. */
  command: z.string(),
  /** A check that the runner's configuration asks for. It runs whole, after the test files. */
  followUp: z.optional(z.enum(['tests', 'typecheck', 'coverage'])),
});
export type Unit = z.infer<typeof Unit>;

export const TestTally = z.object({
  /** Null where a whole command does not say. */
  passed: z.nullable(z.number()),
  skipped: z.array(z.object({ file: z.string(), test: z.string() })),
});
export type TestTally = z.infer<typeof TestTally>;

/**
 * Of one module: the digest of its bytes, the functions that ran, the digest of those and its shell, and the exports that
 * were read. That last is null where only the whole shell is safe.
 */
export type UsedCode = [string, string, string, string | null];

function isUsedCode(value: unknown): boolean {
  const isPart = (part: unknown, at: number): boolean => typeof part === 'string' || (part === null && at === 3);
  return Array.isArray(value) && value.length === 4 && value.every(isPart);
}

export const UsedCode = z.custom<UsedCode>(isUsedCode);
export const CodeByModule = tableOf<UsedCode>((values) => values.every(isUsedCode));

export const Receipt = z.object({
  inputs: Inputs,
  /** Digests of stored `Inputs` that many receipts share. */
  sets: Strings,
  code: CodeByModule,
  /** The project's modules that count by their bytes. Absent where others, which we cannot read, ran among them. */
  otherModules: z.optional(Strings),
  /** Places in `code`, in the order in which the modules began to load. Only where Vite loaded them in its plain way. */
  loadOrder: z.optional(Numbers),
  tests: TestTally,
  /** Why it depends on the whole workspace, if it does. */
  widenedBy: z.array(z.string()),
  /** In the receipts of a gate's listing and of a gate as a whole. */
  units: z.optional(z.array(Unit)),
  /** In the receipt of a linter's or type checker's files: those that passed, and how long a run of all takes. */
  parts: z.optional(z.object({ passed: Strings, wholeMs: z.number() })),
  /** It was earned on another machine. */
  isShared: z.optional(z.boolean()),
});
export type Receipt = z.infer<typeof Receipt>;

/** Paths that moved under a unit's last run: under how many runs in a row, and whether the first of those made it. */
export const Touched = z.array(z.object({ path: z.string(), runs: z.number(), isItsOwn: z.boolean() }));
export type Touched = z.infer<typeof Touched>;

/** What is remembered of a unit besides its passes. */
export const UnitHistory = z.object({
  durationMs: z.optional(z.number()),
  failedLast: z.optional(z.boolean()),
  /** The inputs on which it last failed, and when that run began. */
  failure: z.optional(z.object({ receipt: Receipt, atMs: z.number(), isFlaky: z.boolean() })),
  /** It once failed under a valid receipt, so its recording is not trusted. */
  escaped: z.optional(z.boolean()),
  /** Why its last pass left no receipt. */
  fleetingBecause: z.optional(z.string()),
  /** Its last run wrote to the project or used a service, so it is not run in the background. */
  reachesOut: z.optional(z.boolean()),
  /** Where its writes could not be observed. */
  touched: z.optional(Touched),
});
export type UnitHistory = z.infer<typeof UnitHistory>;
