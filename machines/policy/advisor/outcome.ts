import type { Advice, Allowance, Consultation } from '../../contracts/advisor.ts';
import type { Observation } from '../../contracts/provider.ts';
import { isEmpty, renderAdvice } from './advice.ts';

/** How a consultation's chart came to stop. */
export type Ending =
  | { type: 'answered' | 'cached' | 'cancelled' }
  | { type: 'refused'; reason: string }
  | { type: 'failed' | 'overdue'; observation: Observation };

export type Outcome = Pick<Consultation, 'outcome' | 'reason'> & Partial<Consultation>;

export function consultationOf(outcome: Outcome, allowance?: Allowance): Consultation {
  const { role = 'none', tier = 'none' } = allowance ?? {};
  return { role, tier, text: '', turns: [], durationMs: 0, ...outcome };
}

/** Advice that has come is kept, whatever becomes of its follow-up. `reason` is why it was asked for. */
export function outcomeOf(ending: Ending, advice: Advice | undefined, reason: string): Outcome {
  if (advice && isEmpty(advice)) return { outcome: 'dropped', advice, reason: 'screening left nothing of the reply' };
  if (advice) {
    const unsent = ending.type === 'refused' ? `; the evidence that it asked for was not sent: ${ending.reason}` : '';
    const outcome = ending.type === 'cached' ? 'cached' : 'advised';
    return { outcome, advice, text: renderAdvice(advice), reason: reason + unsent };
  }
  if ('observation' in ending)
    return { outcome: 'failed', state: ending.observation.state, reason: ending.observation.cause };
  return { outcome: 'skipped', reason: 'reason' in ending ? ending.reason : ending.type };
}
