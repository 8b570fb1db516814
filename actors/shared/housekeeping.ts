import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { LIMITS } from '../../machines/policy/limits.ts';
import { statOf } from './paths.ts';

const SIZE_CHECK_INTERVAL_MS = 10 * 60 * 1000;
/** Each of these can be made again. Accepted test changes and the journal are not among them. */
const CACHES = [
  'logs',
  'outlines',
  'transforms',
  'sets',
  'receipts',
  'shared',
  'hashes',
  'history',
  'baselines',
  'evidence',
  'index',
];

function namesIn(folder: string, recursive = false): string[] {
  return statOf(folder)
    ? readdirSync(folder, { recursive, encoding: 'utf8' }).map((name) => path.join(folder, name))
    : [];
}

function remove(file: string): void {
  rmSync(file, { recursive: true, force: true });
}

function keepUnderSizeCap(stateFolder: string): void {
  const newestFirst = CACHES.flatMap((name) => namesIn(path.join(stateFolder, name), true))
    .map((file) => ({ file, stats: statOf(file, 'keep') }))
    .flatMap(({ file, stats }) =>
      stats?.isFile() ? [{ file, size: stats.size, usedAtMs: Math.max(stats.atimeMs, stats.mtimeMs) }] : [],
    )
    .sort((a, b) => b.usedAtMs - a.usedAtMs);
  let total = 0;
  for (const { file, size } of newestFirst) {
    if (total + size > LIMITS.stateBytes) remove(file);
    else total += size;
  }
}

/** Bounds the state folder. Losing any of it only costs a rerun. */
export function tidyStateFolder(stateFolder: string): void {
  const ageMs = (file: string): number => Date.now() - (statOf(file)?.mtimeMs ?? 0);
  try {
    // Their names start with their time.
    namesIn(path.join(stateFolder, 'logs')).sort().slice(0, -LIMITS.keptLogFolders).forEach(remove);
    // Left by a process that was killed. A younger one may belong to another worktree's run.
    namesIn(path.join(stateFolder, 'scratch'))
      .filter((folder) => ageMs(folder) > LIMITS.longCallTimeoutMs)
      // Its logs were never redacted.
      .flatMap((folder) => [path.join(stateFolder, 'logs', path.basename(folder)), folder])
      .forEach(remove);
    namesIn(path.join(stateFolder, 'uncommitted'))
      .filter((folder) => ageMs(folder) > LIMITS.uncommittedKeptMs)
      .forEach(remove);
    namesIn(path.join(stateFolder, 'sessions'))
      .filter((file) => ageMs(file) > LIMITS.sessionKeptMs)
      .forEach(remove);
    const marker = path.join(stateFolder, 'size-checked');
    if (ageMs(marker) < SIZE_CHECK_INTERVAL_MS) return;
    writeFileSync(marker, '');
    keepUnderSizeCap(stateFolder);
  } catch {
    // Another process is tidying too.
  }
}
