#!/usr/bin/env node
// Built as cli.cjs and worker.cjs. It starts the bundle of its own name from V8's code cache, which spares the parsing.
import { readFileSync } from 'node:fs';
import { compileFunction } from 'node:vm';

const bundle = __filename.replace(/\.cjs$/, '.bundle.cjs');
// V8 sets aside a cache that another version of it has made.
const options = { filename: bundle, cachedData: readFileSync(`${bundle}.cache`) };
compileFunction(readFileSync(bundle, 'utf8'), ['require', '__filename', '__dirname'], options)(
  require,
  bundle,
  __dirname,
);
