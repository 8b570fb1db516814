import picocolors from 'picocolors';
import * as z from 'zod';
import { Failure, Reason, Verdict } from '../../../machines/contracts/verdict.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { describeProgress } from '../../../machines/policy/telemetry/lines.ts';
import { renderResult } from '../../cli/render.ts';
import type { Progress } from '../../index.ts';
import { defineTool } from './tool.ts';

const PLAIN = { ...picocolors, ...picocolors.createColors(false) };
const SHOWN_FAILURES = 10;
const NOT_YOURS = 'Only the user may accept test changes. Do not run that command: restore the tests, or ask the user.';
const MOST_SECONDS = LIMITS.verifyTimeoutMs / 1000;

export const verifyTool = defineTool({
  name: 'ues_verify',
  title: 'Prove the work',
  description: [
    "Runs the project's tests, type checks and linters, and answers PASS, FAIL or UNVERIFIED.",
    'It reruns just what your edits reach, so it is quicker than the test command.',
    'Each failure comes with its place, a command to rerun it, and its log.',
    'Only PASS means that the checks pass.',
    'You cannot accept removed, skipped or weakened tests: restore them, or tell the user why they should go.',
  ].join(' '),
  // It is strict, and has no way to accept test changes.
  input: z.strictObject({
    timeoutSeconds: z.number().positive().max(MOST_SECONDS).optional().describe('Then UNVERIFIED; what passed is kept'),
  }),
  output: z.object({
    verdict: Verdict,
    reasons: z.array(Reason),
    failures: z.array(Failure),
    omittedFailures: z.number(),
    ran: z.number(),
    reused: z.number(),
    notes: z.array(z.string()),
    durationMs: z.number(),
  }),
  // The checks are the project's own programs.
  isReadOnly: false,
  async execute({ timeoutSeconds }, { host, signal, tell, censor }) {
    const tally = { failure: 0, note: 0 };
    function onProgress(progress: Progress): void {
      if (progress.type === 'failure' || progress.type === 'note') tally[progress.type]++;
      const line = describeProgress(progress, tally, { palette: PLAIN, isDetailed: false, isLive: false });
      if (line !== undefined) tell(line);
    }
    const options = { signal, onProgress, timeoutMs: timeoutSeconds && timeoutSeconds * 1000 };
    const result = censor.result(
      await (host.verify?.(options) ?? host.run()?.verify(options) ?? host.supervisor.verifyUncommitted(options)),
    );
    const failures = result.failures.slice(0, SHOWN_FAILURES);
    const omittedFailures = result.failures.length - failures.length;
    const { verdict, reasons, durationMs, ran, reused } = result;
    const isForThePerson = reasons.some(({ message }) => message.includes('--accept-test-changes'));
    const notes = isForThePerson ? [...result.notes, NOT_YOURS] : result.notes;
    const rest = omittedFailures > 0 ? `\n${omittedFailures} more failures are not shown.` : '';
    return {
      text: censor.rendered(renderResult({ ...result, failures, notes }, PLAIN)) + rest,
      structured: {
        verdict,
        reasons,
        failures,
        omittedFailures,
        ran: ran.length,
        reused: reused.length,
        notes,
        durationMs,
      },
    };
  },
});
