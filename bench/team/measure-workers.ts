import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { atLeast, printTable, printTargets, progress, seconds } from '../shared/output.ts';
import { runOrThrow, type Place } from '../shared/run-command.ts';
import { median } from '../shared/statistics.ts';
import { readReport, verifyCommand } from '../shared/ues.ts';
import { commitAll } from '../subjects/prepare.ts';
import { startServer, startService, type Service } from './services.ts';

const WAIT_MS = 4000;
/** A worker runs a file on each core, so this is twelve waits in a row for one worker. */
const FILES = 12 * availableParallelism();
const SINGLE_JOBS = 9;

function writeTests({ cwd }: Place, files: number, waitMs: number, edit: string): void {
  for (let index = 0; index < files; index++) {
    const body = `new Promise((resolve) => setTimeout(resolve, ${waitMs}))`;
    writeFileSync(join(cwd, 'test', `${index}.test.js`), `require('node:test')('waits', () => ${body}); // ${edit}\n`);
  }
}

/** One worker against four, on a suite that mostly waits; and what a job costs. */
export async function measureWorkers(cli: string, folder: string): Promise<object> {
  const alone = { cwd: join(folder, 'repo'), env: { PATH: process.env.PATH, HOME: folder } };
  mkdirSync(join(alone.cwd, 'test'), { recursive: true });
  writeFileSync(join(alone.cwd, 'package.json'), '{ "name": "waiting", "scripts": { "test": "node --test" } }\n');
  writeTests(alone, FILES, 0, 'first');
  await commitAll(alone, 'A suite that waits');
  await using server = await startServer(alone);
  const inTeam = { ...alone, env: { ...alone.env, ...server.variables } };
  const workers: Service[] = [];
  await using _workers = {
    [Symbol.asyncDispose]: async () => {
      for (const worker of workers) await worker[Symbol.asyncDispose]();
    },
  };
  const hire = async (): Promise<unknown> =>
    workers.push(await startService([process.execPath, cli, 'worker', '--json'], inTeam, /"ready"/));
  const takeJobs = (): { proven: number; durationMs: number }[] =>
    workers
      .flatMap(({ lines }) => lines.splice(0))
      .map((line) => JSON.parse(line) as { type: string; proven: number; durationMs: number })
      .filter(({ type }) => type === 'finished');

  let edits = 0;
  async function time(files: number, waitMs: number, where: 'here' | 'workers'): Promise<number> {
    writeTests(alone, files, waitMs, `edit ${++edits}`);
    const run = await (where === 'here'
      ? runOrThrow(verifyCommand(cli), alone)
      : runOrThrow([...verifyCommand(cli), '--distribute'], inTeam));
    const wasRemote = run.stdout.includes(`its workers ${files}.`);
    if (readReport(run)?.ran.length !== files || wasRemote !== (where === 'workers'))
      throw new Error(`Expected ${files} files to run ${where}:\n${run.stdout}`);
    return run.wallMs;
  }

  progress('one worker');
  await hire();
  await time(FILES, 0, 'workers');
  const oneWorkerMs = await time(FILES, WAIT_MS, 'workers');

  progress('single jobs');
  const single = { here: [] as number[], workers: [] as number[] };
  takeJobs();
  const before = await server.figures();
  for (let round = 0; round < SINGLE_JOBS; round++)
    for (const where of ['here', 'workers'] as const) single[where].push(await time(1, 0, where));
  const after = await server.figures();
  const perJob = (...names: string[]): number =>
    names.reduce((sum, name) => sum + after(name) - before(name), 0) / SINGLE_JOBS;
  const workerMs = median(takeJobs().map(({ durationMs }) => durationMs));

  progress('four workers');
  while (workers.length < 4) await hire();
  await time(FILES, 0, 'workers');
  const fourWorkersMs = await time(FILES, WAIT_MS, 'workers');

  const job = {
    overheadMs: median(single.workers) - median(single.here),
    workerMs,
    serverCpuMs: perJob('used_cpu_sys', 'used_cpu_user') * 1000,
    serverBytes: perJob('total_net_input_bytes', 'total_net_output_bytes'),
  };
  console.log(`${FILES} test files that each wait ${seconds(WAIT_MS)}`);
  printTable([
    ['one worker', seconds(oneWorkerMs)],
    ['four workers', seconds(fourWorkersMs)],
  ]);
  console.log(`One job of one empty test file, over ${SINGLE_JOBS} runs`);
  printTable([
    ['added to the verdict, against a local run (median)', seconds(job.overheadMs)],
    ["the worker's time, test process included (median)", seconds(job.workerMs)],
    ["the server's CPU (mean)", `${job.serverCpuMs.toFixed(1)} ms`],
    ["the server's traffic (mean)", `${(job.serverBytes / 1000).toFixed(0)} kB`],
  ]);
  printTargets([atLeast(3, 'four workers against one', oneWorkerMs / fourWorkersMs)]);
  return { files: FILES, waitMs: WAIT_MS, oneWorkerMs, fourWorkersMs, single, job };
}
