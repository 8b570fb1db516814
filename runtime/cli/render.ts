import type { Colors } from 'picocolors/types.js';
import { describeFailure, duration, printable } from '../../machines/policy/wording.ts';
import type { Explanation, TestExplanation, Verdict, VerifyResult } from '../index.ts';

const FAILURES_IN_FULL = 10;

export function paintVerdict(verdict: Verdict, { green, red, yellow, bold }: Colors): string {
  return { PASS: green, FAIL: red, UNVERIFIED: yellow }[verdict](bold(verdict));
}

export function tallyOf({ ran, reused, durationMs }: VerifyResult): string {
  return `${ran.length} ran, ${reused.length} reused, ${duration(durationMs)}`;
}

export function renderResult(result: VerifyResult, colours: Colors): string {
  const { verdict, reasons, failures, notes } = result;
  const unshown = failures.length - FAILURES_IN_FULL;
  return [
    ...failures.slice(0, FAILURES_IN_FULL).map((failure) => `${describeFailure(failure, colours)}\n`),
    ...(unshown > 0 ? [`... and ${unshown} more; --json lists them all.\n`] : []),
    ...notes.map((note) => `${colours.dim('note')} ${printable(note)}`),
    `${paintVerdict(verdict, colours)} ${colours.dim(tallyOf(result))}`,
    ...(verdict === 'PASS' ? [] : reasons.map(({ message }) => printable(message).replaceAll(/^/gm, '  '))),
  ].join('\n');
}

function renderTest({ name, last, ranBecause, wouldRunBecause, widenedBy }: TestExplanation, { bold }: Colors): string {
  const lastTime = {
    ran: `ran last time: ${ranBecause.join('; ')}`,
    reused: 'was reused last time: nothing that it depends on had changed',
    unknown: 'had no part in the last verification',
  }[last];
  const nextTime = wouldRunBecause.length > 0 ? `would run now: ${wouldRunBecause.join('; ')}` : 'would be reused now';
  const widened = widenedBy.length > 0 ? [`depends on the whole workspace: ${widenedBy.join('; ')}`] : [];
  return [bold(printable(name)), ...[lastTime, nextTime, ...widened].map((line) => `  ${printable(line)}`)].join('\n');
}

export function renderExplanation({ path, tests, dependents }: Explanation, colours: Colors): string {
  const lastGateOf = new Map(tests.map(({ name, gate }) => [name, gate]));
  const inSeveralGates = new Set(
    tests.filter(({ name, gate }) => lastGateOf.get(name) !== gate).map(({ name }) => name),
  );
  const sections = tests.map((test) => {
    return renderTest(inSeveralGates.has(test.name) ? { ...test, name: `${test.name} (${test.gate})` } : test, colours);
  });
  if (path !== undefined && dependents.length > 0) {
    sections.push(
      `These depend on ${colours.bold(printable(path))}:`,
      ...new Set(dependents.map(({ name, how }) => printable(`  ${name} ${how}`))),
    );
  }
  if (sections.length > 0) return sections.join('\n');
  return path === undefined
    ? 'There are no receipts yet. Run ues verify first.'
    : `No receipt depends on ${printable(path)}. Receipts come from ues verify, for the tests that pass.`;
}
