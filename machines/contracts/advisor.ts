import * as z from 'zod/mini';
import { LIMITS } from '../policy/limits.ts';
import { AdvisorMode, AdvisorRole, PacketTier } from './budget.ts';
import { Figure } from './figure.ts';
import { Environment } from './processes.ts';
import { Observation, ProviderName, ProviderState, TokenUsage } from './provider.ts';
import { Candidate } from './search.ts';
import type { Service } from './service.ts';
import { VerifyResult } from './verdict.ts';

const Strings = z.array(z.string());

/** An unknown `kind` is refused by name, and does not spoil the reply. */
export const EvidenceRequest = z.object({ kind: z.string(), target: z.nullish(z.string()) });
export type EvidenceRequest = z.infer<typeof EvidenceRequest>;

const opinion = {
  summary: z.string(),
  hypotheses: Strings,
  recommendedApproach: Strings,
  risks: Strings,
  verificationSuggestions: Strings,
  confidence: z.number().check(z.gte(0), z.lte(1)),
};

/** What the advisor must send. Any other field is discarded unread. */
export const Reply = z.object({
  ...opinion,
  // A slip in an optional field is not worth the rest of the reply.
  filesToInspect: z.catch(z.nullish(Strings), null),
  edgeCases: z.catch(z.nullish(Strings), null),
  evidenceRequests: z.catch(z.nullish(z.array(EvidenceRequest)), null),
});
export type Reply = z.infer<typeof Reply>;

/** A reply after screening. It is still untrusted. */
export const Advice = z.object({
  ...opinion,
  filesToInspect: Strings,
  edgeCases: Strings,
  /** Files and symbols that it names and the repository lacks. Null where the index could not be asked. */
  ungrounded: z.nullable(Strings),
  /** Why each dropped row was dropped. Its words are not kept. */
  dropped: z.array(z.enum(['verdict', 'authority', 'secret'])),
});
export type Advice = z.infer<typeof Advice>;

/** What the asker knows. It is raw: nothing in it has been redacted or contained. */
export const Brief = z.object({
  task: z.string(),
  /** Best first. */
  files: z.array(Candidate),
  changed: Strings,
  /** The git tree that `changed` differs from. */
  baseline: z.nullable(z.string()),
  /** What had been changed before the work began, and the git tree that it differed from. */
  uncommitted: Strings,
  head: z.nullable(z.string()),
  /** The latest one. */
  verification: z.optional(VerifyResult),
  toolOutput: z.optional(z.string()),
  telemetry: Strings,
  /** Those that the agent and the checks ran in. Only their secrets are looked for. */
  environments: z.array(Environment),
});
export type Brief = z.infer<typeof Brief>;

/** The advisor's part of a budget. A `question` is one that the user has put in person. */
export const Allowance = z.object({
  mode: z.enum(['auto', 'force', 'question']),
  turns: z.number(),
  consultations: z.number(),
  followUps: z.number(),
  role: AdvisorRole,
  tier: PacketTier,
});
export type Allowance = z.infer<typeof Allowance>;

/** Digests of the verifier's latest result, and of the work tree. */
export const Fingerprints = z.object({ evidence: z.string(), workspace: z.string() });
export type Fingerprints = z.infer<typeof Fingerprints>;

/** Kept by the asker, so that a worker's death refunds nothing. */
export const Spent = z.object({
  consultations: z.number(),
  followUps: z.number(),
  evidenceRequests: z.number(),
  evidenceChars: z.number(),
  /** Of the latest turn. */
  role: z.optional(AdvisorRole),
  atFollowUp: z.optional(Fingerprints),
});
export type Spent = z.infer<typeof Spent>;

export const RotationCause = z.enum(['turns', 'characters', 'errors', 'idle', 'context-window', 'lost', 'evicted']);
export type RotationCause = z.infer<typeof RotationCause>;

export const EvidenceAnswer = z.object({
  kind: z.string(),
  target: z.string(),
  chars: z.number(),
  refusal: z.optional(z.string()),
});
export type EvidenceAnswer = z.infer<typeof EvidenceAnswer>;

/** One message that was handed to the provider. */
export const AdvisorTurn = z.object({
  kind: z.enum(['consultation', 'follow-up']),
  conversation: z.string(),
  /** Set on the first turn of a conversation that replaces another. */
  rotation: z.optional(RotationCause),
  /** The message, without the evidence that was asked for. */
  packetChars: z.number(),
  /** Exactly the sections that were sent. */
  changedSections: Strings,
  /** They had changed too, and found no room. */
  omittedChangedSections: Strings,
  /** Rows or sections were left out, and the message says so. */
  isPartial: z.boolean(),
  evidence: z.array(EvidenceAnswer),
  tokens: TokenUsage,
  /** `ready` for a reply that kept the contract. */
  state: ProviderState,
});
export type AdvisorTurn = z.infer<typeof AdvisorTurn>;

export const Consultation = z.object({
  /** `dropped`: screening left nothing of the reply. */
  outcome: z.enum(['advised', 'cached', 'dropped', 'failed', 'skipped', 'dry-run']),
  /** Why it was asked or skipped, or the cause of its failure. */
  reason: z.string(),
  role: z.union([AdvisorRole, z.literal('none')]),
  tier: z.union([PacketTier, z.literal('none')]),
  /** The provider's, where it failed. */
  state: z.optional(ProviderState),
  advice: z.optional(Advice),
  /** The advice, marked as data, for an agent; in a dry run, the message that would be sent. Otherwise empty. */
  text: z.string(),
  turns: z.array(AdvisorTurn),
  durationMs: z.number(),
});
export type Consultation = z.infer<typeof Consultation>;

export const ConsultRequest = z.object({
  /** Requests of one session share a conversation. */
  session: z.string(),
  reason: z.string(),
  brief: Brief,
  allowance: Allowance,
  spent: Spent,
  deadlineMs: z.number(),
});
export type ConsultRequest = z.infer<typeof ConsultRequest>;

export const AdvisorStatus = z.extend(Observation, {
  mode: AdvisorMode,
  provider: ProviderName,
  model: z.string(),
  address: z.string(),
  contextTokens: Figure,
  /** `mostWriters` is the highest that `writers` has been. */
  pool: z.object({ conversations: z.number(), writers: z.number(), mostWriters: z.number(), waiting: z.number() }),
  learner: z.object({ samples: z.number(), pending: z.number(), turnAdjustment: z.number() }),
  /** Settings that were not understood. */
  notes: Strings,
});
export type AdvisorStatus = z.infer<typeof AdvisorStatus>;

const timeoutMs = LIMITS.longCallTimeoutMs;
const session = z.string();

export const advisorService = {
  name: 'advisor',
  methods: {
    consult: { input: ConsultRequest, output: z.object({ consultation: Consultation, spent: Spent }), timeoutMs },
    /** Reaches no provider. */
    rehearse: { input: ConsultRequest, output: Consultation, timeoutMs },
    /** Settles the learner's samples that wait in this session. */
    learn: {
      input: z.object({ session, verdict: z.enum(['PASS', 'FAIL']), failures: z.number(), changed: Strings }),
      output: z.void(),
      timeoutMs: LIMITS.windDownMs,
    },
    leave: { input: z.object({ session }), output: z.void(), timeoutMs: LIMITS.windDownMs },
    status: { input: z.void(), output: AdvisorStatus, timeoutMs: LIMITS.scanTimeoutMs },
    /** What the user must read goes to the observer, as notes under `id`. */
    login: { input: z.object({ id: z.string() }), output: Observation, timeoutMs },
    close: { input: z.void(), output: z.void(), timeoutMs: LIMITS.windDownMs },
  },
} satisfies Service;
