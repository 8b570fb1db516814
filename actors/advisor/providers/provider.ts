import type { Figure } from '../../../machines/contracts/figure.ts';
import type { Answer, Observation, ProviderName, Setback } from '../../../machines/contracts/provider.ts';

/**
 * One way to reach an advisor. An expected failure is a value; a call rejects only with the reason of its own signal.
 * Every call has a deadline of its own, at most `advisorTimeoutMs`, past which its state is `timeout`. A provider sends
 * what it is given: consent, redaction and turn budgets are the caller's.
 */
export interface Provider {
  readonly name: ProviderName;
  /** With `name` and `address`, what a cached answer is keyed on. */
  readonly model: string;
  /** Where questions go, fit to be shown. */
  readonly address: string;
  /**
   * Sends no question, but may reach the server or start the browser: call it only with the user's consent. Only
   * `ready` allows a question.
   */
  probe(signal: AbortSignal): Promise<Observation>;
  /** In tokens, as the last probe found it; NOT_MEASURED where it could not. The user's setting is not applied. */
  contextWindow(): Figure;
  /** A new, empty conversation. `instructions` go ahead of its first question, as a system message where there is one. */
  open(signal: AbortSignal, instructions?: string): Promise<{ state: 'ready'; conversation: Conversation } | Setback>;
  /** Lets the user sign in by hand, and waits for that, up to `LIMITS.loginMs`. `tell` gets what the user must read first. */
  login(signal: AbortSignal, tell: (notice: string) => void): Promise<Observation>;
  /** Ends every conversation, process and lease. Calls in progress, and later ones, give `closed`. */
  close(): Promise<void>;
}

/** Remembers its turns. Ask one question at a time. */
export interface Conversation {
  /** Distinct from that of every other conversation. */
  readonly id: string;
  /** Retries what is worth retrying, so the caller need not. After a setback, `health` says whether it can go on. */
  ask(text: string, signal: AbortSignal): Promise<Answer | Setback>;
  /** Read-only: it sends nothing and never navigates. */
  health(signal: AbortSignal): Promise<Observation>;
  close(): Promise<void>;
}
