import { appendFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type * as api from '../../runtime/index.ts';
import { progress } from '../shared/output.ts';
import { runOrThrow, type Place } from '../shared/run-command.ts';
import { median, sum } from '../shared/statistics.ts';
import { forgetState, listFiles, restore } from '../subjects/prepare.ts';
import { QUERIES } from './corpora.ts';
import { timeCodegraph, timeRipgrep, type ColdPeer } from './peers.ts';

export interface Resident {
  queryMs: number;
  ripgrepMs: number;
  edit: { indexed: number; wallMs: number };
  /** Of this whole process, which holds the supervisor and all its threads. */
  peakBytes: number;
}

export interface Measurements extends Resident {
  files: number;
  bytes: number;
  coldMs: number;
  codegraph: ColdPeer;
}

const COLD_RUNS = 3;
const ROUNDS = 5;
const PEER_LIMIT_MS = 5 * 60_000;

async function timed<T>(action: () => Promise<T>): Promise<T & { wallMs: number }> {
  const startedMs = performance.now();
  return { ...(await action()), wallMs: performance.now() - startedMs };
}

/** The whole command, from no state to a FULL pack. */
async function timeCold(place: Place, cli: string): Promise<number> {
  forgetState(place);
  const run = await runOrThrow([process.execPath, cli, 'context', QUERIES[0] ?? '', '--json'], place);
  const { stage } = JSON.parse(run.stdout) as { stage: string };
  if (stage !== 'FULL') throw new Error(`The pack was ${stage}, so no index was built.`);
  return run.wallMs;
}

async function measureResident(place: Place, cli: string, edited: string): Promise<Resident> {
  forgetState(place);
  const { createSupervisor } = (await import(pathToFileURL(join(dirname(cli), 'index.js')).href)) as typeof api;
  await using supervisor = await createSupervisor({ root: place.cwd });
  await supervisor.search({ query: 'index' });
  const [queriesMs, scansMs]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    for (const query of QUERIES) {
      queriesMs.push((await timed(() => supervisor.search({ query }))).wallMs);
      scansMs.push(await timeRipgrep(place));
    }
  }

  appendFileSync(join(place.cwd, edited), '\nfunction reticulateQuokkaSplines() {}\n');
  const { files, indexed, wallMs } = await timed(() => supervisor.search({ query: 'reticulate the quokka splines' }));
  await restore(place);
  if (files[0]?.path !== edited) throw new Error(`The edit to ${edited} was not found: ${files[0]?.path} came first.`);
  const peakBytes = process.resourceUsage().maxRSS * 1024;
  return { queryMs: median(queriesMs), ripgrepMs: median(scansMs), edit: { indexed, wallMs }, peakBytes };
}

export async function measureCorpus(place: Place, cli: string, seed: number): Promise<Measurements> {
  const files = listFiles(place.cwd, ['packages/**']);
  const editable = files.filter((file) => file.startsWith('packages/webpack/'));
  // Every contender finds the files in the page cache.
  await timeRipgrep(place);
  progress('ues, cold');
  const coldMs: number[] = [];
  for (let run = 0; run < COLD_RUNS; run++) coldMs.push(await timeCold(place, resolve(cli)));
  progress('ues and ripgrep, in turn');
  const resident = await measureResident(place, resolve(cli), editable[seed % editable.length] ?? '');
  progress('codegraph, cold');
  const codegraph = await timeCodegraph(place, PEER_LIMIT_MS);
  const bytes = sum(files.map((file) => statSync(join(place.cwd, file)).size));
  return { files: files.length, bytes, coldMs: median(coldMs), codegraph, ...resident };
}
