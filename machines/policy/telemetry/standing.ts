import type { Status } from '../../contracts/review.ts';
import type { Verdict, VerifyResult } from '../../contracts/verdict.ts';
import type { TestExplanation } from '../../contracts/verifier.ts';
import { listOf } from '../wording.ts';

type Standing = Pick<NonNullable<Status['last']>, 'holds' | 'because'>;

/** `now` is what the verifier says without running anything: null if it would have to. */
export function standingOf(last: Verdict, now: VerifyResult | null, unproven: TestExplanation[]): Standing {
  if (now?.verdict === last)
    return { holds: true, because: 'The verifier gives the same verdict now, with nothing to run.' };
  if (now)
    return { holds: false, because: `A plain verification now gives ${now.verdict}. ${now.reasons[0]?.message}` };
  if (last !== 'PASS') return { holds: null, because: 'Only a new verification can tell. Run ues verify.' };
  const [first] = unproven;
  if (!first)
    return {
      holds: null,
      because: 'The tests must be listed, or held against the last commit, again. Run ues verify.',
    };
  const names = listOf(unproven.map(({ name }) => name));
  return { holds: false, because: `${names} would run: ${first.wouldRunBecause[0]}. Run ues verify.` };
}
