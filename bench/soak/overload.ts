import { LIMITS } from '../../machines/policy/limits.ts';
import { Project, sourceOf } from './project.ts';
import { openSupervisor, type Bench } from './stage.ts';

export interface Overload {
  limit: number;
  asked: number;
  admitted: number;
  /** With the code `TOO_MANY_RUNS`, and a message that names the limit. */
  refused: number;
  message: string;
  /** Once a run had closed, another was admitted and reached PASS. */
  hasRecovered: boolean;
}

const EXCESS = 100;

/** Starts more runs at once than a supervisor admits. */
export async function overload(bench: Bench): Promise<Overload> {
  using project = await Project.create();
  await using supervisor = await openSupervisor(bench, project);
  const options = { task: `Round the result in ${sourceOf(0)}`, env: project.env };
  const [limit, asked] = [LIMITS.openRuns, LIMITS.openRuns + EXCESS];
  const starts = await Promise.allSettled(Array.from({ length: asked }, () => supervisor.startRun(options)));
  const runs = starts.flatMap((start) => (start.status === 'fulfilled' ? start.value : []));
  const errors = starts.flatMap((start) => (start.status === 'rejected' ? (start.reason as Error) : []));
  const refusals = errors.filter(
    (error) =>
      error instanceof bench.api.Fault && error.code === 'TOO_MANY_RUNS' && error.message.includes(String(limit)),
  );
  await runs[0]?.close();
  const next = await supervisor.startRun(options).catch(() => undefined);
  const hasRecovered = (await next?.verify())?.verdict === 'PASS';
  return {
    limit,
    asked,
    admitted: runs.length,
    refused: refusals.length,
    message: errors[0]?.message ?? '',
    hasRecovered,
  };
}
