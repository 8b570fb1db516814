import { readFile, stat } from 'node:fs/promises';
import { isTypeScriptSource } from '../../../machines/policy/hints.ts';
import { LIMITS } from '../../../machines/policy/limits.ts';
import { isWithin } from '../../../machines/policy/paths.ts';
import { toPosix } from '../../shared/paths.ts';
import { isInProject } from './checked-files.ts';
import type { SourceText } from './dialect.ts';
import type { SourceScan } from './source-scan.ts';

/** The TypeScript sources under `folder` that a project checks and that changed since then, the latest first. */
export async function editedSources(scan: SourceScan, folder: string, sinceMs: number): Promise<SourceText[]> {
  const files = [...scan]
    .filter(([file, atMs]) => atMs >= sinceMs && isTypeScriptSource(file) && isWithin(file, toPosix(folder)))
    .sort(([, a], [, b]) => b - a)
    .slice(0, LIMITS.hintedFiles)
    .map(([file]) => file)
    .filter(isInProject);
  const sources = files.map(async (file) =>
    (await stat(file)).size > LIMITS.parsedFileBytes
      ? []
      : { file, text: (await readFile(file, 'utf8')).replace(/^\uFEFF/, '') },
  );
  return (await Promise.all(sources)).flat();
}
