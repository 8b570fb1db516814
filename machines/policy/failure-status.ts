import type { Measurement } from '../contracts/baseline.ts';
import type { Failure } from '../contracts/verdict.ts';

/** How a run says that it lacked something, which on a copy may be the copy's fault. */
const LACKS_SOMETHING =
  /ENOENT|cannot find (?:module|package)|failed to (?:load|resolve)|No module named|not a git repository|EADDRINUSE/i;

/** Times and line numbers differ between two runs of one failure. */
function essenceOf(message: string): string {
  return message.replaceAll(/[\d.]+ ?m?s\b|:\d+(?::\d+)?|duration_ms:? [\d.]+/g, '').trim();
}

/** `byName`: the failure is a test's, and its name identifies it. A diagnostic's name is only its rule. */
export function statusOf(failure: Failure, { findings, skipped }: Measurement, byName: boolean): Failure['status'] {
  const file = failure.file ?? failure.location?.file;
  const isUnnamed = (test: string): boolean => test === failure.gate || !!failure.file?.endsWith(test);
  const namesakes = findings.filter(
    (old) => old.test === failure.test && (old.file === file || (byName && !failure.file)),
  );
  if (namesakes.some(({ message }) => essenceOf(message) === essenceOf(failure.message))) return 'already-failing';
  if (findings.some(({ test, message }) => isUnnamed(test) || LACKS_SOMETHING.test(message))) return 'unknown';
  if (byName && namesakes.length > 0) return 'already-failing';
  return skipped.some(({ test }) => test === failure.test) ? 'unknown' : 'new';
}
