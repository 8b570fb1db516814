import type { TeamWorker, WorkerOptions } from './worker.ts';

/** Runs test files for the team's other machines, until it is closed. Settles once it is taking jobs. */
export async function startWorker(options: WorkerOptions = {}): Promise<TeamWorker> {
  return await (await import('./worker.ts')).TeamWorker.start(options);
}
