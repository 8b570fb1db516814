import * as z from 'zod/mini';
import { LEARNER } from './bounds.ts';

export const Sample = z.enum(['benefit', 'harm', 'neutral']);
export type Sample = z.infer<typeof Sample>;

export interface Aftermath {
  /** The agent went on to change a file that the advice named; any file, if it named none. */
  wasAccepted: boolean;
  verdict: 'PASS' | 'FAIL';
  /** Undefined where nothing had been verified when the advice came. */
  failuresBefore: number | undefined;
  failures: number;
}

export function sampleOf({ wasAccepted, verdict, failuresBefore, failures }: Aftermath): Sample {
  if (!wasAccepted) return 'neutral';
  if (verdict === 'PASS') return failuresBefore === 0 ? 'neutral' : 'benefit';
  if (failuresBefore === undefined || failures === failuresBefore) return 'neutral';
  return failures < failuresBefore ? 'benefit' : 'harm';
}

export function turnAdjustmentOf(samples: Sample[]): -1 | 0 | 1 {
  if (samples.length < LEARNER.leastSamples) return 0;
  const share = (kind: Sample): number => samples.filter((sample) => sample === kind).length / samples.length;
  const gain = share('benefit') - share('harm');
  if (gain >= LEARNER.moreTurnsFrom) return 1;
  return gain <= LEARNER.fewerTurnsUpTo ? -1 : 0;
}
