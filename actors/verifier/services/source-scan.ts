import { stat } from 'node:fs/promises';
import { glob } from 'tinyglobby';

/** When each file that a compiler could read last changed, by absolute POSIX path. */
export type SourceScan = Map<string, number>;

export interface SourceChange {
  file: string;
  kind: 'created' | 'changed' | 'deleted';
}

/** Goes by times, not content: a hint needs no proof, and must leave the workspace free for the gates. */
export async function scanSources(root: string): Promise<SourceScan> {
  const files = await glob('**/*.{ts,tsx,mts,cts,js,jsx,mjs,cjs,json}', {
    cwd: root,
    absolute: true,
    ignore: ['**/node_modules/**'],
    followSymbolicLinks: false,
  });
  const scan: SourceScan = new Map();
  await Promise.allSettled(files.map(async (file) => scan.set(file, (await stat(file)).ctimeMs)));
  return scan;
}

export function changesBetween(before: SourceScan, now: SourceScan): SourceChange[] {
  return [...new Set([...before.keys(), ...now.keys()])]
    .filter((file) => before.get(file) !== now.get(file))
    .map((file) => ({ file, kind: !before.has(file) ? 'created' : now.has(file) ? 'changed' : 'deleted' }));
}
