#!/usr/bin/env node
// Built as cli.cjs and worker.cjs. It starts the bundle of its own name from V8's code cache, which spares the parsing.
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { ownCacheOf, readCache, writeCache } from './code-cache.ts';

/** The build wraps each bundle in such a function. */
type Bundle = (load: NodeJS.Require, file: string, folder: string) => void;

/** By then a thread has compiled what it needs to get the tests going. */
const THREAD_WARM_MS = 2000;

const isCommand = __filename.endsWith('cli.cjs');

/** Each command, and each actor, runs other functions. */
function nameOfUse(): string {
  if (isCommand) return /^[a-z]{1,12}$/.exec(process.argv[2] ?? '')?.[0] ?? 'help';
  const threads = require('node:worker_threads') as typeof import('node:worker_threads');
  return `${(threads.workerData as { name: string } | null)?.name}-thread`;
}

function start(): void {
  const bundle = __filename.replace(/\.cjs$/, '.bundle.cjs');
  const use = nameOfUse();
  const own = ownCacheOf(bundle, use);
  // Cached code has no path for coverage to go by.
  const cachedData = process.env.NODE_V8_COVERAGE ? undefined : readCache(bundle, use, own);
  const script = new Script(readFileSync(bundle, 'utf8'), { filename: bundle, cachedData });
  (script.runInThisContext() as Bundle)(require, bundle, __dirname);
  if (!script.cachedDataRejected || own === undefined) return;
  // By its exit a command has compiled all that it needs. A thread is ended without notice.
  const keep = (): void => writeCache(own, script);
  if (isCommand) return void process.once('exit', keep);
  keep();
  setTimeout(keep, THREAD_WARM_MS).unref();
}

// A hook runs for every tool call, and mostly has nothing to do.
if (process.argv[2] === 'hook' && isCommand)
  void (require(`${__dirname}/hook.cjs`) as typeof import('./hosts/hooks/quick.ts')).answerQuickly(start);
else start();
