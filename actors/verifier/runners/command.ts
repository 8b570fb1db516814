import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Gate } from '../../../machines/contracts/gate.ts';
import { inputKey, splitKey } from '../../../machines/contracts/inputs.ts';
import type { Exit } from '../../../machines/contracts/processes.ts';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import type { Footprint } from '../../../machines/policy/footprint.ts';
import { installedPackageOf } from '../../../machines/policy/paths.ts';
import { readReport } from '../../../machines/policy/reports.ts';
import { wordsThatSelect } from '../../../machines/policy/reports/selection.ts';
import { toPosix } from '../../shared/paths.ts';
import type { Launch } from '../launcher.ts';
import { findProgram, type Program } from '../recorder/node-program.ts';
import { doubtAboutBuild } from './backdated-edits.ts';
import { foldEventLog, newFootprint } from './event-log.ts';
import { commandLine, doubtAbout, incomplete, locationIn, missingTool, placed, readLog, tailOf } from './outcomes.ts';
import { removeStaleBytecode } from './python-bytecode.ts';
import type { Attempt, RunnerContext, UnitResult } from './runner.ts';

const NOT_FOUND = 127;
const PYTEST_FOUND_NO_TESTS = 5;
const FILE_CLOCK_TICK_MS = 16;

/** One process of a unit. Without `argv`, the shell runs `command`. */
export interface Step extends Pick<Gate, 'command' | 'env'> {
  argv?: string[] | undefined;
  /** The program that does the work, where the command does not show it. */
  tool?: string | undefined;
}

type StepExit = Exit & Pick<UnitResult, 'cancelledFor'>;

function programOf({ cwd, env }: RunnerContext, step: Step): Program {
  return step.argv ? findProgram(step.argv, cwd, step.env.PATH ?? env.PATH) : { file: undefined, isNode: false };
}

/** A tool with a cache of its own, such as `standard` or `next lint`, skips a file by its timestamp and never opens it. */
function countStatsAsReads(footprint: Footprint): void {
  for (const [key, { seen, path: file }] of footprint.inputs) {
    // A clean-up asks only to know what it removes.
    if (footprint.writes.has(file)) continue;
    const [kind, subject] = splitKey(key);
    const asFile = inputKey('file', subject);
    if (kind === 'stat' && seen && !path.isAbsolute(subject) && !footprint.inputs.has(asFile)) footprint.addKey(asFile);
  }
}

async function runStep(
  context: RunnerContext,
  step: Step,
  record: boolean,
  { footprint, log, startedAtMs }: Pick<Attempt, 'footprint' | 'log' | 'startedAtMs'>,
): Promise<StepExit> {
  const { launcher, cwd, root } = context;
  async function exitOf(launch: Launch, seen: Footprint, events?: string): Promise<StepExit> {
    const child = await launcher.start(launch);
    using staleness = context.edits?.cancelIfStale(context, { startedAtMs, footprint: seen, events }, child);
    return { ...(await child.exited()), cancelledFor: staleness?.cancelledFor };
  }
  const env = { ...context.env, ...step.env };
  const program = programOf(context, step);
  if (step.argv && program.file && program.isNode && record) {
    const events = launcher.newScratchFile('events');
    const recorded = launcher.recording(env, { role: 'test', log: events });
    const launch = process.platform === 'win32' ? { argv: [step.command], shell: true } : { argv: step.argv };
    const exit = await exitOf({ ...launch, cwd, env: recorded, log }, newFootprint(root), events);
    footprint.add(['program', toPosix(program.file)]);
    foldEventLog(footprint, events);
    countStatsAsReads(footprint);
    return exit;
  }
  const why = step.argv ? 'is not a Node program' : 'runs whole';
  const cause = record ? `"${step.command}" ${why}, so what it reads is not observed` : 'it ran unrecorded';
  footprint.add(['opaque', cause, step.tool ?? (program.file ? toPosix(program.file) : null)]);
  return exitOf({ argv: [step.command], shell: true, cwd, env, log }, footprint);
}

export function judge(
  context: RunnerContext,
  name: string,
  exit: Exit,
  log: string,
  footprint: Footprint,
): Pick<Attempt, 'findings' | 'doubt'> & { passed: number | null } {
  const { root, cwd, gate } = context;
  const output = readLog(log);
  const report = readReport(output);
  const passed = report.testCount ?? null;
  const killed = doubtAbout(exit, name, log);
  if (killed) return { findings: [], doubt: killed, passed };

  if (exit.code === 0 && !report.failed) {
    const caller = footprint.exitCaller;
    const isUnderRunner = footprint.entry !== undefined && installedPackageOf(footprint.entry) !== undefined;
    const endedEarly =
      gate.role === 'test' && passed === null && isUnderRunner && caller && !installedPackageOf(caller);
    const what = `was ended by process.exit in ${path.basename(caller ?? '')} before its runner reported`;
    return { findings: [], doubt: endedEarly ? incomplete(name, what, log) : undefined, passed };
  }
  if (passed === 0 && exit.code === PYTEST_FOUND_NO_TESTS) return { findings: [], passed };
  if (report.findings.length === 0 && (report.missingTool !== undefined || exit.code === NOT_FOUND)) {
    return { findings: [], doubt: missingTool(report.missingTool ?? 'a program', gate.name), passed };
  }
  const findings = report.findings.map((finding) => {
    const words = wordsThatSelect(gate.command, finding, output);
    return {
      ...finding,
      // A test named by its file must have the same name on a copy of the baseline.
      test: finding.test.replace(root + path.sep, ''),
      location: finding.location && placed(root, cwd, finding.location),
      command: words.length > 0 ? `${gate.command} ${commandLine(words)}` : undefined,
    };
  });
  const message = tailOf(output) || `It exited with code ${exit.code} and printed nothing.`;
  return {
    findings: findings.length > 0 ? findings : [{ test: name, message, location: locationIn(output, root) }],
    passed,
  };
}

/** A listing from before the run is what tells its outputs from edits made beside it. */
async function listWorkspace({ workspace, launcher }: RunnerContext): Promise<void> {
  await workspace.capture();
  const askedAtMs = Date.now();
  await workspace.list();
  // The file system's clock moves in ticks. Until the next one, a quick listing would not count as earlier.
  if (launcher.nowMs() <= askedAtMs + FILE_CLOCK_TICK_MS) await sleep(FILE_CLOCK_TICK_MS);
}

/** Runs steps in order, as one unit. The exit status and the command's own report must both say pass. */
export async function runCommand(
  context: RunnerContext,
  unit: Unit,
  steps: Step[],
  record: boolean,
): Promise<UnitResult> {
  const { launcher, root, gate } = context;
  const [file] = unit.files;
  const name = file ?? gate.name;
  const log = launcher.newLog(name);
  const footprint = newFootprint(root);
  const isObserved = record && steps.every((step) => programOf(context, step).isNode);
  if (!isObserved) await Promise.all([listWorkspace(context), removeStaleBytecode(root)]);
  const oldBuild = isObserved ? undefined : await doubtAboutBuild(context, steps.map((step) => step.command).join(' '));
  const startedAtMs = launcher.nowMs();
  const clockStart = performance.now();
  let exit: StepExit = { code: 0, signal: null };
  for (const step of steps) {
    if (exit.code === 0 && !exit.cancelledFor)
      exit = await runStep(context, step, record, { footprint, log, startedAtMs });
  }
  const { findings, doubt, passed } = judge(context, name, exit, log, footprint);
  return {
    unit,
    findings: findings.map((finding) => ({ ...finding, file })),
    doubt: doubt ?? (findings.length === 0 ? oldBuild : undefined),
    tests: { passed, skipped: [] },
    durationMs: performance.now() - clockStart,
    log,
    footprint,
    startedAtMs,
    cancelledFor: exit.cancelledFor,
  };
}
