import { lstatSync, readdirSync, statSync, type Dirent, type Stats } from 'node:fs';
import path from 'node:path';

export function toPosix(file: string): string {
  return path.sep === '/' ? file : file.replaceAll(path.sep, '/');
}

export function fromRoot(root: string, file: string): string {
  return toPosix(path.relative(root, file)) || '.';
}

/** Undefined wherever the path leads nowhere: absent, below a file, in a loop of links or out of reach. */
export function statOf(file: string, links: 'follow' | 'keep' = 'follow'): Stats | undefined {
  try {
    return (links === 'follow' ? statSync : lstatSync)(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** None where the folder cannot be listed. */
export function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
