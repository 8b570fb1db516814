import { availableParallelism } from 'node:os';
import { progress, seconds } from '../shared/output.ts';
import {
  expectSuccess,
  outputTail,
  runCommand,
  runOrThrow,
  shell,
  type Command,
  type Run,
} from '../shared/run-command.ts';
import { median } from '../shared/statistics.ts';
import { describeReasons, readReport, type UesReport } from '../shared/ues.ts';
import { withChange } from '../subjects/change.ts';
import type { Checkout } from '../subjects/prepare.ts';
import type { TimedSubject } from '../subjects/subject.ts';
import { breakingEdit, harmlessEdits } from './edits.ts';
import { measureFirstFailures, type Timing } from './first-failure.ts';
import { createCpuMeter, type Cost } from './measure-cpu.ts';

export interface EditTiming extends Timing {
  filesRun: number;
}

export interface Measurements {
  package: string;
  testFiles: number;
  workers: number;
  plain: Cost;
  plainOnAllCores: Cost;
  firstRun: Cost;
  noChange: { uesMs: number; bareNodeMs: number; filesRun: number };
  /** `standInMs` holds the full runs whose median stands for each edit, when the peer ignores the edit. */
  peer: { script: string; standInMs: number[] };
  breaking: EditTiming;
  firstFailures: Timing[];
  edits: EditTiming[];
  /** Edits that a full run failed too: some tests check a function's text or a bundle's size. */
  discardedEdits: string[];
}

interface Contest {
  checkout: Checkout<TimedSubject>;
  ues: Command;
  /** The plain command, with whichever number of workers was faster. */
  fullScript: string;
  peer: Measurements['peer'];
}

const NO_CHANGE_RUNS = 9;
const STAND_IN_RUNS = 3;

/** A time means nothing beside a wrong verdict, so one ends the benchmark. */
function expectVerdict(run: Run, expected: UesReport['verdict'], when: string): UesReport {
  const report = readReport(run);
  if (report?.verdict === expected) return report;
  const answer = report ? `${report.verdict} (${describeReasons(report)})` : `no valid report:\n${outputTail(run)}`;
  throw new Error(`${when}: expected ${expected} from ues, got ${answer}`);
}

function countFilesRun({ testFiles }: Checkout, report: UesReport): number {
  // A gate's name in place of files means that the whole command ran.
  return report.ran.every((name) => testFiles.includes(name)) ? new Set(report.ran).size : testFiles.length;
}

function costOf({ wallMs, cpuMs }: Cost): Cost {
  return { wallMs, cpuMs };
}

async function measureNoChange(checkout: Checkout, ues: Command): Promise<Measurements['noChange']> {
  const uesMs: number[] = [];
  const bareNodeMs: number[] = [];
  let filesRun = 0;
  for (let round = 0; round < NO_CHANGE_RUNS; round++) {
    const run = await runCommand(ues, checkout);
    filesRun = Math.max(filesRun, countFilesRun(checkout, expectVerdict(run, 'PASS', 'Nothing changed')));
    uesMs.push(run.wallMs);
    bareNodeMs.push((await runOrThrow([process.execPath, '-e', '0'], checkout)).wallMs);
  }
  return { uesMs: median(uesMs), bareNodeMs: median(bareNodeMs), filesRun };
}

async function measureBreakingEdit({ checkout, ues, fullScript, peer }: Contest): Promise<EditTiming> {
  const { site, change } = breakingEdit(checkout);
  async function timeFailure(script: string): Promise<number> {
    const run = await runCommand(shell(script), checkout);
    if (run.exitCode !== 1) throw new Error(`\`${script}\` did not fail on the breaking edit:\n${outputTail(run)}`);
    return run.wallMs;
  }
  return withChange(checkout, change, async () => {
    const run = await runCommand(ues, checkout);
    const filesRun = countFilesRun(checkout, expectVerdict(run, 'FAIL', `Breaking ${site}`));
    if (fullScript !== peer.script) await timeFailure(fullScript);
    return { site, uesMs: run.wallMs, peerMs: await timeFailure(peer.script), filesRun };
  });
}

/** Undefined when the edit, which is already applied, turns out to break a test. */
async function timeEdit({ checkout, ues, fullScript, peer }: Contest, site: string): Promise<EditTiming | undefined> {
  const run = await runCommand(ues, checkout);
  if (readReport(run)?.verdict === 'FAIL' && (await runCommand(shell(fullScript), checkout)).exitCode !== 0)
    return undefined;
  const filesRun = countFilesRun(checkout, expectVerdict(run, 'PASS', `Editing ${site}`));
  const peerMs =
    peer.standInMs.length > 0 ? median(peer.standInMs) : (await runOrThrow(shell(peer.script), checkout)).wallMs;
  progress(`  ${site}: ues ${seconds(run.wallMs)} for ${filesRun} files, peer ${seconds(peerMs)}`);
  return { site, uesMs: run.wallMs, peerMs, filesRun };
}

async function measureEdits(
  contest: Contest,
  count: number,
  seed: number,
): Promise<Pick<Measurements, 'edits' | 'discardedEdits'>> {
  const nextEdit = harmlessEdits(contest.checkout, seed);
  const edits: EditTiming[] = [];
  const discardedEdits: string[] = [];
  while (edits.length < count) {
    const { site, change } = nextEdit();
    const timing = await withChange(contest.checkout, change, () => timeEdit(contest, site));
    if (timing) edits.push(timing);
    else discardedEdits.push(site);
    if (discardedEdits.length > count) throw new Error(`Too many harmless edits failed: ${discardedEdits.join(', ')}`);
  }
  return { edits, discardedEdits };
}

export async function measureSubject(
  checkout: Checkout<TimedSubject>,
  ues: Command,
  editCount: number,
  seed: number,
): Promise<Measurements> {
  const { subject } = checkout;
  const { testScript, changedOnlyScript } = subject;
  const workers = availableParallelism();
  const measure = await createCpuMeter(checkout);
  const measurePlain = async (script: string): Promise<Cost> =>
    costOf(expectSuccess(await measure(shell(script)), script));

  progress(`${subject.name}: the plain command, as users run it and with ${workers} workers`);
  const plain = await measurePlain(testScript);
  const plainOnAllCores = await measurePlain(subject.withWorkers(testScript, workers));
  const fastest = (script: string): string =>
    plainOnAllCores.wallMs < plain.wallMs ? subject.withWorkers(script, workers) : script;

  progress(`${subject.name}: the first ues run, then no change`);
  const firstRun = await measure(ues);
  expectVerdict(firstRun, 'PASS', 'The first run');
  const noChange = await measureNoChange(checkout, ues);

  const peer: Measurements['peer'] = { script: fastest(changedOnlyScript ?? testScript), standInMs: [] };
  if (changedOnlyScript === undefined) {
    progress(`${subject.name}: more full runs, to stand for the peer`);
    peer.standInMs.push(Math.min(plain.wallMs, plainOnAllCores.wallMs));
    while (peer.standInMs.length < STAND_IN_RUNS) peer.standInMs.push((await measurePlain(peer.script)).wallMs);
  }

  progress(`${subject.name}: a breaking edit, ${editCount} harmless ones, then as many up to their first failure`);
  const contest = { checkout, ues, fullScript: fastest(testScript), peer };
  const untilFailure = { checkout, ues, peerScript: peer.script, timeoutMs: Math.ceil(firstRun.wallMs * 2) };
  return {
    package: subject.package,
    testFiles: checkout.testFiles.length,
    workers,
    plain,
    plainOnAllCores,
    firstRun: costOf(firstRun),
    noChange,
    peer,
    breaking: await measureBreakingEdit(contest),
    ...(await measureEdits(contest, editCount, seed)),
    firstFailures: await measureFirstFailures(untilFailure, editCount, seed),
  };
}
