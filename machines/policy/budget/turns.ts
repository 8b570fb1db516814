import type { AdvisorMode, Complexity, PacketTier, ReasoningMode } from '../../contracts/budget.ts';

/** The most that one run may ask of the advisor. */
const ADVISOR_BOUNDS = { consultations: 3, followUps: 2 } as const;

/** In rendered characters. */
export const PACKET_CHARS: Record<PacketTier, number> = { small: 10_000, medium: 20_000, large: 36_000 };

const TURNS: Record<Complexity, Record<ReasoningMode, number>> = {
  easy: { economy: 0, balanced: 0, 'deepseek-first': 0 },
  normal: { economy: 0, balanced: 2, 'deepseek-first': 3 },
  hard: { economy: 2, balanced: 4, 'deepseek-first': 4 },
  'very-hard': { economy: 3, balanced: 6, 'deepseek-first': 6 },
};
const TIERS: Record<Complexity, PacketTier> = { easy: 'small', normal: 'small', hard: 'medium', 'very-hard': 'large' };

export interface AdvisorPolicy {
  mode: AdvisorMode;
  reasoningMode: ReasoningMode;
  /** What the learner adds to the table. It never makes a first turn, nor takes the last. */
  turnAdjustment: -1 | 0 | 1;
}

export interface TurnBudget {
  turns: number;
  consultations: number;
  followUps: number;
  tier: PacketTier | 'none';
}

/** `isCheap`: FAST or deterministic work, on which only `force` spends a turn. */
export function turnBudgetFor(advisor: AdvisorPolicy, complexity: Complexity, isCheap: boolean): TurnBudget {
  const most = ADVISOR_BOUNDS.consultations + ADVISOR_BOUNDS.followUps;
  const listed = advisor.mode === 'off' || isCheap ? 0 : Math.min(most, TURNS[complexity][advisor.reasoningMode]);
  const learned = listed === 0 ? 0 : Math.min(most, Math.max(1, listed + advisor.turnAdjustment));
  const turns = advisor.mode === 'force' ? Math.max(1, learned) : learned;
  return {
    turns,
    consultations: Math.min(turns, ADVISOR_BOUNDS.consultations),
    followUps: Math.min(Math.max(0, turns - 1), ADVISOR_BOUNDS.followUps),
    tier: turns === 0 ? 'none' : TIERS[complexity],
  };
}
