import * as z from 'zod/mini';

const Strings = z.array(z.string());
/** `id` pairs a shell command's start with its end. Relative paths start at `cwd`. */
const common = { id: z.optional(z.string()), cwd: z.optional(z.string()) };

/** What a host's tool is about to do, or has done. */
export const ToolCall = z.discriminatedUnion('kind', [
  z.object({
    ...common,
    kind: z.enum(['read', 'write']),
    paths: Strings,
    /** The globs by which a search picks its files. */
    filters: z.optional(Strings),
    /** What a write puts into them: a whole file, or the new text of its edits. */
    text: z.optional(z.string()),
  }),
  z.object({ ...common, kind: z.literal('shell'), command: z.string() }),
  /** In the format of Codex's `apply_patch`, or a unified diff. */
  z.object({ ...common, kind: z.literal('patch'), patch: z.string() }),
  z.object({ ...common, kind: z.literal('other') }),
]);
export type ToolCall = z.infer<typeof ToolCall>;

/** Enough of a work tree to tell later whether anything has changed: HEAD's tree, and what differs from it. */
export const Glance = z.object({ head: z.nullable(z.string()), files: z.record(z.string(), z.string()) });
export type Glance = z.infer<typeof Glance>;

export const TaskStanding = z.object({
  /** `open`: the gate has yet to let the agent stop. `told`: it has, and the work was not verified. */
  task: z.enum(['none', 'open', 'told']),
  /** Whether the baseline is that of earlier work which was never verified. */
  isCarried: z.boolean(),
  blocks: z.number(),
});
export type TaskStanding = z.infer<typeof TaskStanding>;

/** When a baseline was taken, HEAD's commit then, and the length of its reflog. */
export const TaskStart = z.object({ atMs: z.number(), commit: z.nullable(z.string()), moves: z.number() });
export type TaskStart = z.infer<typeof TaskStart>;

/** All that a session needs from one process to the next. It holds no word of a prompt but the paths in `named`. */
export const SessionRecord = z.object({
  root: z.string(),
  standing: TaskStanding,
  /** A git tree. Null where there is nothing to compare with. */
  baseline: z.nullable(z.string()),
  start: TaskStart,
  /** The work tree when the task began, or when the gate last let the agent stop. */
  mark: Glance,
  /** Digests of the regressions that have used up a task's blocks. */
  waived: Strings,
  isDeep: z.boolean(),
  /** Absolute paths that the user has named, and that the agent may therefore read. */
  named: Strings,
  /** Where the work tree's resident listens, if there is one. */
  address: z.string(),
});
export type SessionRecord = z.infer<typeof SessionRecord>;

export const GateOutcome = z.enum(['unchanged', 'proven', 'no-worse', 'blocked', 'unverified', 'unfinished']);
export type GateOutcome = z.infer<typeof GateOutcome>;

export const SessionEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('prompt'), prompt: z.string(), maxChars: z.optional(z.number()) }),
  z.object({ type: z.literal('beforeTool'), call: ToolCall }),
  /** `output` is what a shell command printed. */
  z.object({ type: z.literal('afterTool'), call: ToolCall, output: z.optional(z.string()) }),
  /** The wait is the shorter of this and the setting. */
  z.object({ type: z.literal('stop'), waitMs: z.optional(z.number()) }),
]);
export type SessionEvent = z.infer<typeof SessionEvent>;

/** Every text is redacted. */
export const SessionAnswer = z.object({
  /** For the agent, beside the prompt. */
  context: z.optional(z.string()),
  /** Why the tool must not run, for the agent. */
  refusal: z.optional(z.string()),
  /** A shorter text for a shell command's output. */
  output: z.optional(z.string()),
  outcome: z.optional(GateOutcome),
  /** Why the agent may not stop yet. */
  toAgent: z.optional(z.string()),
  toUser: z.optional(z.string()),
});
export type SessionAnswer = z.infer<typeof SessionAnswer>;

/** Word of a tool call that needs no answer, for a session that the resident already knows. It carries nothing secret. */
export const Nudge = z.object({
  session: z.string(),
  type: z.enum(['shellStarted', 'shellEnded', 'edited']),
  call: z.string(),
  files: z.optional(Strings),
});
export type Nudge = z.infer<typeof Nudge>;
