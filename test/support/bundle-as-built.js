// Under coverage. tsx rewrites a module that has a dynamic import, which would cut it off from the build's source map.
import fs from 'node:fs';
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const DIST = new URL('../../dist/', import.meta.url).href;

export const load = (url, context, next) =>
  url.startsWith(DIST) && url.endsWith('.js')
    ? { format: 'module', source: fs.readFileSync(new URL(url)), shortCircuit: true }
    : next(url, context);

if (isMainThread) register(import.meta.url);
