// What an agent must get to see of a command's output.
import { indentOf } from './lines.ts';

/** Within a longer word too: it is cheaper to keep a test that is named for an error than to tell the two apart. */
const TROUBLE =
  /error|exception|warn|fail|fatal|panic|traceback|segfault|\b(?:err|abort(?:ed)?|denied|refused|timed out|not ok|not found|killed)\b|[✖✗×✕⚠]/i;
const SECURITY = /vulnerab|deprecat|\b(?:CVE|GHSA|RUSTSEC)-|\b(?:security|advisory|insecure|yanked)\b/i;
const PLACE = /\.[a-z]\w{0,9}(?::\d|\(\d+,\d+\)|", line \d)|\b(?:Makefile|Dockerfile):\d/i;
const EXIT = /\bexit(?:ed)?(?: with)?(?: (?:code|status))?[:= ]+-?\d|\bSIG[A-Z]{3,}\b/i;

/** What is indented below one of these belongs to it. */
const OPENS_FAILURE = /^\s*(?:[✖✗×✕●] |not ok\b|--- FAIL|\w*Error\b|error\b)/;
/** From one of these on, a runner quotes what its failing tests printed. */
const OPENS_FAILURES = /^(?:=+ (?:FAILURES|ERRORS) =+|failures:|✖ failing tests:|⎯+ Failed .*|\s*\d+ failing)$/;
const OPENS_DIFF = /^(?:@@ .*@@|\s*[-+] (?:Expected|Received|expected|actual)\b)/;
const IN_DIFF = /^(?:[-+ \\]|$)/;

/** `line`: it counts wherever it stands, so one of several equal lines is enough. `block`: its place counts too. */
export type Weight = 'none' | 'line' | 'block';

function isEvidence(plain: string): boolean {
  return TROUBLE.test(plain) || PLACE.test(plain) || SECURITY.test(plain) || EXIT.test(plain);
}

export function weigh(plains: string[]): Weight[] {
  let [failureIndent, isInDiff, isInFailures] = [Infinity, false, false];
  return plains.map((plain) => {
    isInFailures ||= OPENS_FAILURES.test(plain);
    isInDiff = OPENS_DIFF.test(plain) || (isInDiff && IN_DIFF.test(plain));
    const isInFailure = failureIndent !== Infinity && (plain === '' || indentOf(plain) > failureIndent);
    if (!isInFailure) failureIndent = OPENS_FAILURE.test(plain) ? indentOf(plain) : Infinity;
    if (isInFailures || isInDiff || isInFailure) return 'block';
    return isEvidence(plain) ? 'line' : 'none';
  });
}
