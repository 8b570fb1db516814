import type { Advice, RotationCause } from '../../contracts/advisor.ts';
import type { Figure } from '../../contracts/figure.ts';
import type { Answer, TokenUsage } from '../../contracts/provider.ts';
import { estimated, NOT_MEASURED } from '../telemetry/figures.ts';
import { ROTATION, WINDOW } from './bounds.ts';
import type { Row } from './rows.ts';

/** What one conversation has come to hold. */
export interface Wear {
  turns: number;
  chars: number;
  tokens: number;
  errors: number;
}

export const UNWORN: Wear = { turns: 0, chars: 0, tokens: 0, errors: 0 };

/** The smaller of what the provider reports and what the user has set. */
export function contextWindowOf(detected: Figure, setting: number | 'auto'): Figure & { value: number } {
  const known = Math.min(detected.value || Infinity, setting === 'auto' ? Infinity : setting);
  if (known === Infinity) return { value: WINDOW.assumedTokens, provenance: 'ESTIMATED' };
  const value = Math.min(WINDOW.mostTokens, Math.max(WINDOW.leastTokens, known));
  return { value, provenance: value === detected.value ? 'MEASURED' : 'DERIVED' };
}

export function estimatedTokens(chars: number): number {
  return Math.ceil(chars / WINDOW.charsPerToken);
}

/** What the provider did not report is estimated from the characters of this turn, where there are any. */
export function tokensOf(sentChars: number, answer?: Answer): TokenUsage {
  const { usage } = answer ?? {};
  const orEstimate = (figure: Figure | undefined, chars: number): Figure =>
    figure?.provenance === 'MEASURED' ? figure : estimated(estimatedTokens(chars));
  return {
    promptTokens: orEstimate(usage?.promptTokens, sentChars),
    cachedTokens: usage?.cachedTokens ?? NOT_MEASURED,
    completionTokens: answer ? orEstimate(usage?.completionTokens, answer.text.length) : NOT_MEASURED,
    reasoningTokens: usage?.reasoningTokens ?? NOT_MEASURED,
  };
}

export function messageCharsFor(windowTokens: number): number {
  return Math.floor(windowTokens * WINDOW.messageShare * WINDOW.charsPerToken);
}

/** Why a message of this size should go to a new conversation. */
export function rotationCause(wear: Wear, nextChars: number, windowTokens: number): RotationCause | undefined {
  if (wear.errors >= ROTATION.errors) return 'errors';
  if (wear.turns >= ROTATION.turns) return 'turns';
  if (wear.chars + nextChars > ROTATION.chars) return 'characters';
  return wear.tokens + estimatedTokens(nextChars) > windowTokens * ROTATION.windowShare ? 'context-window' : undefined;
}

export interface Exchange {
  subject: string;
  role: string;
  advice: Advice;
}

/** The resume capsule: what was concluded so far, from text that is already redacted. The newest gets room first. */
export function capsuleOf(earlier: Exchange[]): Row[] {
  return earlier.flatMap(({ subject, role, advice: { summary, recommendedApproach } }, at) => {
    const rank = earlier.length - at;
    const asked = `In an earlier conversation you were asked (${role}): ${subject}\nYou said: ${summary}`;
    return [
      { text: asked, rank },
      ...recommendedApproach.map((step) => ({ text: `- ${step}`, rank: earlier.length + rank })),
    ];
  });
}
