import * as z from 'zod/mini';
import { Figure } from './figure.ts';

export const Profile = z.enum(['FAST', 'BALANCED', 'DEEP']);
export type Profile = z.infer<typeof Profile>;

export const Complexity = z.enum(['easy', 'normal', 'hard', 'very-hard']);
export type Complexity = z.infer<typeof Complexity>;

export const AdvisorMode = z.enum(['off', 'auto', 'force']);
export type AdvisorMode = z.infer<typeof AdvisorMode>;

export const ReasoningMode = z.enum(['economy', 'balanced', 'deepseek-first']);
export type ReasoningMode = z.infer<typeof ReasoningMode>;

export const AdvisorRole = z.enum([
  'verifier-failure',
  'alternative-fix',
  'adversarial-review',
  'ui-ux-review',
  'code-review',
  'architecture',
  'implementation-plan',
  'research',
  'root-cause',
]);
export type AdvisorRole = z.infer<typeof AdvisorRole>;

export const PacketTier = z.enum(['small', 'medium', 'large']);
export type PacketTier = z.infer<typeof PacketTier>;

export const BudgetReason = z.object({
  signal: z.string(),
  basis: z.enum(['runtime', 'repository', 'verifier', 'task-text', 'caller', 'settings']),
  impact: z.string(),
});
export type BudgetReason = z.infer<typeof BudgetReason>;

/** All that a run may spend. */
export const Budget = z.object({
  executionProfile: Profile,
  taskPolicyExecutionProfile: z.enum(['fast', 'standard', 'deep']),
  complexity: Complexity,
  /** A typo, prose or a version bump, for as long as nothing contradicts that. */
  isDeterministic: z.boolean(),
  /** What holds the run at DEEP; empty below it. */
  floors: z.array(z.string()),
  /** In characters. */
  contextBudget: z.number(),
  skillBudget: z.object({ maxSkills: z.number(), capsuleChars: z.number() }),
  maxAdvertisedTools: z.number(),
  toolDescriptionProfile: z.enum(['minimal', 'compact', 'full']),
  /** `off` wherever the run has no advisor turn. */
  deepSeekMode: AdvisorMode,
  deepSeekTurnBudget: z.number(),
  maxConsultations: z.number(),
  maxFollowUps: z.number(),
  deepSeekAdvisorRole: z.union([AdvisorRole, z.literal('none')]),
  deepSeekPacketTier: z.union([PacketTier, z.literal('none')]),
  /** Whether read-only work may overlap a consultation. */
  parallelReasoning: z.boolean(),
  delegationMode: z.enum(['parent-direct', 'delegated']),
  maxChildren: z.number(),
  maxParallel: z.number(),
  maxDelegationDepth: z.number(),
  verificationStrategy: z.enum(['targeted', 'targeted+affected', 'targeted+integration']),
  requiresPlan: z.boolean(),
  reasons: z.array(BudgetReason),
  measurements: z.record(z.string(), Figure),
  /** Of the budget's own numbers. */
  provenance: z.literal('DERIVED'),
  /** SHA-256 of the decision, without its reasons and measurements. */
  fingerprint: z.string(),
});
export type Budget = z.infer<typeof Budget>;
