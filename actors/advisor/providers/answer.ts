import type { Figure } from '../../../machines/contracts/figure.ts';
import type { Answer, Setback, TokenUsage } from '../../../machines/contracts/provider.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';

export type ReportedUsage = { [Count in keyof TokenUsage]?: unknown };

export const EMPTY: Setback = { state: 'degraded', cause: 'The reply was empty. Ask again.' };
export const CUT_OFF: Setback = { state: 'degraded', cause: 'The reply was cut off before its end. Ask again.' };
export const TOO_LONG: Setback = {
  state: 'degraded',
  cause: `The reply was too long: the limit is ${LIMITS.adviceChars} characters. Ask a narrower question.`,
};

export function reported(count: unknown): Figure {
  return typeof count === 'number' && Number.isSafeInteger(count) && count >= 0
    ? { value: count, provenance: 'MEASURED' }
    : { value: null, provenance: 'NOT_MEASURED' };
}

export function answerOf(text: string, usage: ReportedUsage = {}): Answer | Setback {
  if (text.length > LIMITS.adviceChars) return TOO_LONG;
  if (text.trim() === '') return EMPTY;
  return {
    state: 'ready',
    text: text.trim(),
    usage: {
      promptTokens: reported(usage.promptTokens),
      cachedTokens: reported(usage.cachedTokens),
      completionTokens: reported(usage.completionTokens),
      reasoningTokens: reported(usage.reasoningTokens),
    },
  };
}

/** Another's words for a cause: one short line, with nothing that a terminal would act on. */
export function quoted(text: string): string {
  const line = text.replace(/[\p{Cc}\p{Cf}\s]+/gu, ' ').trim();
  return JSON.stringify(line.length > LIMITS.quotedChars ? `${line.slice(0, LIMITS.quotedChars)}…` : line);
}
