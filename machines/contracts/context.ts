import * as z from 'zod/mini';
import { LIMITS } from '../policy/limits.ts';
import { Budget } from './budget.ts';
import { Environment } from './processes.ts';
import { Candidate } from './search.ts';
import type { Service } from './service.ts';
import { Failure, Reason } from './verdict.ts';

const Strings = z.array(z.string());

export const Stage = z.enum(['LIGHT', 'FULL']);
export type Stage = z.infer<typeof Stage>;

/** A file that the run is known to concern. */
export const GroundedFile = z.object({
  path: z.string(),
  source: z.enum(['task', 'plan', 'failure', 'change']),
  reason: z.string(),
  line: z.optional(z.number()),
  /** Of the product's own code, as opposed to tests, prose and settings. */
  isCode: z.boolean(),
  isInterface: z.boolean(),
  /** A workspace package, and a first-level folder under its source root. A test has its subject's. */
  subsystem: z.optional(z.object({ package: z.string(), folder: z.string() })),
  domain: z.optional(z.enum(['authentication', 'security', 'payment', 'schema', 'deployment'])),
});
export type GroundedFile = z.infer<typeof GroundedFile>;

export const GroundRequest = z.object({
  source: GroundedFile.shape.source,
  /** What it names is grounded. */
  text: z.string(),
  /** The symbols that count: `marked` leaves out plain words; `leads` count only without a path, and as no sensitive code. */
  symbols: z.enum(['all', 'marked', 'leads', 'none']),
  /** POSIX, from the root: where a path that the text gives may start. */
  folder: z.optional(z.string()),
  /** A git tree. What a file was there counts too, since a change can remove what made it sensitive. */
  earlier: z.optional(z.string()),
  /** Grounded as they are. */
  files: z.array(z.pick(GroundedFile, { path: true, reason: true, line: true })),
});
export type GroundRequest = z.infer<typeof GroundRequest>;

export const Grounding = z.object({
  files: z.array(GroundedFile),
  missing: Strings,
  ambiguous: Strings,
  repositoryFiles: z.number(),
  operations: z.number(),
});
export type Grounding = z.infer<typeof Grounding>;

/** One verification that did not pass, and what had been changed by then. */
export const Setback = z.object({ failures: z.array(Failure), reasons: z.array(Reason), changed: Strings });
export type Setback = z.infer<typeof Setback>;

export const PackRequest = z.object({
  task: z.string(),
  stage: Stage,
  budget: Budget,
  isPlanning: z.boolean(),
  /** Whether a LIGHT search that falls short is answered with that fact, in place of a pack. */
  mayMoveUp: z.boolean(),
  grounded: z.array(GroundedFile),
  missing: Strings,
  ambiguous: Strings,
  changed: Strings,
  /** What the user had not committed when the run began. */
  uncommitted: Strings,
  /** Since the last PASS, oldest first. */
  setbacks: z.array(Setback),
  runtimeFailure: z.optional(z.string()),
  env: Environment,
});
export type PackRequest = z.infer<typeof PackRequest>;

export const Pack = z.object({
  stage: Stage,
  /** Best first. `tests` execute the file, by their receipts. `isShown`: `text` holds lines of it. */
  files: z.array(z.object({ path: z.string(), reason: z.string(), tests: Strings, isShown: z.boolean() })),
  /** Never longer than the budget's `contextBudget`. */
  text: z.string(),
  skills: Strings,
});
export type Pack = z.infer<typeof Pack>;

export const Lookup = z.object({
  /** Whole lines, each after its number or its `path:line`. */
  text: z.string(),
  /** The same was asked before, and nothing that it came from has changed. */
  isReused: z.boolean(),
  /** Absolute path of the whole, where `text` is only its start. */
  evidence: z.optional(z.string()),
});
export type Lookup = z.infer<typeof Lookup>;

export const SearchResult = z.object({
  files: z.array(Candidate),
  /** The files that the index had to read for this query. */
  indexed: z.number(),
});
export type SearchResult = z.infer<typeof SearchResult>;

const timeoutMs = LIMITS.scanTimeoutMs;
const line = z.optional(z.number());

export const contextService = {
  name: 'context',
  methods: {
    ground: { input: GroundRequest, output: Grounding, timeoutMs },
    pack: { input: PackRequest, output: z.union([Pack, z.object({ shortfall: z.string() })]), timeoutMs },
    search: { input: z.object({ query: z.string() }), output: SearchResult, timeoutMs },
    /** Which of these the repository has, by the index. */
    locate: {
      input: z.object({ paths: Strings, symbols: Strings }),
      output: z.object({ paths: z.array(z.boolean()), symbols: z.array(z.boolean()) }),
      timeoutMs,
    },
    read: {
      input: z.object({ path: z.string(), start: line, end: line, fresh: z.boolean() }),
      output: Lookup,
      timeoutMs,
    },
    grep: { input: z.object({ text: z.string(), folder: z.string(), fresh: z.boolean() }), output: Lookup, timeoutMs },
    /** For a task whose change the verifier has passed. */
    remember: { input: z.object({ task: z.string(), files: Strings, env: Environment }), output: z.void(), timeoutMs },
  },
} satisfies Service;
