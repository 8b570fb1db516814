// What the agent's tools ask of the context engine and the verifier. It stands apart so that a verdict does not load it.
import * as z from 'zod/mini';
import { LIMITS } from '../policy/limits.ts';
import { Budget } from './budget.ts';
import { Lookup } from './context.ts';
import { Figure } from './figure.ts';
import { Environment } from './processes.ts';
import { Definition } from './search.ts';
import type { Service } from './service.ts';
import { Reason } from './verdict.ts';

const Strings = z.array(z.string());

export const ToolInfo = z.object({
  name: z.string(),
  description: z.string(),
  /** The host's own way to read, edit or run a command, which is never hidden. The usual names need no mark. */
  isCore: z.optional(z.boolean()),
});
export type ToolInfo = z.infer<typeof ToolInfo>;

export const DescriptionProfile = Budget.shape.toolDescriptionProfile;
export type DescriptionProfile = z.infer<typeof DescriptionProfile>;

/** What a run knows that bears on its tools. */
export const Standing = z.object({
  run: z.string(),
  task: z.string(),
  budget: Budget,
  isPlanning: z.boolean(),
  isHighRisk: z.boolean(),
  runtimeFailures: z.number(),
  verifierFailures: z.number(),
  groundedFiles: z.number(),
  subsystems: z.number(),
  domains: Strings,
  isInterface: z.boolean(),
  /** The tools that the agent has called. */
  called: Strings,
});
export type Standing = z.infer<typeof Standing>;

export const PrefixReport = z.object({
  mode: z.enum(['CACHE', 'BALANCED', 'TOKEN']),
  /** The parts that may change from one surface to the next. */
  budget: z.number(),
  changed: z.array(z.enum(['tools', 'descriptions', 'system-prompt'])),
  isOverBudget: z.boolean(),
  /** Of the workspace, the provider and the model. Only surfaces with the same key are compared. */
  key: z.string(),
});
export type PrefixReport = z.infer<typeof PrefixReport>;

export const ToolSurface = z.object({
  /** In the host's order, and then those that a search has added. `fellBack`: the audit restored the whole description. */
  shown: z.array(z.object({ name: z.string(), description: z.string(), fellBack: z.boolean() })),
  deferred: Strings,
  /** Null outside a run. */
  cap: z.nullable(z.number()),
  profile: DescriptionProfile,
  prefix: PrefixReport,
});
export type ToolSurface = z.infer<typeof ToolSurface>;

export const SurfaceRequest = z.object({
  tools: z.array(ToolInfo),
  standing: z.optional(Standing),
  provider: z.string(),
  model: z.string(),
  /** A digest. */
  systemPrompt: z.string(),
});
export type SurfaceRequest = z.infer<typeof SurfaceRequest>;

export const FoundTools = z.object({ found: z.array(z.pick(ToolInfo, { name: true, description: true })) });
export type FoundTools = z.infer<typeof FoundTools>;

export const Output = z.object({ text: z.string(), command: z.optional(z.string()), exitCode: z.optional(z.number()) });
export type Output = z.infer<typeof Output>;

export const Compaction = z.object({
  /** Byte for byte what was given, unless `isCompacted`. */
  text: z.string(),
  isCompacted: z.boolean(),
  /** What was left out, or why nothing was. */
  reason: z.string(),
  /** Absolute path of a redacted copy of the whole. */
  evidence: z.optional(z.string()),
  savedChars: Figure,
  savedTokens: Figure,
});
export type Compaction = z.infer<typeof Compaction>;

/** Lines and columns count from 1. `path` is from the root. */
export const Position = z.object({ path: z.string(), line: z.number(), column: z.number() });
export type Position = z.infer<typeof Position>;

export const SymbolRequest = z.object({
  symbol: z.string(),
  path: z.optional(z.string()),
  line: z.optional(z.number()),
});
export type SymbolRequest = z.infer<typeof SymbolRequest>;

export const Places = z.object({
  /** The index goes by the name alone, so it may list namesakes. */
  source: z.enum(['language-server', 'index']),
  /** `text` is the line. It is empty for a file that may not be shown. */
  places: z.array(z.extend(Position, { text: z.string() })),
  omitted: z.number(),
});
export type Places = z.infer<typeof Places>;

export const Symbols = z.object({ path: z.string(), symbols: z.array(Definition) });
export type Symbols = z.infer<typeof Symbols>;

export const Diagnostics = z.object({
  /** The parser finds syntax errors only. With `none`, nothing was checked. */
  source: z.enum(['language-server', 'parser', 'none']),
  problems: z.array(z.extend(Position, { message: z.string() })),
  omitted: z.number(),
});
export type Diagnostics = z.infer<typeof Diagnostics>;

export const VerificationPlan = z.object({
  gates: z.array(
    z.object({
      name: z.string(),
      command: z.string(),
      /** Test files, or the gate itself where it runs whole or has yet to list them. */
      toRun: z.array(z.object({ name: z.string(), because: Strings })),
      reused: z.number(),
    }),
  ),
  /** Each of these keeps the verdict from being PASS. */
  problems: z.array(Reason),
});
export type VerificationPlan = z.infer<typeof VerificationPlan>;

const timeoutMs = LIMITS.scanTimeoutMs;
const line = z.optional(z.number());
const run = z.optional(z.string());
const Source = z.object({ path: z.string(), text: z.string() });
const Relation = z.enum(['definition', 'references']);
export type Relation = z.infer<typeof Relation>;

export const toolService = {
  name: 'context',
  methods: {
    surface: { input: SurfaceRequest, output: ToolSurface, timeoutMs },
    findTools: { input: z.object({ run, query: z.string(), tools: z.array(ToolInfo) }), output: FoundTools, timeoutMs },
    /** The verifier has judged the work that was done under the run's last surface. */
    learn: {
      input: z.object({ run: z.string(), hasPassed: z.boolean(), calls: z.number(), misuses: z.number() }),
      output: z.void(),
      timeoutMs,
    },
    compact: { input: z.extend(Output, { run, env: Environment }), output: Compaction, timeoutMs },
    evidence: {
      input: z.object({ path: z.string(), start: line, end: line, text: z.optional(z.string()) }),
      output: Lookup,
      timeoutMs,
    },
    symbols: { input: z.object({ path: z.string() }), output: Symbols, timeoutMs },
    places: { input: z.extend(SymbolRequest, { relation: Relation }), output: Places, timeoutMs },
    diagnostics: { input: z.object({ path: z.string() }), output: Diagnostics, timeoutMs },
  },
} satisfies Service;

export const codeService = {
  name: 'verifier',
  methods: {
    /** Null where no language server answers for the file. */
    navigate: {
      input: z.extend(Source, { relation: Relation, line: z.number(), column: z.number() }),
      output: z.nullable(z.array(Position)),
      timeoutMs,
    },
    diagnose: { input: Source, output: Diagnostics, timeoutMs },
    foresee: { input: z.object({ env: Environment }), output: VerificationPlan, timeoutMs: LIMITS.longCallTimeoutMs },
  },
} satisfies Service;
