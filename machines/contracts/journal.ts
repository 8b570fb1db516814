import * as z from 'zod/mini';
import { Budget, Profile } from './budget.ts';
import { Stage } from './context.ts';
import { Figure } from './figure.ts';
import { LeaseClass } from './governor.ts';
import { Progress } from './observer.ts';
import { TokenUsage } from './provider.ts';
import type { Verdict } from './verdict.ts';

// Only `progress` may hold free text, and the observer redacts that. All else is names, paths and numbers.

const Strings = z.array(z.string());

/** `atMs` counts from the journal's `startedAt`. Threads report apart, so lines are only roughly in its order. */
const stamp = { atMs: z.number(), actor: z.string() };
const ofRun = { ...stamp, run: z.string() };
const ofUnit = { ...stamp, verification: z.string(), gate: z.string(), name: z.string() };

/** A few names and numbers that tell one message from the next. Never its payload. */
export const Summary = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));
export type Summary = z.infer<typeof Summary>;

/** `actor` is the sender. */
const call = { ...stamp, id: z.number(), to: z.string(), method: z.string(), summary: Summary };

/** The first line of each part. Where the first that is left has a `part` above 0, the journal's start is gone. */
export const JournalHeader = z.object({
  ...stamp,
  type: z.literal('opened'),
  part: z.number(),
  /** Milliseconds since 1970. */
  startedAt: z.number(),
  pid: z.number(),
  root: z.string(),
  cores: z.number(),
  isOneShot: z.boolean(),
});
export type JournalHeader = z.infer<typeof JournalHeader>;

export interface JournalInfo extends Pick<JournalHeader, 'startedAt' | 'pid' | 'root' | 'cores' | 'isOneShot'> {
  id: string;
  /** `killed`: its process has gone without closing it. */
  state: 'live' | 'closed' | 'killed';
  /** The last one, if that is near its end. */
  verdict: Verdict | undefined;
}

export const JournalEntry = z.discriminatedUnion('type', [
  JournalHeader,
  /** A one-shot command that finds work to do goes on after its first one, with workers. */
  z.object({ ...stamp, type: z.literal('closed') }),
  z.object({
    ...stamp,
    type: z.literal('transition'),
    /** The machine's id. */
    chart: z.string(),
    instance: z.string(),
    /** What this instance is about: a gate, a run, a verification, a supervised actor. */
    label: z.optional(z.string()),
    /** `restated` repeats a state at the start of a new part. */
    event: z.string(),
    /** The active leaves, as paths with dots. */
    states: Strings,
    /** Source and target of each transition that was taken, in order. The root is ''. */
    taken: z.array(z.tuple([z.string(), z.string()])),
    status: z.enum(['active', 'done', 'error', 'stopped']),
  }),
  /** A call that was still unanswered when a batch was written, at the time it was sent. Its `message` follows. */
  z.object({ ...call, type: z.literal('waiting') }),
  /** At the time it settled. `outcome` is `ok`, `cancelled` or a fault's code. */
  z.object({ ...call, type: z.literal('message'), durationMs: z.number(), outcome: z.string() }),
  /** One that is released before it is granted was withdrawn. */
  z.object({
    ...stamp,
    type: z.literal('lease'),
    phase: z.enum(['requested', 'granted', 'released']),
    id: z.string(),
    class: LeaseClass,
    width: z.number(),
    holder: z.string(),
    purpose: z.optional(z.string()),
  }),
  z.object({ ...stamp, type: z.literal('progress'), progress: Progress }),
  /** Why a test file, or a gate that runs whole, ran. `name` is as in its `started` and `finished`. */
  z.object({ ...ofUnit, type: z.literal('why'), because: Strings }),
  /** At its end. */
  z.object({ ...ofUnit, type: z.literal('ran'), outcome: z.string(), durationMs: z.number() }),
  /** A result that left no receipt. Equal `inputs` are the same inputs; a discarded result has none. */
  z.object({
    ...ofUnit,
    type: z.literal('unkept'),
    fate: z.enum(['discarded', 'failed', 'fleeting']),
    inputs: z.optional(z.string()),
  }),
  /** What the units that were reused took when they last ran. `timed` of them have such a time. */
  z.object({
    ...stamp,
    type: z.literal('reuse'),
    verification: z.string(),
    units: z.number(),
    timed: z.number(),
    totalMs: z.number(),
    longestMs: z.number(),
  }),
  /** Progress was shown, and this is what a scan of it found. */
  z.object({ ...stamp, type: z.literal('shown'), verification: z.string(), secrets: Figure }),
  /** A run has asked for this verification. */
  z.object({ ...ofRun, type: z.literal('verification'), verification: z.string() }),
  /** Each time that the decision or its reasons change, from the end of discovery. */
  z.object({ ...ofRun, type: z.literal('budget'), budget: Budget }),
  z.object({
    ...ofRun,
    type: z.literal('pack'),
    stage: Stage,
    chars: z.number(),
    contextBudget: z.number(),
    /** Of the budget. */
    fingerprint: z.string(),
    /** Of the text. */
    digest: z.string(),
    /** Those that it shows lines of. */
    files: Strings,
    durationMs: z.number(),
  }),
  /** At its end. */
  z.object({
    ...ofRun,
    type: z.literal('turn'),
    kind: z.enum(['plan', 'edit']),
    attempt: z.number(),
    profile: Profile,
    stage: Stage,
    hasFailed: z.boolean(),
    durationMs: z.number(),
  }),
  /** At its end. */
  z.object({
    ...ofRun,
    type: z.literal('consultation'),
    outcome: z.string(),
    role: z.string(),
    tier: z.string(),
    /** The provider's, where it failed. */
    state: z.optional(z.string()),
    turns: z.array(z.object({ packetChars: z.number(), tokens: TokenUsage })),
    durationMs: z.number(),
  }),
  /** Of one answer of the agent's model, prompt included. */
  z.object({ ...ofRun, type: z.literal('usage'), tokens: Figure }),
  /** Equal keys are the same question about the same content. */
  z.object({
    ...stamp,
    type: z.literal('lookup'),
    kind: z.enum(['read', 'grep']),
    path: z.string(),
    key: z.string(),
    isReused: z.boolean(),
  }),
  /** The tools that an agent was shown, and what the prefix guard found. */
  z.object({
    ...stamp,
    type: z.literal('surface'),
    run: z.optional(z.string()),
    shown: Strings,
    deferred: z.number(),
    profile: z.string(),
    mode: z.string(),
    budget: z.number(),
    changed: Strings,
    isOverBudget: z.boolean(),
  }),
  /** An output of `chars` characters was shortened. */
  z.object({
    ...stamp,
    type: z.literal('compaction'),
    run: z.optional(z.string()),
    chars: z.number(),
    savedChars: Figure,
    savedTokens: Figure,
  }),
  /** An update, at its end. It had to read `indexed` of the `files`. */
  z.object({ ...stamp, type: z.literal('index'), files: z.number(), indexed: z.number(), durationMs: z.number() }),
]);
export type JournalEntry = z.infer<typeof JournalEntry>;

export type EntryOf<Type extends JournalEntry['type']> = Extract<JournalEntry, { type: Type }>;

type Unstamped<Entry> = Entry extends unknown ? Omit<Entry, keyof typeof stamp> : never;
/** An entry as an actor tells it. */
export type Fact = Unstamped<JournalEntry>;
