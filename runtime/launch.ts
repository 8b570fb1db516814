#!/usr/bin/env node
// Built as cli.cjs and worker.cjs. It starts the bundle of its own name from V8's code cache, which spares the parsing.
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { ownCacheOf, readCache, writeCache } from './code-cache.ts';

/** The build wraps each bundle in such a function. */
type Bundle = (load: NodeJS.Require, file: string, folder: string) => void;

const isCommand = __filename.endsWith('cli.cjs');

function start(): void {
  const bundle = __filename.replace(/\.cjs$/, '.bundle.cjs');
  // Each command runs other functions.
  const own = ownCacheOf(bundle, isCommand ? (/^[a-z]{1,12}$/.exec(process.argv[2] ?? '')?.[0] ?? 'help') : 'thread');
  // Cached code has no path for coverage to go by.
  const cachedData = process.env.NODE_V8_COVERAGE ? undefined : readCache(bundle, own);
  const script = new Script(readFileSync(bundle, 'utf8'), { filename: bundle, cachedData });
  (script.runInThisContext() as Bundle)(require, bundle, __dirname);
  if (!script.cachedDataRejected || own === undefined) return;
  // By its exit a command has compiled all that it needs. A thread is ended without notice.
  if (isCommand) process.once('exit', () => writeCache(own, script));
  else writeCache(own, script);
}

// A hook runs for every tool call, and mostly has nothing to do.
if (process.argv[2] === 'hook' && isCommand)
  void (require(`${__dirname}/hook.cjs`) as typeof import('./hosts/hooks/quick.ts')).answerQuickly(start);
else start();
