import type { TaskStanding } from '../../contracts/session.ts';
import type { Failure, Reason, VerifyResult } from '../../contracts/verdict.ts';

/** `regressed`: the work has added a failure or weakened a test. `no-worse`: all that fails, failed before it. */
export type Assessment = 'proven' | 'no-worse' | 'regressed' | 'unverified';

export interface Regressions {
  failures: Failure[];
  weakenings: Reason[];
}

/** Where a task stands after a stop that found nothing changed. */
export function afterSilence({ isCarried, blocks }: TaskStanding): TaskStanding {
  return { task: isCarried ? 'told' : 'none', isCarried, blocks };
}

export function regressionsOf({ failures, reasons }: VerifyResult): Regressions {
  return {
    failures: failures.filter(({ status }) => status === 'new'),
    weakenings: reasons.filter(({ code }) => code === 'WEAKENED_TESTS'),
  };
}

/** A text for each regression that stays the same while it lasts. */
export function regressionKeys(result: VerifyResult): string[] {
  const { failures, weakenings } = regressionsOf(result);
  return [
    ...failures.map(({ gate, file, test, location }) => JSON.stringify([gate, file ?? location?.file, test])),
    ...weakenings.map(({ message }) => message.slice(message.indexOf(':'))),
  ];
}

export function assess(result: VerifyResult, isWaived: (key: string) => boolean): Assessment {
  const { verdict, failures, reasons } = result;
  if (verdict === 'PASS') return 'proven';
  if (!regressionKeys(result).every(isWaived)) return 'regressed';
  const isOld = failures.length > 0 && failures.every(({ status }) => status === 'already-failing');
  return isOld && reasons.every(({ code }) => code === 'CHECK_FAILED') ? 'no-worse' : 'unverified';
}
