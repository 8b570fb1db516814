import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type * as Api from '../../runtime/index.ts';
import { describeMachine, printTargets, progress, saveJson } from '../shared/output.ts';
import { startAdvisor } from './advisor.ts';
import { invariantsOf, type Results } from './invariants.ts';
import { overload } from './overload.ts';
import { measureMessages } from './relay/measure.ts';
import { printResults } from './report.ts';
import { runStage, type StagePlan } from './stage.ts';

export const LEVELS = [1, 10, 100, 1000];
export const PARTS = ['messages', 'overload', 'levels', 'memory'] as const;

export interface SoakOptions {
  minutes: number;
  levels: number[];
  only?: (typeof PARTS)[number];
  seed: number;
  json?: string;
}

const STEADY_RUNS = 40;
const MESSAGES_MS = 8000;
/** Of the time that is left after messages and overload. A wave that has begun is played to its end. */
const STEADY_SHARE = 0.35;

async function loadBuild(): Promise<typeof Api> {
  const entry = new URL('../../dist/index.js', import.meta.url);
  if (!existsSync(entry)) {
    progress('Building');
    execFileSync(process.execPath, [fileURLToPath(new URL('../../build.mjs', import.meta.url))], { stdio: 'inherit' });
  }
  return (await import(entry.href)) as typeof Api;
}

export async function benchSoak({ minutes, levels, only, seed, json }: SoakOptions): Promise<void> {
  if (process.platform !== 'linux')
    throw new Error('The soak counts processes, threads and handles in /proc, so it needs Linux.');
  const api = await loadBuild();
  await using advisor = await startAdvisor();
  const bench = { api, advisorUrl: advisor.url, seed };
  const has = (part: SoakOptions['only']): boolean => (only ?? part) === part;
  const endMs = performance.now() + minutes * 60_000;
  const results: Results = { stages: [], messages: undefined, overload: undefined };
  console.log(`${describeMachine()}; seed ${seed}\n`);
  // Until the end is reached, an event loop that runs dry must not look like success.
  process.exitCode = 1;

  if (has('messages')) {
    progress('Messages');
    results.messages = await measureMessages(bench, MESSAGES_MS);
  }
  if (has('overload')) {
    progress('Overload');
    results.overload = await overload(bench);
  }
  const levelShare = (1 - STEADY_SHARE) / levels.length;
  const plans: (Omit<StagePlan, 'durationMs'> & { share: number })[] = [
    // The largest first: its fewest waves may outlast its share, and the others then make up for it.
    ...(has('levels') ? levels.toSorted((a, b) => b - a) : []).map((concurrency) => ({
      name: `${concurrency} at once`,
      concurrency,
      isSteady: false,
      share: levelShare,
    })),
    ...(has('memory')
      ? [{ name: `steady ${STEADY_RUNS}`, concurrency: STEADY_RUNS, isSteady: true, share: STEADY_SHARE }]
      : []),
  ];
  for (const [index, { share, ...plan }] of plans.entries()) {
    const sharesLeft = plans.slice(index).reduce((total, later) => total + later.share, 0);
    progress(plan.name);
    results.stages.push(
      await runStage(bench, { ...plan, durationMs: ((endMs - performance.now()) * share) / sharesLeft }),
    );
  }

  const targets = invariantsOf(results);
  printResults(results);
  printTargets(targets);
  saveJson(json, { ...results, targets });
  process.exitCode = targets.every(({ met }) => met) ? 0 : 1;
}
