// All that a simulated thread can reach. What is not listed here fails the seed, so nothing real can leak in unnoticed.
import crypto from 'node:crypto';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { netFor } from './sockets.js';
import { timeFor } from './timers.js';

const load = createRequire(import.meta.url);

/** These compute, and neither wait nor look outside. */
const PURE =
  /^(?:assert|async_hooks|buffer|diagnostics_channel|events|path(?:\/posix)?|readline|stream(?:\/\w+)?|string_decoder|url|util|oxc-parser|yaml|@secretlint\/.*)$/;
const INTEROP = new Set(['__esModule', 'default', 'then']);

/** The names of the real module are all there, but only those of `simulated` can be called. */
function partly(world, name, simulated = {}) {
  const refusal = (key) =>
    function refuse() {
      throw world.unsimulated(`${key} of ${name}`);
    };
  const names = load('node:module').isBuiltin(name) ? Object.keys(load(`node:${name}`)) : [];
  const refusals = Object.fromEntries(names.map((key) => [key, refusal(key)]));
  return new Proxy(
    { ...refusals, ...simulated },
    { get: (known, key) => known[key] ?? (INTEROP.has(key) ? undefined : refusal(String(key))) },
  );
}

const only = (module, names) => Object.fromEntries(names.map((name) => [name, module[name]]));

export function outsideOf(world, thread) {
  const { ids, home, cores, env, processes } = world;
  const time = timeFor(world.scheduler, thread);
  const fs = world.disk.moduleFor(thread);
  const simulatedProcess = {
    ...only(process, ['platform', 'arch', 'version', 'versions', 'execPath', 'features', 'getuid', 'nextTick']),
    pid: thread.host.id,
    argv: [],
    env: { ...env },
    hrtime: time.hrtime,
    cwd: () => home,
    kill: (pid, signal) => world.threads[pid - 1]?.isAlive || processes.signal(pid, signal),
  };
  const modules = {
    fs,
    'fs/promises': fs.promises,
    'timers/promises': time.promises,
    child_process: processes.moduleFor(thread),
    worker_threads: thread.workerThreads,
    net: netFor(world, thread),
    process: simulatedProcess,
    piscina: { Piscina: thread.Pool },
    module: { ...only(load('node:module'), ['isBuiltin', 'builtinModules']), createRequire: () => require },
    tty: { isatty: () => false },
    zlib: only(load('node:zlib'), ['crc32', 'constants', 'gzipSync', 'gunzipSync']),
    crypto: {
      ...only(crypto, ['hash', 'createHash', 'createHmac', 'timingSafeEqual']),
      randomUUID: () => ids.uuid(),
      randomBytes: (size) => Buffer.from(ids.hex(size * 2), 'hex'),
    },
    os: {
      ...only(os, ['EOL', 'constants', 'platform', 'endianness']),
      availableParallelism: () => cores,
      homedir: () => home,
      tmpdir: () => path.join(home, 'tmp'),
    },
  };
  const loaded = new Map();
  function require(specifier) {
    const name = specifier.replace(/^node:/, '');
    if (!loaded.has(name)) loaded.set(name, PURE.test(name) ? load(specifier) : partly(world, name, modules[name]));
    return loaded.get(name);
  }
  const globals = {
    ...time.globals,
    process: simulatedProcess,
    Math: { ...only(Math, Object.getOwnPropertyNames(Math)), random: () => ids.fraction() },
    fetch: partly(world, 'the globals').fetch,
  };
  const global = new Proxy(globals, {
    get: (own, key) => (key in own ? own[key] : globalThis[key]),
    has: (own, key) => key in own || key in globalThis,
  });
  return { ...globals, globalThis: global, global, require };
}
