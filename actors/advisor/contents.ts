import path from 'node:path';
import { LIMITS } from '../../machines/policy/limits.ts';
import { digestFile } from '../shared/digest.ts';
import { statOf } from '../shared/paths.ts';

/** A mark of each file's content. It never leaves the worker. */
export type Contents = Map<string, string>;

function markOf(file: string): string {
  const stats = statOf(file);
  try {
    if (stats?.isFile() && stats.size <= LIMITS.parsedFileBytes) return digestFile(file);
  } catch {
    // It is unreadable, and its times stand in.
  }
  return `${stats?.size} ${stats?.ctimeMs}`;
}

export function contentsOf(root: string, files: string[]): Contents {
  return new Map(files.map((file) => [file, markOf(path.join(root, file))]));
}
