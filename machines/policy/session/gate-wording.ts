import type { Failure, VerifyResult } from '../../contracts/verdict.ts';
import { LIMITS } from '../limits.ts';
import { count, describeFailure, duration, failureHeading, listOf } from '../wording.ts';
import { regressionsOf } from './assessment.ts';

const FAILURES_IN_FULL = 3;
const MESSAGE_CHARS = 1200;
const asItIs = (text: string): string => text;
const PLAIN = { red: asItIs, dim: asItIs, bold: asItIs };

/** How far a verification has come. */
export interface Headway {
  proven: number;
  left: number;
  running: string[];
  failed: string[];
}

function inFull(failure: Failure): string {
  const { message } = failure;
  const cut = message.length > MESSAGE_CHARS ? `${message.slice(0, MESSAGE_CHARS)}\n(the log has the rest)` : message;
  return describeFailure({ ...failure, message: cut }, PLAIN);
}

/** The result must be redacted first: a cut could divide a secret. */
export function blockMessage(result: VerifyResult, blocks: number): string {
  const { failures, weakenings } = regressionsOf(result);
  const others = failures.slice(FAILURES_IN_FULL).map(failureHeading);
  const old = result.failures.filter(({ status }) => status === 'already-failing');
  const last =
    blocks === LIMITS.stopBlocks ? ' If you cannot, tell the user plainly that the work is not verified.' : '';
  return [
    `ues: the work is not verified (${blocks} of ${LIMITS.stopBlocks}).`,
    ...failures.slice(0, FAILURES_IN_FULL).map(inFull),
    ...(others.length > 0 ? [`Also new: ${listOf(others, 10)}.`] : []),
    ...weakenings.map(({ message }) => message),
    ...(old.length > 0
      ? [
          `${count(old.length, 'other failure')} ${old.length === 1 ? 'predates this task, and needs' : 'predate this task, and need'} no fix.`,
        ]
      : []),
    `Fix the cause, without skipping or deleting tests, and then finish.${last}`,
  ].join('\n\n');
}

export function blockNotice(result: VerifyResult, blocks: number): string {
  const { failures, weakenings } = regressionsOf(result);
  const causes = [
    ...(failures.length > 0 ? [count(failures.length, 'new failure')] : []),
    ...(weakenings.length > 0 ? ['weakened tests'] : []),
  ];
  return `ues: sent the agent back for ${causes.join(' and ')} (${blocks} of ${LIMITS.stopBlocks}).`;
}

export function provenNotice({ ran, reused }: VerifyResult): string {
  return `ues: PASS (${ran.length} ran, ${reused.length} reused).`;
}

/** The notes say which later steps an old failure has kept from running. */
export function noWorseNotice({ failures, notes }: VerifyResult): string {
  const places = listOf([...new Set(failures.map(({ file, gate }) => file ?? gate))]);
  return [
    `ues: FAIL, with nothing new. The work is not verified, because these failed before it: ${places}.`,
    ...notes,
  ].join(' ');
}

export function unverifiedNotice({ verdict, failures, reasons }: VerifyResult): string {
  return [
    `ues: ${verdict}. The work is not verified.`,
    ...reasons.map(({ message }) => message),
    ...(failures.length > 0 ? [`Failing: ${listOf(failures.map(failureHeading))}. Run ues verify to see why.`] : []),
  ].join('\n');
}

export function unfinishedNotice({ proven, left, running, failed }: Headway, waitMs: number, goesOn: boolean): string {
  const waiting = left - running.length;
  return [
    `ues: UNVERIFIED after ${duration(waitMs)}. The work is not verified yet.`,
    `Proven: ${count(proven, 'check')}.`,
    ...(failed.length > 0 ? [`Failed: ${listOf(failed)}.`] : []),
    ...(running.length > 0 ? [`Still running: ${listOf(running)}.`] : []),
    ...(waiting > 0 ? [`Yet to start: ${waiting}.`] : []),
    goesOn ? 'The proof goes on; ues verify gives its verdict.' : 'Run ues verify to go on from here.',
  ].join(' ');
}

export function followedNotice(commits: string[]): string {
  const names = listOf(commits.map((commit) => commit.slice(0, 10)));
  return `ues: HEAD has moved to other work during this task (${names}). Tests were compared with that, so what it removes or breaks is not held against the agent.`;
}

export const BYSTANDER_NOTICE =
  'This agent was not sent back: it has used no editing or shell tool, and another session in this work tree has.';

export function errorNotice(cause: string): string {
  return `ues: UNVERIFIED. The work is not verified, because ues itself failed: ${cause.replace(/\.?$/, '.')} Run ues doctor.`;
}
