import { outputTail, runCommand, shell, type Command, type Run } from '../shared/run-command.ts';
import { describeReasons, readReport, type UesReport } from '../shared/ues.ts';
import { diffOf, withChange } from '../subjects/change.ts';
import type { Checkout } from '../subjects/prepare.ts';
import type { Mutation } from './draw-mutations.ts';

type Oracle = 'PASS' | 'FAIL' | 'HANG';
type Answer = UesReport['verdict'] | 'NO REPORT';
export type Outcome = 'agreed' | 'false PASS' | 'false FAIL' | 'no report' | 'UNVERIFIED' | 'hang' | 'flaky';

export interface Trial extends Omit<Mutation, 'change'> {
  subject: string;
  oracle: Oracle;
  answer: Answer;
  outcome: Outcome;
  testFiles: number;
  reused: number;
  /** What the contenders said, and the patch. Only for an outcome other than agreement. */
  evidence?: { ues: string; oracle: string; diff: string };
}

/** How long ues has to report its own time-out before it is killed. */
const GRACE_MS = 15_000;

export function isMiss({ outcome }: Trial): boolean {
  return outcome === 'false PASS' || outcome === 'false FAIL' || outcome === 'no report';
}

function oracleOf({ timedOut, exitCode }: Run): Oracle {
  if (timedOut) return 'HANG';
  return exitCode === 0 ? 'PASS' : 'FAIL';
}

function judge(answer: Answer, oracle: Oracle): Outcome {
  if (answer === 'NO REPORT') return 'no report';
  if (answer === oracle) return 'agreed';
  if (answer === 'PASS') return 'false PASS';
  if (oracle === 'HANG') return 'hang';
  return answer === 'FAIL' ? 'false FAIL' : 'UNVERIFIED';
}

/** Asks ues about one mutation, then a fresh plain run. */
export async function runTrial(
  checkout: Checkout,
  ues: Command,
  { change, ...mutation }: Mutation,
  limitSeconds: number,
): Promise<Trial> {
  const { subject, testFiles } = checkout;
  const limitMs = limitSeconds * 1000;
  const runOracle = (): Promise<Run> => runCommand(shell(subject.testScript), checkout, limitMs);

  return withChange(checkout, change, async () => {
    const uesRun = await runCommand([...ues, '--timeout', String(limitSeconds)], checkout, limitMs + GRACE_MS);
    const report = readReport(uesRun);
    const answer = report?.verdict ?? 'NO REPORT';
    const oracleRun = await runOracle();
    const oracle = oracleOf(oracleRun);

    let outcome = judge(answer, oracle);
    const contradicted = outcome === 'false PASS' || outcome === 'false FAIL';
    if (contradicted && oracleOf(await runOracle()) === answer) outcome = 'flaky';

    const reused = testFiles.filter((path) => report?.reused.includes(path)).length;
    const trial: Trial = {
      subject: subject.name,
      ...mutation,
      oracle,
      answer,
      outcome,
      testFiles: testFiles.length,
      reused,
    };
    if (outcome === 'agreed') return trial;
    const said = report ? `${describeReasons(report)} (ran: ${report.ran.join(', ')})` : outputTail(uesRun);
    return { ...trial, evidence: { ues: said, oracle: outputTail(oracleRun), diff: await diffOf(checkout) } };
  });
}
