import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import path from 'node:path';
import { Script } from 'node:vm';
import { digest } from '../../shared/digest.ts';
import { around } from '../recorder/patch.ts';
import { muted } from './channel.ts';

/** Under Node 20, stored code cannot call `import()`. This one never does. */
const TYPESCRIPT = /[\\/]node_modules[\\/]typescript[\\/]lib[\\/]typescript\.js$/;
const DIGEST_LENGTH = digest('').length;

/** V8 would run damaged code, so each entry starts with its digest. */
function read(entry: string): Buffer | undefined {
  try {
    const bytes = readFileSync(entry);
    const code = bytes.subarray(DIGEST_LENGTH);
    return bytes.toString('latin1', 0, DIGEST_LENGTH) === digest(code) ? code : undefined;
  } catch {
    return undefined;
  }
}

function write(entry: string, code: Buffer): void {
  try {
    mkdirSync(path.dirname(entry), { recursive: true });
    writeFileSync(entry, Buffer.concat([Buffer.from(digest(code)), code]));
  } catch {
    // It is compiled again next time.
  }
}

/**
 * Has TypeScript, which is 9 MB of text, loaded from the code that V8 compiled for an earlier process. Node still reads
 * the text, and that names the entry. Call the result once the work is done: only the functions that ran are kept.
 */
export function reuseCompiledTypeScript(folder: string, use: 'lint' | 'check'): () => void {
  const unstored = new Map<string, Script>();
  around(Module.prototype, '_compile', (proceed, args, self) => {
    const [text, filename] = args as [string, string];
    if (!TYPESCRIPT.test(filename)) return proceed(args);
    const entry = path.join(folder, digest([use, process.version, process.arch, filename, digest(text)].join()));
    const script = new Script(Module.wrap(text), { filename, cachedData: muted(() => read(entry)) });
    if (script.cachedDataRejected !== false) unstored.set(entry, script);
    const { exports } = self as { exports: unknown };
    const run = script.runInThisContext() as (this: unknown, ...given: unknown[]) => unknown;
    return run.call(exports, exports, createRequire(filename), self, filename, path.dirname(filename));
  });
  return () => {
    for (const [entry, script] of unstored) muted(() => write(entry, script.createCachedData()));
    unstored.clear();
  };
}
