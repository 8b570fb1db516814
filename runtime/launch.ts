#!/usr/bin/env node
// Built as cli.cjs and worker.cjs. It starts the bundle of its own name from V8's code cache, which spares the parsing.
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';

/** The build wraps each bundle in such a function. */
type Bundle = (load: NodeJS.Require, file: string, folder: string) => void;

function start(): void {
  const bundle = __filename.replace(/\.cjs$/, '.bundle.cjs');
  // V8 sets aside a cache that another version of it has made. Cached code has no path for coverage to go by.
  const cachedData = process.env.NODE_V8_COVERAGE ? undefined : readFileSync(`${bundle}.cache`);
  const options = { filename: bundle, cachedData };
  (new Script(readFileSync(bundle, 'utf8'), options).runInThisContext() as Bundle)(require, bundle, __dirname);
}

// A hook runs for every tool call, and mostly has nothing to do.
if (process.argv[2] === 'hook' && __filename.endsWith('cli.cjs'))
  void (require(`${__dirname}/hook.cjs`) as typeof import('./hosts/hooks/quick.ts')).answerQuickly(start);
else start();
