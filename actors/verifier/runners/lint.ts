import { readFileSync } from 'node:fs';
import { LINT_JOB_VARIABLE, OWN_LOOK, type LintJob } from '../../../machines/contracts/parts.ts';
import type { Unit } from '../../../machines/contracts/receipt.ts';
import type { RecordedEvent } from '../../../machines/contracts/recording.ts';
import type { Footprint } from '../../../machines/policy/footprint.ts';
import { toPosix } from '../../shared/paths.ts';
import { keysOf, type ProvenParts } from '../proven-parts.ts';
import { tracedInputs } from '../traced-programs.ts';
import { runCommand, type Step } from './command.ts';
import { newFootprint } from './event-log.ts';
import { writeJob } from './parts-job.ts';
import type { RunnerContext, UnitResult } from './runner.ts';

/** The inputs that ESLint used to find and read the files, and that no rule, plugin, configuration or helper used too. */
function ownKeysIn(log: string, footprint: Footprint, root: string): string[] {
  const [own, others] = [newFootprint(root), newFootprint(root)];
  const revive = (_key: string, value: unknown): unknown => (typeof value === 'string' ? toPosix(value) : value);
  for (const line of readFileSync(log, 'utf8').split('\n').slice(0, -1)) {
    // Most of the log is about installed files, and no look at those is marked.
    if (line.startsWith('["installed"')) continue;
    const event = JSON.parse(line, revive) as RecordedEvent;
    (event.at(3) === OWN_LOOK ? own : others).add(event);
  }
  // What a native helper read is in its trace, not in the log.
  const shared = new Set([...keysOf(others), ...(tracedInputs(footprint, toPosix(root))?.keys() ?? [])]);
  return [...keysOf(own)].filter((key) => !shared.has(key));
}

/** Runs the project's own `eslint` command, which skips the files that are proven. */
export async function runLint(context: RunnerContext, parts: ProvenParts, unit: Unit, step: Step): Promise<UnitResult> {
  const { launcher, root } = context;
  const held = await parts.find(unit);
  const nodeOptions = step.env.NODE_OPTIONS ?? context.env.NODE_OPTIONS;
  const job = writeJob<LintJob>(launcher, {
    passed: held.passed,
    nodeOptions,
    transformFolder: launcher.transformFolder,
  });
  const NODE_OPTIONS = `--require ${JSON.stringify(launcher.asset('eslint-preload.cjs'))} ${nodeOptions ?? ''}`;
  const env = { ...step.env, NODE_OPTIONS, [LINT_JOB_VARIABLE]: job.file };
  const result = await runCommand(context, unit, [{ ...step, env }], true);
  // The log of a run that widens may be damaged, and such a run proves no file.
  const report = result.footprint.isTraced || result.footprint.opaque().length === 0 ? job.readReport() : undefined;
  return parts.account(result, held, report, report ? ownKeysIn(report.log, result.footprint, root) : []);
}
