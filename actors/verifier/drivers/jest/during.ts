import { types } from 'node:util';

/** Runs `work` under a switch of the recorder, until it has returned or its promise has settled. */
export function during<Result>(release: () => void, work: () => Result): Result {
  let isPending = false;
  try {
    const result = work();
    if (!types.isPromise(result)) return result;
    isPending = true;
    return result.finally(release) as Result;
  } finally {
    if (!isPending) release();
  }
}
