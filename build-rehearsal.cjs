// Stands in for dist/cli.cjs and dist/worker.cjs during the build. As each ends, it keeps all that V8 has compiled for it.
const events = require('node:events');
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const { Script } = require('node:vm');
const threads = require('node:worker_threads');

const END = 'the rehearsal is over';
/** The others run too little to repay the room in the package. */
const REHEARSED_ACTORS = ['verifier', 'workspace'];
const { parentPort, workerData } = threads;
const filename = `dist/${parentPort ? 'worker' : 'cli'}.bundle.cjs`;
const bundle = path.join(__dirname, filename);
const cache = parentPort ? `${bundle}.${workerData.name}-thread.cache` : `${bundle}.cache`;

// A thread that is terminated runs no exit handler.
threads.Worker = class extends threads.Worker {
  constructor(_entry, options) {
    super(__filename, options);
  }

  terminate() {
    this.ref();
    this.postMessage(END);
    return events.once(this, 'exit');
  }
};

// A thread adds to its last rehearsal. The command keeps only the last, since it must start as fast as it can.
const cachedData = parentPort && existsSync(cache) ? readFileSync(cache) : undefined;
const script = new Script(readFileSync(bundle, 'utf8'), { filename, cachedData });
if (!parentPort || REHEARSED_ACTORS.includes(workerData.name))
  process.on('exit', () => writeFileSync(cache, script.createCachedData()));
script.runInThisContext()(createRequire(bundle), bundle, path.dirname(bundle));
parentPort?.on('message', (message) => message === END && process.exit());
