// V8 takes only a code cache that its own version has made. The build's may be another's, so the user's folder gets one.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Script } from 'node:vm';
import { statOf } from '../actors/shared/paths.ts';
import { userFolder } from '../actors/shared/user-folder.ts';

const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

/** Of the source, V8 checks the length alone. So the name tells this very file from any other build. */
export function ownCacheOf(bundle: string, use: string): string | undefined {
  const folder = userFolder(process.env as Record<string, string>, 'cache');
  const { ino, size, ctimeMs } = statSync(bundle);
  return folder && path.join(folder, 'compiled', [use, process.version, process.arch, ino, size, ctimeMs].join('-'));
}

/** It holds code, so one that another user could have written counts for nothing. */
export function readCache(bundle: string, use: string, own: string | undefined): Buffer {
  const stats = own === undefined ? undefined : statOf(own);
  if (own !== undefined && stats?.isFile() && stats.uid === (process.getuid?.() ?? stats.uid)) return readFileSync(own);
  const rehearsed = `${bundle}.${use}.cache`;
  return readFileSync(statOf(rehearsed) ? rehearsed : `${bundle}.cache`);
}

export function writeCache(own: string, script: Script): void {
  const folder = path.dirname(own);
  const draft = `${own}.${process.pid}-${process.hrtime.bigint()}`;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const file of readdirSync(folder).map((name) => path.join(folder, name)))
      if (Date.now() - (statOf(file)?.mtimeMs ?? Infinity) > KEPT_MS) rmSync(file, { force: true });
    // V8 does not notice a cache that a crash has cut short.
    writeFileSync(draft, script.createCachedData(), { mode: 0o600, flush: true });
    renameSync(draft, own);
  } catch {
    // The next start is then as slow as this one.
  }
}
