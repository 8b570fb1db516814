import { readFileSync, realpathSync } from 'node:fs';
import path from 'node:path';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import { unlessAborted } from '../../shared/abort.ts';
import { toPosix } from '../../shared/paths.ts';
import { keysOf, type ProvenParts } from '../proven-parts.ts';
import { findProgram } from '../recorder/node-program.ts';
import { judge } from './command.ts';
import { DriverSession, type DriverSpec, type Loan } from './driver-session.ts';
import { foldEventLog, newFootprint } from './event-log.ts';
import { findPackage } from './outcomes.ts';
import { writeJob } from './parts-job.ts';
import type { RunnerContext, RunOptions, UnitResult } from './runner.ts';

const DRIVEN_VERSION = /"version":\s*"(?:5\.[3-9]|6\.\d+)\./;
const BUILDS = /^--?(?:b|build)$/;
/** In the shell script that pnpm and others put in `.bin`. */
const SHIM_TARGET = /exec node +"\$basedir\/([^"]+)"/;

export interface Compiler extends DriverSpec {
  /** What the command starts. */
  program: string;
}

/** Undefined unless the command starts the project's own TypeScript, in a version that the driver knows. */
export function findCompiler({ cwd, env, gate }: RunnerContext, argv: string[]): Compiler | undefined {
  if (BUILDS.test(argv[1] ?? '')) return undefined;
  const { file: program, isNode } = findProgram(argv, cwd, gate.env.PATH ?? env.PATH);
  const runnerFolder = findPackage('typescript', cwd);
  if (!program || !isNode || !runnerFolder || path.basename(program) !== 'tsc') return undefined;
  const [, target = 'tsc'] = SHIM_TARGET.exec(readFileSync(program, 'utf8')) ?? [];
  const isOwn = realpathSync(path.join(path.dirname(program), target)) === path.join(runnerFolder, 'bin', 'tsc');
  if (!isOwn || !DRIVEN_VERSION.test(readFileSync(path.join(runnerFolder, 'package.json'), 'utf8'))) return undefined;
  const args = argv.slice(1);
  return { name: 'typescript', runnerFolder, program, script: 'tsc-driver.js', nodeArgs: [], args, rerun: argv };
}

async function open(context: RunnerContext, compiler: Compiler): Promise<Loan> {
  const warm = await context.drivers?.borrow(context, compiler, (kept) => kept.isReady, 'if-there-is-room');
  if (warm) return warm;
  const session = new DriverSession(context, context.launcher, 'recorded');
  await session.open(context, compiler);
  return { session, [Symbol.asyncDispose]: () => session.kill() };
}

/** Checks the files that are not proven. Undefined where the driver gave no answer, and the command itself must run. */
export async function runTypeCheck(
  context: RunnerContext,
  parts: ProvenParts,
  unit: Unit,
  compiler: Compiler,
  options: RunOptions,
): Promise<UnitResult | undefined> {
  const { launcher, root, gate } = context;
  await using loan = await open(context, compiler);
  const { session } = loan;
  if (!session.listed) return undefined;
  const held = await parts.find(unit);
  const job = writeJob(launcher, { passed: held.passed });
  await using _lease = await launcher.lease('CPU_HEAVY', 1, unit.id);
  options.onStart(unit);
  const clockStart = performance.now();
  await session.order({ units: [job.file], workers: 1 });
  await unlessAborted(session.next(), launcher.signal);
  const report = job.readReport();
  if (report?.exitCode === undefined) return undefined;

  const { log, startedAtMs } = session;
  const footprint = newFootprint(root, session.footprint);
  foldEventLog(footprint, report.log);
  footprint.add(['program', toPosix(compiler.program)]);
  footprint.add(['read', toPosix(compiler.program), true]);
  const { findings, doubt, passed } = judge(
    context,
    gate.name,
    { code: report.exitCode, signal: null },
    log,
    footprint,
  );
  const durationMs = performance.now() - clockStart;
  const result = { unit, findings, doubt, tests: { passed, skipped: [] }, durationMs, log, footprint, startedAtMs };
  const ofCompiler = keysOf(session.footprint);
  const ownKeys = [...footprint.inputs.keys()].filter((key) => !ofCompiler.has(key));
  return parts.account(result, held, report, ownKeys);
}
