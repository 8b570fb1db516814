import * as z from 'zod/mini';
import { LIMITS } from '../policy/limits.ts';
import { Figure } from './figure.ts';
import type { Service } from './service.ts';

export const ProviderName = z.enum(['api', 'host', 'browser']);
export type ProviderName = z.infer<typeof ProviderName>;

export const ProviderState = z.enum([
  /** Nothing was observed that settles it. */
  'unknown',
  'ready',
  /** A key is missing or refused, or a page shows a challenge. */
  'needs-auth',
  /** A page shows its sign-in wall. */
  'logged-out',
  /** It answers, but not usefully: busy, or with a reply that is empty, cut or junk. */
  'degraded',
  /** It cannot be reached, or refuses in a way that asking again will not change. */
  'unavailable',
  /** The page does not match its site profile. */
  'ui-changed',
  'timeout',
  /** The conversation is gone, or the provider was closed. */
  'closed',
]);
export type ProviderState = z.infer<typeof ProviderState>;

/** Any state but ready. The cause is a sentence or two that name the way out, and holds no key. */
export const Setback = z.object({
  state: z.enum(ProviderState.options.filter((state) => state !== 'ready')),
  cause: z.string(),
});
export type Setback = z.infer<typeof Setback>;

export const Observation = z.object({ state: ProviderState, cause: z.string() });
export type Observation = z.infer<typeof Observation>;

/** Of one answer. MEASURED where the provider reported the count, and otherwise NOT_MEASURED. */
export const TokenUsage = z.object({
  promptTokens: Figure,
  /** The part of the prompt that the provider had cached. */
  cachedTokens: Figure,
  completionTokens: Figure,
  /** The part of the completion that was spent on thinking. */
  reasoningTokens: Figure,
});
export type TokenUsage = z.infer<typeof TokenUsage>;

/** A whole reply that is not empty. Its text is untrusted. */
export interface Answer {
  state: 'ready';
  text: string;
  usage: TokenUsage;
}

export const ChatMessage = z.object({ role: z.enum(['system', 'user', 'assistant']), content: z.string() });
export type ChatMessage = z.infer<typeof ChatMessage>;

const count = z.optional(z.number());
export const HostReply = z.union([
  z.string(),
  z.object({
    text: z.string(),
    usage: z.optional(
      z.object({ promptTokens: count, cachedTokens: count, completionTokens: count, reasoningTokens: count }),
    ),
  }),
]);
export type HostReply = z.infer<typeof HostReply>;

/** Gets the whole conversation each time, already redacted. The signal aborts at the deadline. It may throw. */
export type HostAdvisor = (question: {
  messages: ChatMessage[];
  signal: AbortSignal;
}) => HostReply | Promise<HostReply>;

/** The host's own function, which the kernel calls in the host's thread. */
export const hostAdvisorService = {
  name: 'host-advisor',
  methods: {
    ask: {
      input: z.object({ messages: z.array(ChatMessage) }),
      /** Null where the function returned something else. */
      output: z.nullable(HostReply),
      timeoutMs: LIMITS.longCallTimeoutMs,
    },
  },
} satisfies Service;
